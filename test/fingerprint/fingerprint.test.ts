import { createSecretKey } from "node:crypto";
import { runInNewContext } from "node:vm";
import { Temporal } from "@js-temporal/polyfill";
import { describe, expect, test } from "vitest";
import { fingerprint } from "../../src/fingerprint.ts";
import { thrown } from "../support/bytes.mjs";
import { LARGE } from "../support/large.mjs";
import { plainFingerprint } from "../support/plain-fingerprint.mjs";

class Point {
  x = 1;
}
class Corner extends Point {}
class Shown {
  toJSON() {
    return { shown: true };
  }
}
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const withStack = (stack) => Object.defineProperty(new Error("m"), "stack", { value: stack });

test.each([
  [
    "realms",
    runInNewContext("[{ a: new Map([[/x/, new Date(1)]]) }, new TypeError('m'), new Int8Array(1)]"),
    [{ a: new Map([[/x/, new Date(1)]]) }, new TypeError("m"), new Int8Array(1)],
  ],
  ["sharing", Array(2).fill(times(300, Number)), times(2, () => times(300, Number))],
  ["stacks", withStack("here"), withStack("there")],
  ["a view's place", Uint8Array.of(9, 1).subarray(1), Uint8Array.of(1)],
  ["the order of headers", new Headers({ a: "1", B: "2" }), new Headers({ b: "2", a: "1" })],
  ["the spelling of an instant", Temporal.Instant.from("1970-01-01T01:00+01"), new Temporal.Instant(0n)],
])("%s make no difference", (_, a, b) => {
  expect(fingerprint(a)).toBe(fingerprint(b));
});

test("values that look alike all differ", () => {
  const values = [
    ...[
      0,
      -0,
      0n,
      "0",
      "",
      false,
      null,
      undefined,
      Object(0),
      new Date(0),
      "\ud800",
      "\ud801",
      "\ufffd",
      "\0\0",
      "\u0100",
    ],
    ...[[], {}, Object.create(null), new Map(), new Set(), new Array(1), [undefined], { 0: undefined }, [[]], [[], []]],
    ...[["a','b"], ["a", "b"], { a: "b" }, { [Symbol.for("a")]: "b" }, new Set(["a", "b"]), new Map([["a", "b"]])],
    ...[new Set([{}]), new Set([{}, {}]), Buffer.of(1), Uint8Array.of(1), Int8Array.of(1), Uint8Array.of(1).buffer],
    ...[new Error(), new Error("", { cause: undefined }), new Error("", { cause: 1 }), new TypeError()],
    ...[new URL("a:b"), new URL("a:c"), "a:b", new Headers({ a: "1" }), new Headers({ a: "2" }), [["a", "1"]]],
    ...["PT1S", "PT60S", "PT1M"].map((text) => Temporal.Duration.from(text)),
  ];
  expect(new Set(values.map((value) => fingerprint(value))).size).toBe(values.length);
});

describe("classes", () => {
  test("count by their registered name", () => {
    const tables = [{ Point }, { Spot: Point }, { Point: { class: Point, encode: (p) => ({ ...p }), decode: Object } }];
    const keys = [fingerprint({ x: 1 }), ...tables.map((types) => fingerprint(new Point(), { types }))];
    expect(new Set(keys).size).toBe(4);
    expect(fingerprint(new Corner(), { types: { Point: Corner } })).toBe(keys[1]);
  });

  test("that are not registered can count as plain objects, or by their toJSON", () => {
    const value = [new Point(), new Shown()];
    expect(fingerprint(value, { unregistered: "plain" })).toBe(fingerprint([{ x: 1 }, {}]));
    expect(fingerprint(value, { unregistered: "toJSON" })).toBe(fingerprint([{ x: 1 }, { shown: true }]));
    expect(() => fingerprint(1, { unregistered: "drop" })).toThrow(/unregistered/);
  });
});

test.each(
  [
    () => {},
    Symbol("local"),
    { [Symbol("local")]: 1 },
    new Blob([]),
    Promise.resolve(),
    new WeakMap(),
    createSecretKey("k"),
    new Shown(),
    new Corner(),
    new (class extends Map {})(),
    new (class extends Error {})(),
    new (class extends Array {})(),
    new (class extends URL {})("a:b"),
    Object.create({ inherited: 1 }),
    Object.assign(new URL("a:b"), { added: 1 }),
  ].map((part) => [part]),
)("what cannot be seen is refused with its path: %#", (part) => {
  const value = { list: [new Error("m", { cause: part })] };
  expect(thrown(() => fingerprint(value, { types: { Point } }))).toMatchObject({
    name: "DataCloneError",
    code: "UNCLONEABLE",
    path: expect.stringContaining("value.list[0].cause"),
  });
});

describe("large values", () => {
  const wrapped = (depth, core, wrap) => times(depth, Number).reduce(wrap, core);

  test.each([
    ["200,000 levels", 200_000, (inner) => ({ inner })],
    ["an array doubled sixty times", 60, (inner) => [inner, inner]],
    ["a Map doubled sixty times", 60, (inner) => new Map([[inner, inner]])],
  ])("%s", (_, depth, wrap) => {
    const [a, b, c] = [1, 1, 2].map((core) => fingerprint(wrapped(depth, core, wrap)));
    expect([a === b, a === c]).toEqual([true, false]);
  });

  test("a cycle under sixty doublings, and a wide tree with parent links", LARGE, () => {
    const root = {};
    root.children = times(50_000, (id) => ({ id, root }));
    const value = wrapped(60, root, (inner) => [inner, inner]);
    expect(fingerprint(value)).toBe(fingerprint(structuredClone(value)));
  });

  test("a dense graph is refused, and the next call is right", LARGE, () => {
    const before = fingerprint([{ a: 1 }]);
    const nodes = times(40, () => []);
    for (const node of nodes) node.push(...nodes);
    expect(thrown(() => fingerprint(nodes)).code).toBe("LIMIT");
    expect(fingerprint([{ a: 1 }])).toBe(before);
  });
});

test("a getter may take a fingerprint itself", () => {
  const value = {
    a: 1,
    get b() {
      return fingerprint({ c: 2 });
    },
  };
  expect(fingerprint(value)).toBe(fingerprint({ ...value }));
});

test("a chain of assigned causes that leads back to its job is walked once", () => {
  const jobWith = (length) => {
    const job = {};
    job.error = times(length, Number).reduce((cause) => Object.assign(new Error("m"), { cause }), job);
    return job;
  };
  for (const length of [1, 2, 7]) expect(fingerprint(jobWith(length))).toBe(plainFingerprint(jobWith(length)));
  expect(fingerprint(jobWith(500))).not.toBe(fingerprint(jobWith(501)));
});

test("too many parts that point back to their owner say what to do", LARGE, () => {
  const order = {};
  order.lines = times(2000, (i) => ({ i, order }));
  expect(() => fingerprint(order.lines.slice())).toThrow(/fingerprint the object that its parts point back to/);
  expect(fingerprint(order)).toHaveLength(64);
});
