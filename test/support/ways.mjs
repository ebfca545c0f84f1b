// Every way to write, read and copy a value. The case table and the behaviour tests run through each.

import { finish } from "../../src/bytes/memory.ts";
import { decode } from "../../src/formats/bun/decode/payload.ts";
import { encode } from "../../src/formats/bun/encode/payload.ts";
import * as core from "../../src/index.ts";
import * as rich from "../../src/rich.ts";

export const LANE = { name: "fast lane", serialize: core.serialize, deserialize: core.deserialize };
export const GENERAL = {
  name: "general walker",
  serialize: (value, options) =>
    finish(encode(value, options, undefined, (encoder) => Object.assign(encoder, { usesLane: false }))),
  deserialize: (bytes, options) => decode(bytes, options, undefined, false),
};
export const WALKERS = [LANE, GENERAL];

export const READERS = [
  ...WALKERS,
  { name: "rich mode", deserialize: rich.deserialize },
  { name: 'binary: "view"', deserialize: (bytes) => core.deserialize(bytes, { binary: "view" }), aliases: true },
];

const through = ({ name, serialize, deserialize }) => ({
  name,
  copy: (value, options) => deserialize(serialize(value, options)),
});

/** Each keeps all that `snapshot` shows. */
export const COPIERS = [
  ...WALKERS.map(through),
  through({ name: "rich mode", ...rich }),
  { name: "clone", copy: (value) => core.clone(value) },
  { name: "clone through bytes", copy: (value) => core.clone(value, {}) },
];
