import { describe, expect, onTestFinished, test } from "vitest";
import { deserialize, serialize } from "../../../src/index.ts";
import { INSPECTED_MIN_LENGTH } from "../../../src/values/array-keys.ts";
import { dump, thrown, v14 } from "../../support/bytes.mjs";
import { bareError } from "../../support/cases.mjs";
import { LARGE } from "../../support/large.mjs";
import { COPIERS } from "../../support/ways.mjs";

const copy = (value, options) => deserialize(serialize(value, options));
const withGetter = (target, key, get) =>
  Object.defineProperty(target, key, { get, enumerable: true, configurable: true });

describe("getters", () => {
  test("run once each, in order, though a cause and a Buffer come later", () => {
    const calls = [];
    const logged = (target, key, value) => withGetter(target, key, () => calls.push(key) && value);
    const long = logged(logged(Array(INSPECTED_MIN_LENGTH).fill(0), 5, 1), "extra", 2);
    const value = [logged({}, "a", logged({}, "b", new Error("x"))), long, new Error("y", { cause: Buffer.from("z") })];
    expect(copy(value)[2].cause).toEqual(Buffer.from("z"));
    expect(calls).toEqual(["a", "b", 5, "extra"]);
  });

  test("what they delete is skipped, and what they add is missed", () => {
    const object = withGetter({}, "a", () => {
      delete object.toString;
      object.c = 1;
    });
    object.toString = 1;
    expect(Object.keys(copy(object))).toEqual(["a"]);
    const array = withGetter([0, 1, 2], 0, () => delete array[1] && array.push(3));
    expect(copy(array)).toStrictEqual(Object.assign(new Array(3), { 0: 4, 2: 2 }));
  });

  test("a Map is walked live", () => {
    const map = new Map([
      [1, withGetter({}, "a", () => map.set(3, 3).delete(2))],
      [2, 2],
    ]);
    expect([...copy(map).keys()]).toEqual([1, 3]);
  });

  test("one may serialize, and what it throws passes unchanged", () => {
    const inner = () => copy({ key: "text", more: [{}] });
    expect(copy(["text", withGetter({ key: 1 }, "a", inner), "more"])).toEqual([
      "text",
      { key: 1, a: inner() },
      "more",
    ]);
    expect(thrown(() => serialize([withGetter({}, "a", () => serialize({ f() {} }))])).path).toBe("value.f");
  });

  test("a throw leaves nothing behind", () => {
    thrown(() => serialize([{ a: "a" }, new Error("m"), Buffer.alloc(1e5), () => {}]));
    expect(dump(serialize({ a: 1 }))).toBe(dump(v14("02 01000080 61 07 ffffffff")));
  });
});

describe.each(COPIERS)(
  "with $name, a key that a getter deletes is left out though it is inherited",
  ({ copy, name }) => {
    const rowOn = (prototype) => {
      const row = withGetter(Object.create(prototype), "a", () => delete row.late);
      return Object.defineProperty(Object.assign(row, { b: 1, c: 2 }), "late", {
        value: 3,
        enumerable: true,
        configurable: true,
      });
    };
    const keysOf = (prototype) =>
      copy(
        Array.from({ length: 4 }, () => rowOn(prototype)),
        name === "rich mode" ? { unregistered: "plain" } : undefined,
      ).map((row) => Object.keys(row).join());

    test("from a prototype of its own", () => {
      expect(keysOf(withGetter({}, "late", () => expect.unreachable()))).toEqual(Array(4).fill("a,b,c"));
    });

    test("from Object.prototype, or not at all", () => {
      expect(keysOf(Object.prototype)).toEqual(Array(4).fill("a,b,c"));
      Object.defineProperty(Object.prototype, "late", { value: "inherited", configurable: true });
      onTestFinished(() => void delete Object.prototype.late);
      expect(keysOf(Object.prototype)).toEqual(Array(4).fill("a,b,c"));
    });
  },
);

describe("arrays", () => {
  test("a huge sparse one costs only its elements", () => {
    const array = Object.assign([], { 7: 1, 4294967294: 0 });
    expect(dump(serialize(array))).toBe(dump(v14("01 ffffffff 07000000 07 feffffff 06 ffffffff")));
    expect(Object.entries(copy(array))).toEqual(Object.entries(array));
    expect(copy(new Array(3e7))).toHaveLength(3e7);
  });

  test("the index that equals the properties mark is written as a key", () => {
    const array = Object.assign([], { 4294967293: 1 });
    expect(dump(serialize(array))).toBe(dump(v14("01 feffffff fdffffff 0a000080 34323934393637323933 07 ffffffff")));
    expect(Object.entries(copy(array))).toEqual([["4294967293", 1]]);
  });

  test("a hole does not show an inherited element", () => {
    const array = Object.setPrototypeOf(Object.assign(new Array(3), { 0: 0, 2: 2 }), [9, 9, 9]);
    expect(Object.keys(copy(array))).toEqual(["0", "2"]);
  });

  test.each([1, INSPECTED_MIN_LENGTH - 1, INSPECTED_MIN_LENGTH, 5000])("extra keys survive at length %i", (length) => {
    const plain = Array.from({ length }, (_, i) => i + 0.5);
    expect(copy(plain)).toStrictEqual(plain);
    for (const key of ["a", "-0", "1.5", "4294967295"]) {
      expect(copy(Object.assign([...plain], { [key]: 1 }))[key]).toBe(1);
      expect(copy(new Proxy(Object.assign([...plain], { [key]: 1 }), {}))[key]).toBe(1);
    }
  });

  test("elements may come in any order, past the length, and twice", () => {
    const array = deserialize(
      v14("01 01000000 03000000 06 00000000 06 00000000 07 fdffffff 06000080 6c656e677468 06 ffffffff"),
    );
    expect(array).toStrictEqual(Object.assign([1], { 3: 0 }));
  });
});

