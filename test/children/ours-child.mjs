import { parentChannel } from "clonewire/ipc";
import { childPart } from "../support/exchange.mjs";

// Late on purpose: the parent's first messages must not be lost meanwhile.
await new Promise((resolve) => setTimeout(resolve, 50));
const channel = parentChannel({ protocol: process.env.PROTOCOL });
const onMessage = childPart((value) => channel.send(value));
for await (const message of channel) onMessage(message);
