import { once } from "node:events";
import { spawnChannel } from "clonewire/ipc";
import { parentPart } from "../support/exchange.mjs";

const [command, ...args] = process.argv.slice(2);
const protocol = args.at(-1) === "--node-protocol" ? "node" : undefined;
const { child, channel } = spawnChannel(command, args, { protocol, env: { ...process.env, PROTOCOL: protocol } });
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
