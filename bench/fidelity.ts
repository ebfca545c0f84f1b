// What survives a round trip through each serializer, found by trying it.
import { isDeepStrictEqual } from "node:util";
import v8 from "node:v8";
import { Encoder } from "cbor-x";
import * as rich from "clonewire/rich";
import * as devalue from "devalue";
import { PORTABLE_CONTENDERS } from "./contenders.ts";
import type { Contender } from "./measure.ts";
import { table } from "./report.ts";

const [ours, msgpackr, json] = PORTABLE_CONTENDERS;
const cbor: Encoder = new Encoder({ structuredClone: true });
const CONTENDERS: Contender[] = [
  ours,
  { name: "clonewire/rich", encode: rich.serialize, decode: rich.deserialize },
  { name: "v8.serialize", encode: v8.serialize, decode: v8.deserialize },
  msgpackr,
  { name: "cbor-x", encode: (value) => cbor.encode(value), decode: (bytes) => cbor.decode(bytes) },
  {
    name: "devalue",
    encode: (value) => Buffer.from(devalue.stringify(value)),
    decode: (bytes) => devalue.parse(Buffer.from(bytes).toString()),
  },
  json,
];

const cycle: { self?: unknown } = {};
cycle.self = cycle;
const sameError = (copy: Error, original: Error): boolean =>
  isDeepStrictEqual(copy, original) && copy.stack === original.stack && isDeepStrictEqual(copy.cause, original.cause);

/** A label, a value, and what it means for the value to survive, if more than deep equality. */
const PROBES: [string, unknown, ((copy: Error, original: Error) => boolean)?][] = [
  ["Cycles", cycle],
  ["Map, Set, Date, BigInt", [new Map([[1, new Set([2n])]]), new Date(5)]],
  ["`-0`", -0],
  ["Lone surrogate", "\ud800"],
  ["Array holes and named keys", Object.assign(new Array(2), { 1: 1, name: "a" })],
  ["A `__proto__` key", JSON.parse('{"__proto__":1}')],
  ["Buffer", Buffer.from("a")],
  ["Error with stack and cause", new TypeError("m", { cause: [1] }), sameError],
  ["An Error's `code`", Object.assign(new Error("m"), { code: "E" })],
  ["URL", new URL("https://example.org/")],
];

function outcome(
  { encode, decode }: Contender,
  [, value, survives = isDeepStrictEqual]: (typeof PROBES)[number],
): string {
  try {
    return survives(decode(encode(value)) as Error, value as Error) ? "kept" : "changed";
  } catch {
    return "throws";
  }
}

console.log(
  table([
    ["Value", ...CONTENDERS.map(({ name }) => name)],
    ...PROBES.map((probe) => [probe[0], ...CONTENDERS.map((each) => outcome(each, probe))]),
  ]),
);
