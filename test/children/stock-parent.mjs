import { parentPart } from "../support/exchange.mjs";

const child = Bun.spawn(process.argv.slice(2), { ipc: (message) => onMessage(message), stderr: "inherit" });
// The child may start while this side is still busy.
Bun.sleepSync(200);
const onMessage = parentPart(
  (value) => child.send(value),
  async (summaries) => {
    child.disconnect();
    console.log(JSON.stringify({ ...summaries, exitCode: await child.exited }));
  },
);