test("decoding runs no setter and changes no prototype", () => {
  const bytes = serialize([{ trap: 1 }, { trap: 2 }, Object.assign(new Map(), { trap: 3 })]);
  deserialize(bytes);
  Object.defineProperty(Object.prototype, "trap", { set: () => expect.unreachable(), configurable: true });
  try {
    expect(deserialize(bytes).map((each) => each.trap)).toEqual([1, 2, 3]);
  } finally {
    delete Object.prototype.trap;
  }
  const hostile = copy(JSON.parse('{"__proto__":{"polluted":1}}'));
  expect(Object.getPrototypeOf(hostile)).toEqual(Object.prototype);
  expect(Object.keys(hostile)).toEqual(["__proto__"]);
});

describe("errors", () => {
  test("a chain of 100,000 causes", LARGE, () => {
    let error = bareError({ message: "first" });
    for (let i = 0; i < 100_000; i++) error = bareError({ cause: error });
    let depth = 0;
    for (error = copy(error); "cause" in error; error = error.cause) depth++;
    expect(depth).toBe(100_000);
    expect(error.message).toBe("first");
  });

  test("only an own data property is a cause, and it is taken first", () => {
    expect(serialize(withGetter(new Error("m"), "cause", () => expect.unreachable()))[0]).toBe(14);
    const error = withGetter(
      new Error("m", { cause: 1 }),
      "name",
      () => Object.assign(error, { cause: 2 }) && "typeerror",
    );
    const result = copy(error);
    expect(result).toBeInstanceOf(TypeError);
    expect(Object.getOwnPropertyDescriptor(result, "cause")).toEqual({
      value: 1,
      writable: true,
      configurable: true,
      enumerable: false,
    });
  });

  test("no position or stack is made up", () => {
    const { stackTraceLimit } = Error;
    expect(Object.getOwnPropertyNames(copy(new Error("m")))).toEqual(["stack", "message"]);
    expect(copy(bareError({ line: 3, sourceURL: "u", stack: "s" }))).toMatchObject({
      line: 3,
      column: 0,
      sourceURL: "u",
    });
    expect(Object.getOwnPropertyNames(copy(bareError({ message: "m" })))).toEqual(["message"]);
    expect(Error.stackTraceLimit).toBe(stackTraceLimit);
  });
});

describe("limits", () => {
  const nested = (depth, leaf) => Array.from({ length: depth }).reduce((inner) => [inner], leaf);

  test.each([[1], [Buffer.from("a")]])("maxDepth is exact in both directions around %o", (leaf) => {
    const bytes = serialize(nested(5, leaf), { maxDepth: 5 });
    expect(deserialize(bytes, { maxDepth: 5 })).toEqual(nested(5, leaf));
    expect(thrown(() => serialize(nested(5, leaf), { maxDepth: 4 }))).toMatchObject({
      code: "LIMIT",
      path: "value[0][0][0][0]",
    });
    expect(thrown(() => deserialize(bytes, { maxDepth: 4 })).code).toBe("LIMIT");
  });

  test.each([[1], ["x".repeat(5000)], [Buffer.alloc(1e5)]])("maxBytes is exact in both directions (%#)", (value) => {
    const bytes = serialize(value);
    expect(copy(value, { maxBytes: bytes.length })).toEqual(deserialize(bytes, { maxBytes: bytes.length }));
    expect(thrown(() => serialize(value, { maxBytes: bytes.length - 1 })).code).toBe("LIMIT");
    expect(thrown(() => deserialize(bytes, { maxBytes: bytes.length - 1 })).code).toBe("LIMIT");
  });

  test("a repeated pattern is limited alike in both directions", () => {
    const patterns = (count) => Array.from({ length: count }, () => new RegExp("a".repeat(5000)));
    expect(copy(patterns(400))).toHaveLength(400);
    expect(thrown(() => serialize(patterns(4000))).code).toBe("LIMIT");
    const bytes = v14(
      `1d 12 88130080 ${"61".repeat(5000)} 00000080 ${"12 feffffff00 feffffff01".repeat(3999)} 20 ffffffff`,
    );
    expect(thrown(() => deserialize(bytes)).code).toBe("LIMIT");
    // Each payload is counted afresh.
    expect(copy(/a/)).toEqual(/a/);
  });

  test("an endless getter chain is refused, with a short path", LARGE, () => {
    const endless = () => ({
      get next() {
        return endless();
      },
    });
    const error = thrown(() => serialize(endless()));
    expect(error.code).toBe("LIMIT");
    expect(error.path).toBe(`value…${".next".repeat(64)}`);
  });

  test("an endless Set is refused at maxBytes", () => {
    const set = new Set();
    const member = () => withGetter({}, "a", () => set.add(member()).size);
    expect(thrown(() => serialize(set.add(member()), { maxBytes: 1000 })).code).toBe("LIMIT");
    expect(set.size).toBeLessThan(200);
  });

  test.each([
    { maxVersion: 12 },
    { maxVersion: "14" },
    { maxDepth: -1 },
    { maxBytes: Number.NaN },
    { backingStores: "all" },
    { envelope: 0 },
    { tree: 1 },
  ])("the option %o is refused by name", (options) => {
    expect(() => serialize(1, options)).toThrow(new RegExp(`^${Object.keys(options)[0]} must be`));
  });
});
