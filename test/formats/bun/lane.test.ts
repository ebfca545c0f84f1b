import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { importRelease } from "../../../scripts/releases.ts";
import { LANE_DEPTH } from "../../../src/formats/bun/layout.ts";
import { clone, deserialize, serialize } from "../../../src/index.ts";
import * as v8 from "../../../src/v8.ts";
import { CARD_MAX_CHARS, MAX_CARDS, MISSES_BEFORE_FLUSH } from "../../../src/values/key-cards.ts";
import { expectSameBytes, outcomeOf } from "../../support/assertions.mjs";
import { dump, toHex, v14 } from "../../support/bytes.mjs";
import { graphs } from "../../support/graphs.mjs";
import { LARGE } from "../../support/large.mjs";
import { child } from "../../support/programs.mjs";
import { snapshot } from "../../support/snapshot.mjs";
import { GENERAL, LANE, WALKERS } from "../../support/ways.mjs";

/** V8's format has no lane, and is held to the last release instead. */
const V8_WALKERS = [v8, await importRelease("v8")];

const nested = (depth, leaf) =>
  Array.from({ length: depth }).reduce((inner, _, i) => (i % 2 ? [i, inner, i] : { a: i, inner, z: i }), leaf);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const KEYS = [
  ..."abcdefg",
  "é€",
  "toString",
  "__proto__",
  "7",
  "900",
  "k".repeat(33),
  "€".repeat(CARD_MAX_CHARS),
  "k".repeat(CARD_MAX_CHARS + 1),
];
/** Strings that repeat each other and the keys. */
const cells = fc.oneof(fc.constantFrom(...KEYS, "", null, true, undefined), fc.nat(3), fc.integer(), fc.double());
const leaves = fc.oneof(
  cells,
  fc.array(cells).map((members) => new Set(members)),
  fc.array(fc.tuple(cells, cells)).map((entries) => new Map(entries)),
  fc.array(fc.oneof({ weight: 40, arbitrary: fc.oneof(fc.integer(), fc.nat(2), fc.double()) }, cells), {
    maxLength: 40,
    size: "max",
  }),
  fc.sparseArray(cells, { maxLength: 300 }),
  fc.uint16Array(),
);
const rows = fc.array(
  fc.dictionary(
    fc.constantFrom(...KEYS),
    fc.oneof(leaves, leaves, fc.jsonValue({ maxDepth: 2 }), graphs({ causes: true })),
  ),
);
const values = fc
  .tuple(fc.oneof(graphs({ causes: true }), rows), fc.nat(2 * LANE_DEPTH + 2))
  .map(([leaf, depth]) => nested(depth, leaf));

test.each([
  ["Bun's", WALKERS],
  ["V8's", V8_WALKERS],
])("two writers and readers of %s format give the same bytes, values and errors", (_, walkers) => {
  const limits = fc.record(
    { maxDepth: fc.integer({ min: 1, max: 80 }), maxBytes: fc.integer({ min: 1, max: 9000 }), tree: fc.boolean() },
    { requiredKeys: [] },
  );
  const property = fc.property(values, limits, fc.nat(), (value, options, cut) => {
    const [written, expected] = walkers.map((way) => outcomeOf(() => toHex(way.serialize(value, options))));
    expect(written).toEqual(expected);
    const bytes = walkers[1].serialize(value);
    const { tree: _, ...readOptions } = options;
    for (const input of [bytes, bytes.subarray(0, cut % bytes.length)]) {
      const [read, general] = walkers.map((way) => outcomeOf(() => snapshot(way.deserialize(input, readOptions))));
      expect(read).toEqual(general);
    }
  });
  fc.assert(property, { seed: 11, numRuns: 300 });
});

test.each([-1, 0, 1])("nesting %i levels past the reading lane's depth", (extra) => {
  const leaf = new Map([[{ a: 1 }, new Set([Object.assign([1], { named: [2] })])]]);
  const bytes = serialize(nested(LANE_DEPTH + extra - 2, leaf));
  expectSameBytes(serialize(deserialize(bytes)), bytes);
});

describe("a small Set or Map", () => {
  const set = new Set(["a", 1]);
  const named = Object.assign(new Map([["a", "b"]]), { a: 1 });
  const value = [set, named, { set, named }, { [Symbol.toStringTag]: "Set", size: 1 }];

  test("keeps its identity and its own keys", () => {
    const [first, second, both] = deserialize(serialize(value.slice(0, 3)));
    expect([first, second, second.a]).toEqual([set, named, 1]);
    expect([both.set === first, both.named === second]).toEqual([true, true]);
    expect(dump(serialize([set]))).toBe(dump(v14("01 01000000 00000000 1d 10 01000080 61 07 20 ffffffff ffffffff")));
  });

  test("and a small view are written or refused as the general walker does, at every limit", () => {
    const long = times(40, (i) => [new Set([`${i}`.repeat(9)]), new Map([[i, "x".repeat(i)]]), new Int16Array(i)]);
    for (const each of [value.slice(0, 3), value, long])
      for (const options of [
        { tree: true },
        { maxDepth: 1 },
        { maxDepth: 2 },
        ...times(30, (i) => ({ maxBytes: 1 + i * 211 })),
      ]) {
        const [written, expected] = WALKERS.map((way) => outcomeOf(() => toHex(way.serialize(each, options))));
        expect(written).toEqual(expected);
      }
  });
});

