// Lets unread items of one kind queue beside a pending promise, and prints the most memory that they held, over the limit.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { deserializeLive, serializeLive } from "../../dist/live.js";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");
const LIMIT = 0x100_0000;

function used() {
  collect();
  collect();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** For each kind, how to make an item, and after how many to measure. */
const KINDS = {
  rows: [() => Array.from({ length: 500 }, (_, id) => ({ id: id % 9, tags: [] })), 500],
  tokens: [() => "a", 50_000],
  promises: [(id) => ({ more: Promise.resolve(id) }), 500],
  streams: [() => new Blob([]).stream(), 300],
  shapes: [(id) => [0, 1].map(() => ({ [`key ${id}`.padEnd(60)]: 1 })), 5000],
};
const [make, interval] = KINDS[process.argv[2]];
const before = used();
let peak = 0;
async function* items(resolve) {
  // The reader fails the part at its limit, and then drops it.
  for (let id = 1, held = 1; held > peak / 2 && peak < 4 * LIMIT; id++) {
    yield make(id);
    if (id % interval > 0) continue;
    held = used() - before;
    peak = Math.max(peak, held);
  }
  resolve();
}
const value = {};
value.end = new Promise((resolve) => (value.items = items(resolve)));
const copy = await deserializeLive(serializeLive(value), { maxBufferedBytes: LIMIT });
await copy.end;
console.log(peak / LIMIT);
