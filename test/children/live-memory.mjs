// Sends a gigabyte of items, and prints how many megabytes are still held at each quarter of the way.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { deserializeLive, serializeLive } from "../../dist/live.js";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");
const COUNT = 100_000;

async function* rows() {
  for (let id = 0; id < COUNT; id++)
    yield { id, text: `${id}`.padEnd(5000), more: Promise.resolve(new Uint8Array(5000)) };
}

const held = [];
let bytes = 0;
const root = await deserializeLive(serializeLive({ rows: rows() }));
for await (const { id, text, more } of root.rows) {
  bytes += text.length + (await more).length;
  if (id % (COUNT / 4) !== COUNT / 4 - 10) continue;
  collect();
  collect();
  held.push((process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers) / 1e6);
}
console.log(JSON.stringify({ bytes, held }));