describe("a name that objects come to inherit, in a payload with many keys", () => {
  const wide = (name) => times(8, () => ({ a: 1, b: 2, c: 3, d: 4, [name]: 5 }));
  const inherit = (name, descriptor) => {
    Object.defineProperty(Object.prototype, name, { __proto__: null, ...descriptor, configurable: true });
    onTestFinished(() => void delete Object.prototype[name]);
  };

  test.each(["late", "k".repeat(CARD_MAX_CHARS + 1)])(
    "is not read in place of a deleted key, nor assigned (%#)",
    (name) => {
      const value = [Object.fromEntries(times(30, (i) => [`key${i}`, i])), ...wide(name)];
      const bytes = serialize(value);
      deserialize(bytes);
      for (const row of value.slice(1)) Object.defineProperty(row, "a", { get: () => delete row[name] });
      inherit(name, { get: () => expect.unreachable(), set: () => expect.unreachable() });
      expect(
        deserialize(serialize(value))
          .slice(1)
          .map((row) => Object.keys(row).join()),
      ).toEqual(Array(8).fill("a,b,c,d"));
      expect(
        deserialize(bytes)
          .slice(1)
          .map((row) => row[name]),
      ).toEqual(Array(8).fill(5));
    },
  );

  test.each([5, 200])("or always did, is not read in place of a deleted key among %i", (count) => {
    const value = times(8, () => ({ ...Object.fromEntries(times(count, (i) => [`key${i}`, i])), valueOf: 1 }));
    for (const row of value) Object.defineProperty(row, "key0", { get: () => delete row.valueOf });
    expect(deserialize(serialize(value)).map((row) => Object.keys(row).length)).toEqual(Array(8).fill(count));
  });
});

test("a large Buffer after holes is captured before a later getter changes it", () => {
  const buffer = Buffer.alloc(1e5, 1);
  const array = Object.assign([], { 3: buffer });
  Object.defineProperty(array, 4, { enumerable: true, get: () => buffer.fill(2).length });
  expect(deserialize(serialize(array))[3].every((byte) => byte === 1)).toBe(true);
});

test("clone gives what a round trip does", LARGE, () => {
  const property = fc.property(values, (value) => {
    expect(snapshot(clone(value))).toBe(snapshot(GENERAL.deserialize(GENERAL.serialize(value))));
  });
  fc.assert(property, { seed: 12, numRuns: 300 });
});

test.each([0, LANE_DEPTH - 1, LANE_DEPTH, 3 * LANE_DEPTH])(
  "at depth %i, getters run once and in order around a pause",
  (depth) => {
    const calls = [];
    const logged = (key, value) => [key, { enumerable: true, get: () => calls.push(key) && value }];
    const children = [
      1,
      new Map([[1, { b: 2 }]]),
      "x".repeat(40_000),
      new Error("m"),
      Buffer.of(1),
      2n ** 70n,
      new Date(0),
      3,
    ];
    const value = nested(
      depth,
      Object.defineProperties({}, Object.fromEntries(children.map((child, i) => logged(`k${i}`, child)))),
    );
    const bytes = LANE.serialize(value);
    expect(calls).toEqual(children.map((_, i) => `k${i}`));
    expectSameBytes(bytes, GENERAL.serialize(value));
  },
);

test("a tree's strings do not depend on what an earlier payload repeated", () => {
  const value = { name: "name" };
  serialize(value);
  expect(dump(serialize(value, { tree: true }))).toBe(dump(v14("02 04000080 6e616d65 10 04000080 6e616d65 ffffffff")));
});

test.each(["900", "name"])("a dictionary in a tree has its key %s in full, even if that was predicted", (key) => {
  const value = [{ [key]: 1 }, Object.fromEntries([[key, 1], ...times(200, (i) => [`key${i}`, 1])])];
  const bytes = Buffer.from(serialize(value, { tree: true }));
  expect(bytes.toString("latin1").split(key)).toHaveLength(3);
  expectSameBytes(bytes, GENERAL.serialize(value, { tree: true }));
});

test("a flood of keys changes no result, before or after the caches are emptied", LARGE, () => {
  const record = { id: 1, name: "n", nested: { id: 2 } };
  const expected = GENERAL.serialize(record);
  for (let round = 0; round * 50_000 < MAX_CARDS + MISSES_BEFORE_FLUSH + 50_000; round++) {
    const flood = times(50_000, (i) => ({ [`k${round}.${i}`]: i }));
    expect(deserialize(serialize(flood)).at(-1)).toEqual(flood.at(-1));
    expectSameBytes(serialize(record), expected);
    expect(deserialize(expected)).toEqual(record);
  }
});

test.each([1, 62, 63, 64, 65, 200])("a getter that fills a hole after a gap of %i is seen alike by both", (gap) => {
  const make = () => {
    const array = ["x".repeat(900)];
    const get = () => void Object.assign(array, { [gap + 2]: "late" });
    Object.defineProperty(array, gap + 1, { enumerable: true, get });
    return Object.assign(array, { length: gap + 3 });
  };
  expectSameBytes(serialize(make()), GENERAL.serialize(make()));
});

test("depth costs no stack beyond that of the lanes", () => {
  // This is a tenth of Node's usual stack.
  const printed = execFileSync(process.execPath, ["--stack-size=100", child("little-stack")], { encoding: "utf8" });
  expect(JSON.parse(printed)).toEqual([0, 0, 0]);
});

test.each([{ get: (list, key) => list[key] ?? (typeof key === "string" ? 7 : undefined) }, { has: () => true }])(
  "a Proxy of an array that answers for its holes is written alike with and without the lane (%#)",
  (traps) => {
    const value = [new Proxy(Object.assign(new Array(4), { 0: 1, 2: 3 }), traps)];
    for (const [lane, general] of [WALKERS, V8_WALKERS]) {
      expect(lane.serialize(value)).toEqual(general.serialize(value));
      expect(lane.deserialize(lane.serialize(value))).toStrictEqual(clone(value));
    }
  },
);
