// What support for causes costs a message without one, sent to a real Worker.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { type SerializeOptions, serialize } from "clonewire";
import { message, times } from "./generate.ts";
import { median } from "./paired.ts";
import { ratio, table } from "./report.ts";

const BATCH = 2000;
const ROUNDS = 101;
const RECEIVER = `
  const { parentPort } = require("node:worker_threads");
  const { deserialize } = require("clonewire");
  parentPort.on("message", (bytes) => (bytes === null ? parentPort.postMessage(null) : deserialize(bytes)));`;

const worker: Worker = new Worker(RECEIVER, { eval: true });
const messages: object[] = times(BATCH, (i) =>
  i % 2 ? message(i) : { id: i, error: new TypeError(`job ${i} failed`) },
);

async function sendAll(options?: SerializeOptions): Promise<number> {
  const start = performance.now();
  for (const each of messages) {
    const bytes = serialize(each, options);
    worker.postMessage(bytes, [bytes.buffer]);
  }
  worker.postMessage(null);
  await once(worker, "message");
  return performance.now() - start;
}

const ratios: number[] = [];
for (let round = 0; round < ROUNDS; round++) {
  // The order is mirrored, so that drift favours neither.
  const [a, b, c, d] = [
    await sendAll(),
    await sendAll({ maxVersion: 14 }),
    await sendAll({ maxVersion: 14 }),
    await sendAll(),
  ];
  ratios.push((a + d) / (b + c));
}
await worker.terminate();
console.log(
  table([
    ["Cause-free messages", "Time"],
    ["default ÷ maxVersion 14", ratio(median(ratios))],
  ]),
);
