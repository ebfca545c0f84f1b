// `npm start`: round-trips a real data set and a cause graph.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { deserialize, serialize } from "clonewire";

function roundTrip<T>(label: string, value: T): T {
  const bytes = serialize(value);
  const enveloped = bytes[0] === 0xff;
  const format = enveloped ? `version ${bytes[5]}, in the Buffer envelope` : `version ${bytes[0]}`;
  console.log(`${label.padEnd(28)}${bytes.length.toLocaleString("en").padStart(8)} bytes, ${format}`);
  return deserialize(bytes) as T;
}

const mimeTypes: object = createRequire(import.meta.url)("mime-db");
assert.deepEqual(roundTrip(`mime-db, ${Object.keys(mimeTypes).length} media types`, mimeTypes), mimeTypes);
assert.equal(roundTrip("an Error without a cause", new Error("no cause")).message, "no cause");

const request: { body: Buffer; error?: Error } = { body: Buffer.from("hello") };
request.error = new Error("upload failed", { cause: new TypeError("bad chunk", { cause: request }) });
const copy = roundTrip("a cause graph with a cycle", request);
const inner = copy.error?.cause as TypeError;
assert.equal(inner.cause, copy);
console.log(`\nIt came back as: ${copy.error}, caused by ${inner}, caused by the request with body "${copy.body}".`);
