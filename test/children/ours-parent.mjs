import { once } from "node:events";
import { spawnChannel } from "clonewire/ipc";
import { parentPart } from "../support/exchange.mjs";

const { child, channel } = spawnChannel(process.argv[2], [process.argv[3]]);
const exit = once(child, "exit");
let result;
const onMessage = parentPart(
  (value) => channel.send(value),
  (summaries) => {
    result = summaries;
    channel.close();
  },
);
for await (const message of channel) onMessage(message);
console.log(JSON.stringify({ ...result, exitCode: (await exit)[0] }));
