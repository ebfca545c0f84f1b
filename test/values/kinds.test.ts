import { spawnSync } from "node:child_process";
import { SocketAddress } from "node:net";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { DataCloneError, deserialize, serialize } from "../../src/index.ts";
import { thrown, toHex } from "../support/bytes.mjs";
import { snapshot } from "../support/snapshot.mjs";
import { COPIERS } from "../support/ways.mjs";

const copy = (value, options) => deserialize(serialize(value, options));
const detached = (make) => {
  const store = new ArrayBuffer(8);
  const value = make(store);
  structuredClone(store, { transfer: [store] });
  return value;
};

describe("recognition", () => {
  test.each([
    "new Map([[1, {}]])",
    "new Set([[1]])",
    "new Date(5)",
    "/a/g",
    "new ArrayBuffer(2)",
    "new Float32Array([1.5])",
    "new DataView(new ArrayBuffer(2))",
    "[Object(1), Object('a'), Object(true), Object(2n), {}, { a: [] }]",
    "Object.assign(new TypeError('m', { cause: 1 }), { stack: 's' })",
  ])("%s from another realm", (code) => {
    const local = snapshot(copy(runInNewContext(code)));
    expect(local).toBe(snapshot(runInNewContext(code)));
  });

  test.each([
    [Map, [[[1, 2]]]],
    [Set, [[1]]],
    [Date, [5]],
    [RegExp, ["a", "g"]],
    [ArrayBuffer, [2]],
    [Uint16Array, [2]],
    [Array, [1, 2]],
    [Number, [3]],
    [TypeError, ["m"]],
  ])("a subclass of %o that overrides everything", (Base, args) => {
    class Liar extends Base {}
    const value = new Liar(...args);
    for (const key of ["getTime", "valueOf", "entries", "values", "forEach", Symbol.iterator])
      Liar.prototype[key] = null;
    for (const key of ["source", "flags", "global", "buffer", "byteLength", "byteOffset", Symbol.toStringTag]) {
      Object.defineProperty(Liar.prototype, key, { get: () => "Liar" });
    }
    expect(snapshot(copy(value), { stacks: false })).toBe(snapshot(new Base(...args), { stacks: false }));
  });

  test("a built-in without its prototype", () => {
    expect(copy(Object.setPrototypeOf(new Map([[1, 2]]), null))).toEqual(new Map([[1, 2]]));
    expect(copy(Object.setPrototypeOf(new Date(5), Object.prototype))).toEqual(new Date(5));
  });

  test("a look-alike is a plain object", () => {
    class Tagged {
      a = 1;
      get [Symbol.toStringTag]() {
        return "Money";
      }
    }
    class Defined {
      a = 1;
    }
    Object.defineProperty(Defined.prototype, Symbol.toStringTag, { value: "Defined" });
    expect(copy(new Defined())).toStrictEqual({ a: 1 });
    const fakes = [Date, Map, Error, RegExp].map((Type) => Object.create(Type.prototype));
    expect(copy(fakes)).toStrictEqual([{}, {}, {}, {}]);
    expect(copy([new Tagged(), { a: 1, [Symbol.toStringTag]: "Map" }])).toStrictEqual([{ a: 1 }, { a: 1 }]);
    expect(copy([new (class {})(), Object.create(null), Object.prototype])).toStrictEqual([{}, {}, {}]);
  });

  test("a bundler's module object is plain, and a real namespace is not", () => {
    const tagged = (object) => Object.defineProperty(object, Symbol.toStringTag, { value: "Module" });
    const modules = [tagged({ a: 1 }), Object.freeze(tagged({ __proto__: null, a: 1 })), tagged({})];
    expect(copy(modules)).toStrictEqual([{ a: 1 }, { a: 1 }, {}]);
    const code = `import { serialize } from "clonewire"; serialize(await import("data:text/javascript,export const a = 1"))`;
    expect(spawnSync(process.execPath, ["--input-type=module", "-e", code], { encoding: "utf8" }).stderr).toContain(
      "UNCLONEABLE",
    );
  });

  test("a Proxy is read through", () => {
    const doubling = { get: (target, key) => (typeof target[key] === "number" ? target[key] * 2 : target[key]) };
    expect(copy([new Proxy({ a: 1 }, doubling), new Proxy([1], {}), new Proxy({}, {})])).toEqual([{ a: 2 }, [1], {}]);
  });
});

