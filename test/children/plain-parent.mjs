// An unmodified Node parent.
import { fork } from "node:child_process";
import { parentPart } from "../support/exchange.mjs";

const [execPath, script, start] = process.argv.slice(2);
const child = fork(script, { execPath, serialization: "advanced", env: { ...process.env, PROTOCOL: "node" } });
const early = start === "late" ? await new Promise((resolve) => child.once("message", resolve)) : undefined;
const onMessage = parentPart(
  (value) => child.send(value),
  (summaries) => {
    child.on("exit", (exitCode) => console.log(JSON.stringify({ ...summaries, exitCode })));
    child.disconnect();
  },
);
if (early !== undefined) onMessage(early);
child.on("message", onMessage);
