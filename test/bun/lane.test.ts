import fc from "fast-check";
import { expect, test } from "vitest";
import { Limit } from "../../src/bun/encode/lane.ts";
import { clone, deserialize, serialize } from "../../src/index.ts";
import { createCodec } from "../../src/rich.ts";
import { MAX_SHAPES, MISSES_BEFORE_FLUSH } from "../../src/values/shapes.ts";
import { expectSameBytes, outcomeOf } from "../support/assertions.mjs";
import { toHex } from "../support/bytes.mjs";
import { graphs } from "../support/graphs.mjs";
import { snapshot } from "../support/snapshot.mjs";
import { GENERAL, LANE, WALKERS } from "../support/ways.mjs";

const nested = (depth, leaf) =>
  Array.from({ length: depth }).reduce((inner, _, i) => (i % 2 ? [i, inner, i] : { a: i, inner, z: i }), leaf);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const rows = fc.array(
  fc.dictionary(
    fc.constantFrom(..."abcdefg", "é€", "toString", "7"),
    fc.oneof(fc.jsonValue({ maxDepth: 2 }), graphs({ causes: true })),
  ),
);
const values = fc
  .tuple(fc.oneof(graphs({ causes: true }), rows), fc.nat(2 * Limit.Depth + 2))
  .map(([leaf, depth]) => nested(depth, leaf));

test("the lanes give the general walkers' bytes, values and errors", () => {
  const limits = fc.record({ maxDepth: fc.integer({ min: 1, max: 40 }), tree: fc.boolean() }, { requiredKeys: [] });
  const property = fc.property(values, limits, (value, options) => {
    const [written, expected] = WALKERS.map((way) => outcomeOf(() => toHex(way.serialize(value, options))));
    // In a tree, a cycle and a limit may be found in either order.
    expect(options.tree ? written.result : written).toEqual(options.tree ? expected.result : expected);
    const bytes = GENERAL.serialize(value);
    const [read, general] = WALKERS.map((way) => outcomeOf(() => snapshot(way.deserialize(bytes, options))));
    expect(read).toEqual(general);
  });
  fc.assert(property, { seed: 11, numRuns: 400 });
});

test("clone gives what a round trip does", () => {
  const property = fc.property(values, (value) => {
    expect(snapshot(clone(value))).toBe(snapshot(GENERAL.deserialize(GENERAL.serialize(value))));
  });
  fc.assert(property, { seed: 12, numRuns: 300 });
});

test.each([0, Limit.Depth - 1, Limit.Depth, 3 * Limit.Depth])(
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

test("a key that is left out leaves no trace in the string pool", () => {
  const codec = createCodec({ onUncloneable() {} });
  const long = "k".repeat(20_000);
  const value = [
    { a: 1, gone() {}, [long]() {}, b: "b" },
    { a() {}, gone: "gone" },
    { gone: 1, [long]: long },
  ];
  expectSameBytes(codec.serialize(value), serialize([{ a: 1, b: "b" }, { gone: "gone" }, { gone: 1, [long]: long }]));
});

test("a flood of keys changes no result, before or after the caches are emptied", () => {
  const record = { id: 1, name: "n", nested: { id: 2 } };
  const expected = GENERAL.serialize(record);
  for (let round = 0; round * 50_000 < MAX_SHAPES + MISSES_BEFORE_FLUSH + 50_000; round++) {
    const flood = times(50_000, (i) => ({ [`k${round}.${i}`]: i }));
    expect(deserialize(serialize(flood)).at(-1)).toEqual(flood.at(-1));
    expectSameBytes(serialize(record), expected);
    expect(deserialize(expected)).toEqual(record);
  }
});

test("a caller with little stack left gets a result", () => {
  const value = nested(500, 1);
  const expected = serialize(value);
  const work = () => serialize(clone(deserialize(serialize(value))));
  work();
  // Unwinds from an overflow, and does the work once 150 of these small frames fit.
  let result = {};
  const descend = () => {
    let room = 0;
    try {
      room = descend() + 1;
    } catch {}
    if (room === 150) result = outcomeOf(work);
    return room;
  };
  descend();
  expect(result).toEqual({ result: expected });
});
