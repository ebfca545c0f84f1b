// Spawns with every descriptor in use. Signals are counted instead of sent.
import { ChildProcess } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { spawnChannel } from "clonewire/ipc";

let signals = 0;
ChildProcess.prototype.kill = () => signals++;
const taken = [];
try {
  for (;;) taken.push(openSync("/dev/null"));
} catch {}
const { child, channel } = spawnChannel("true");
child.kill();
for (const fd of taken) closeSync(fd);
const error = await channel.send(1).catch((thrown) => thrown);
console.log(`${error.code} ${error.cause.code}, ${signals} signals`);