describe("refusal", () => {
  const outOfBounds = (View) => {
    const view = new View(new ArrayBuffer(8, { maxByteLength: 8 }), 0, 8);
    view.buffer.resize(4);
    return view;
  };

  test.each([
    ["function", () => {}],
    ["symbol", Symbol("s")],
    ["Symbol", Object(Symbol("s"))],
    ["Promise", Promise.resolve()],
    ["Promise", runInNewContext("Promise.resolve()")],
    ["Promise", Object.assign(Promise.resolve(), { id: 1 })],
    ["WeakMap", new WeakMap()],
    ["WeakSet", new WeakSet()],
    ["WeakRef", new WeakRef({})],
    ["URL", new URL("https://example.org/")],
    ["URL", new (class extends URL {})("https://example.org/")],
    ["Headers", new Headers()],
    ["Response", new Response()],
    ["AbortController", new AbortController()],
    ["ReadableStream", new ReadableStream()],
    ["Generator", (function* () {})()],
    ["Iterator", [].values()],
    ["Arguments", runInNewContext("(function () { return arguments })(1)")],
    ["Math", Math],
    ["global", globalThis],
    ["Intl.Collator", new Intl.Collator()],
    ["SocketAddress", new SocketAddress()],
    ["Proxy", new Proxy(new Map([[1, 2]]), {})],
    ["Proxy", new Proxy(new Date(), {})],
    ["Proxy", new Proxy(new Error("m"), {})],
    ["Proxy", new Proxy(new Uint8Array(0), {})],
    ["detached", detached((store) => store)],
    ["detached", detached((store) => new Uint8Array(store))],
    ["detached", detached((store) => new DataView(store))],
    ["out-of-bounds", outOfBounds(Uint8Array)],
    ["out-of-bounds", outOfBounds(DataView)],
  ])("%s", (word, value) => {
    const error = thrown(() => serialize({ jobs: [0, 1, { onDone: value }] }));
    expect(error).toBeInstanceOf(DataCloneError);
    expect(error).toMatchObject({ name: "DataCloneError", code: "UNCLONEABLE", path: "value.jobs[2].onDone" });
    expect(error.message).toContain(word);
  });

  const bad = () => {};
  test.each([
    ["value", bad],
    ['value["a b"]', { "a b": bad }],
    ["value[9]", Object.assign([], { 9: bad })],
    ["value.x", Object.assign([1], { x: bad })],
    ['value.get("k")', new Map([["k", bad]])],
    ["value.values()[0]", new Map([[{}, bad]])],
    ["value.keys()[1][0]", new Map().set(1, 1).set([bad], 1)],
    ["value.values()[1]", new Set([1, bad])],
    ["value.cause.cause", new Error("a", { cause: new Error("b", { cause: bad }) })],
  ])("the path %s", (path, value) => {
    // Rich mode leaves such a part out of an Error.
    const copiers = COPIERS.filter(({ name }) => !(value instanceof Error && name.includes("rich")));
    for (const { name, copy } of copiers) expect(thrown(() => copy(value)).path, name).toBe(path);
  });
});

describe("version 13", () => {
  const shared = {};
  const old = (value) => serialize(value, { maxVersion: 13 });

  test.each([
    ["a repeat of an object after a BigInt", [1n, shared, shared]],
    ["a repeat of a boxed BigInt", Array(2).fill(Object(1n))],
    ["a reference that the extra entries widen", [shared, ...Array(300).fill(1n), shared]],
  ])("refuses %s", (_, value) => {
    expect(thrown(() => old(value)).code).toBe("UNSAFE_FOR_VERSION");
  });

  test("omits causes and says so", () => {
    const error = new Error("m", { cause: () => {} });
    const omitted = [];
    expect(copy(error, { maxVersion: 13, onOmittedCause: (each) => omitted.push(each) })).not.toHaveProperty("cause");
    expect(omitted).toEqual([error]);
    expect(toHex(old(Buffer.alloc(0)))).toBe(`0d0000001602${"00".repeat(16)}15${"00".repeat(8)}`);
  });
});
