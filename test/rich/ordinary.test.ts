// Objects whose prototype says that they are ordinary, and that are not.
import assert from "node:assert";
import { expect, test, vi } from "vitest";
import * as core from "../../src/index.ts";
import { Planner } from "../../src/rich/planner.ts";
import { createCodec } from "../../src/rich.ts";
import { TYPES } from "../support/any-value.mjs";
import { thrown } from "../support/bytes.mjs";

const codec = createCodec({ types: TYPES });
const copyOf = (value, options) => codec.deserialize(codec.serialize(value, options));

const ORDINARY = {
  Map: () => new Map([[1, { a: 2 }]]),
  Set: () => new Set(["a"]),
  Date: () => new Date(5),
  Buffer: () => Buffer.from("abc"),
  "a vector": () => new Float32Array(384),
  "a long Buffer": () => Buffer.alloc(20_000),
  "an instance": () => Object.assign(new TYPES.Fields(), { a: [1] }),
  "an empty instance": () => new TYPES.Fields(),
  "an object without a prototype": () => Object.assign(Object.create(null), { a: 1 }),
};

test("ordinary objects and encoded classes need no plan", () => {
  const value = [...Object.values(ORDINARY).map((make) => make()), new TYPES.Cell.class({})];
  const planFor = vi.spyOn(Planner.prototype, "planFor");
  assert.deepStrictEqual(copyOf([value, [...value]]), [value, value]);
  expect(planFor).not.toHaveBeenCalled();
  copyOf(/a/);
  expect(planFor).toHaveBeenCalledOnce();
  planFor.mockRestore();
});

test.each(Object.entries(ORDINARY))(
  "%s keeps a field or a symbol key, and is refused for a local symbol",
  (_, make) => {
    for (const key of ["extra", "subarray", Symbol.for("extra")]) {
      const value = [make(), Object.assign(make(), { [key]: { b: 1 } }), make()];
      assert.deepStrictEqual(copyOf(value), value);
    }
    expect(thrown(() => codec.serialize([Object.assign(make(), { [Symbol("local")]: 1 })])).path).toBe("value[0]");
  },
);

test.each([Map, Set, Date, Array, Buffer, Float32Array])(
  "an object that only has the prototype of %o is refused",
  (Type) => {
    for (const disguised of [{ a: 1 }, new Int8Array(4)])
      expect(thrown(() => codec.serialize([Object.setPrototypeOf(disguised, Type.prototype)]))).toMatchObject({
        code: "UNCLONEABLE",
        path: "value[0]",
      });
  },
);

test("a getter that empties or fills a collection leaves a payload that can be read", () => {
  for (const change of [(map) => map.clear(), (map) => map.set(map.size, 0)]) {
    const map = new Map();
    const get = () => Boolean(change(map) ?? true);
    for (let i = 0; i < 3; i++) map.set(i, Object.defineProperty({}, "isRead", { enumerable: true, get }));
    expect(copyOf(map).get(0)).toEqual({ isRead: true });
  }
});

test.each([codec.serialize, core.serialize, core.clone])(
  "a Proxy that throws on a symbol is refused with its path",
  (write) => {
    const strict = new Proxy({ a: 1 }, { get: (target, key) => target[`${key}`] });
    expect(thrown(() => write({ settings: strict }))).toMatchObject({ code: "UNCLONEABLE", path: "value.settings" });
  },
);

test("an Error gets through with tree, whatever cycles it is part of", () => {
  const job = Object.assign(new TYPES.Fields(), { plain: { list: [] } });
  const error = Object.assign(new Error("m"), { job, loop: {} });
  error.self = error.loop.error = job.plain.error = error;
  error.loop.loop = error.loop;
  const copy = copyOf(job, { tree: true });
  const { error: errorCopy } = copy.plain;
  expect([errorCopy.self, errorCopy.loop.loop.error].map((each) => each === errorCopy)).toEqual([true, true]);
  expect(errorCopy.job).toBe(copy);
  job.self = job;
  expect(() => codec.serialize(job, { tree: true })).toThrow("cannot write a cycle");
});
