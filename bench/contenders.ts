import { deserialize, serialize } from "clonewire";
import { Packr } from "msgpackr";
import type { Contender } from "./measure.ts";

const packr: Packr = new Packr({ structuredClone: true });
const mapPackr: Packr = new Packr({ structuredClone: true, useRecords: false, mapsAsObjects: true });
const utf8Encoder: TextEncoder = new TextEncoder();
const utf8Decoder: TextDecoder = new TextDecoder();

/** Those that run everywhere. Ours comes first. */
export const PORTABLE_CONTENDERS: Contender[] = [
  { name: "clonewire", encode: (value) => serialize(value), decode: (bytes) => deserialize(bytes) },
  { name: "msgpackr", encode: (value) => packr.pack(value), decode: (bytes) => packr.unpack(bytes) },
  {
    name: "JSON",
    takes: ({ json }) => json,
    encode: (value) => utf8Encoder.encode(JSON.stringify(value)),
    decode: (bytes) => JSON.parse(utf8Decoder.decode(bytes)),
  },
  // Without records, msgpackr is faster on dictionaries and single messages, but cannot tell a Map from an object.
  {
    name: "msgpackr:maps",
    takes: ({ json }) => json,
    encode: (value) => mapPackr.pack(value),
    decode: (bytes) => mapPackr.unpack(bytes),
  },
];
