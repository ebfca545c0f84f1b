// The named values behind golden/v8, and the runtime's own ways to write and read them.
import v8 from "node:v8";
import { cases, causeCases } from "./cases.mjs";

/** Large values that are about Bun's pools, what we refuse, and the element that V8 drops and we keep. */
const LEFT_OUT = /pool-|buffer-large|^domexception|after-plain-errors|^sharedarraybuffer|hidden-element/;

export const v8Cases = Object.fromEntries(
  Object.entries({ ...cases, ...causeCases }).filter(([name]) => !LEFT_OUT.test(name)),
);

function writeBare(value) {
  const serializer = new v8.Serializer();
  serializer.writeHeader();
  serializer.writeValue(value);
  return serializer.releaseBuffer();
}

function readBare(bytes) {
  const deserializer = new v8.Deserializer(bytes);
  deserializer.readHeader();
  return deserializer.readValue();
}

/** For each value of the option `views`: the runtime's own pair, and what `snapshot` must overlook. */
export const NATIVE = {
  host: { write: v8.serialize, read: v8.deserialize, losses: { stores: false } },
  native: { write: writeBare, read: readBare, losses: { buffers: false } },
};
