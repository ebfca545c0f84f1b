import { EventEmitter } from "node:events";
import { PassThrough } from "node:stream";
import { inspect } from "node:util";
import { describe, expect, test, vi } from "vitest";
import * as core from "../../src/index.ts";
import { createCodec, deserialize, parse, serialize, stringify } from "../../src/rich.ts";
import { golden, thrown } from "../support/bytes.mjs";

function through(value, options) {
  const omitted = [];
  const copy = deserialize(serialize(value, { onOmitted: (path) => omitted.push(path), ...options }));
  return { copy, omitted };
}
const throwing = (object, key) => Object.defineProperty(object, key, { enumerable: true, get: () => JSON.parse("{") });
function detached() {
  const view = new Uint8Array(1);
  structuredClone(view, { transfer: [view.buffer] });
  return view;
}
function revoked() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

describe("inside an Error", () => {
  test.each([
    ["a function", () => {}],
    ["a symbol", Symbol()],
    ["a Promise", Promise.resolve()],
    ["an emitter", Object.assign(new EventEmitter(), { token: "secret" })],
    ["a stream", new PassThrough()],
    ["a signal", new AbortController().signal],
    ["a response", new Response("")],
    ["a Blob", new Blob([])],
    ["a detached view", detached()],
    ["a detached buffer", detached().buffer],
    ["a revoked Proxy", revoked()],
  ])("%s is left out, and refused or written as before outside", (_, part) => {
    const error = Object.assign(new Error("m", { cause: { deep: [{ part, n: 1 }] } }), {
      part,
      map: new Map([
        [1, part],
        [2, 2],
      ]),
    });
    const { copy, omitted } = through([error, { after: 1 }]);
    expect([{ ...copy[0] }, copy[0].cause, copy[1]]).toEqual([
      { map: new Map([[2, 2]]) },
      { deep: [{ n: 1 }] },
      { after: 1 },
    ]);
    expect(omitted.sort()).toEqual(["value[0].cause.deep[0].part", "value[0].map.get(1)", "value[0].part"]);
    expect(thrown(() => serialize([error, { cause: () => {} }])).path).toBe("value[1].cause");
  });

  test.each(["name", "message", "stack", "code", "cause"])("a getter for %s that throws costs only itself", (key) => {
    const error = throwing(Object.assign(new Error("m"), { data: throwing({ a: 1 }, "b") }), key);
    const { copy, omitted } = through(error);
    expect([copy instanceof Error, copy.data]).toEqual([true, { a: 1 }]);
    expect(omitted).toEqual(expect.arrayContaining([`value.${key}`, "value.data.b"]));
  });
});

test("a hidden property that leads to a live object is left out whole, but a cause is not", () => {
  const holder = { status: 1, inner: new Set([{ socket: new EventEmitter() }]) };
  const error = Object.defineProperties(new Error("m", { cause: { ...holder } }), {
    raw: { value: holder },
    kept: { value: [1] },
  });
  const { copy } = through(error);
  expect(["raw" in copy, copy.kept, copy.cause]).toEqual([false, [1], { status: 1, inner: new Set([{}]) }]);
});

test("an error that only inherits from Error arrives as one", () => {
  const error = Object.assign(Object.create(Error.prototype), { name: "Old", message: "m", retry() {} });
  const { copy } = through({ twice: [error, error] });
  expect([copy.twice[0] instanceof Error, String(copy.twice[0]), copy.twice[0] === copy.twice[1]]).toEqual([
    true,
    "Old: m",
    true,
  ]);
});

test("onUncloneable decides first", () => {
  const { copy, omitted } = through(Object.assign(new Error(), { retry() {} }), { onUncloneable: () => "function" });
  expect([copy.retry, omitted]).toEqual(["function", []]);
});

describe("standard types", () => {
  test("need no registration, and keep their identity", () => {
    const url = new URL("https://example.org/a?b=1#c");
    const headers = new Headers([
      ["set-cookie", "a"],
      ["set-cookie", "b"],
    ]);
    const [a, b, params, copy] = deserialize(serialize([url, url, new URLSearchParams("a=1&a=%26"), headers]));
    expect([a instanceof URL, a.href, a === b]).toEqual([true, url.href, true]);
    expect([params.getAll("a"), copy.getSetCookie()]).toEqual([
      ["1", "&"],
      ["a", "b"],
    ]);
  });

  test("are UNSUPPORTED_TYPE where the runtime lacks them", () => {
    class Instant {
      toString() {
        return "2026-01-01T00:00:00Z";
      }
    }
    Instant.prototype[Symbol.toStringTag] = "Temporal.Instant";
    const bytes = serialize(new Instant());
    vi.stubGlobal("Temporal", undefined);
    expect(thrown(() => deserialize(bytes)).code).toBe("UNSUPPORTED_TYPE");
    vi.unstubAllGlobals();
  });

  test("give way to the user's own entry", () => {
    const codec = createCodec({
      types: { Link: { class: URL, encode: (url) => url.host, decode: (host) => ({ host }) } },
    });
    expect(codec.deserialize(codec.serialize(new URL("https://example.org/a")))).toEqual({ host: "example.org" });
  });
});

describe.each([core, { parse, stringify, serialize }])("text", ({ parse, stringify, serialize }) => {
  test("is the payload in base64", () => {
    const value = core.deserialize(golden("v14/string-long-wide"));
    const text = serialize(value).toString("base64");
    expect([stringify(value), parse(`${text}\n`)]).toEqual([text, value]);
    const large = Buffer.alloc(50_000, "\x80\xff\0", "latin1");
    expect(parse(stringify(large))).toEqual(large);
  });

  test("that is not base64 is refused with its place", () => {
    expect(thrown(() => parse('DgAA{"a"'))).toMatchObject({ code: "MALFORMED", offset: 4 });
    expect(thrown(() => parse("DgAAA")).code).toBe("TRUNCATED");
    // The first twelve characters are a whole payload.
    for (const rest of ["A", "A==="]) expect(thrown(() => parse(`DgAAAAUCAAAA${rest}`)).code).toBe("TRUNCATED");
    expect(thrown(() => parse(null))).toBeInstanceOf(TypeError);
  });
});

describe("stored forms", () => {
  class Self {
    x = 2;
  }
  const codec = createCodec({ types: { Self } });
  test.each([
    ["url", new URL("a:b")],
    ["headers", new Headers({ a: "b" })],
    ["own-constructor", Object.assign(new Self(), { constructor: Self })],
  ])("%s", (name, value) => {
    const bytes = golden(`annex-1-types/${name}`);
    expect(inspect(codec.deserialize(bytes))).toBe(inspect(value));
  });
});

describe.each([Object, Map, Set, Array, Date])("an unregistered subclass of %o", (Base) => {
  class Own extends Base {
    toJSON(key) {
      return `at ${key}`;
    }
  }
  test("follows the option, and the built-in itself does not", () => {
    expect(through({ a: new Own() }, { unregistered: "toJSON" }).copy).toEqual({ a: "at a" });
    expect(thrown(() => serialize([new Base(), new Own()], { unregistered: "refuse" })).path).toBe("value[1]");
  });
});

test("a URL that cannot be read is refused with its path", () => {
  expect(thrown(() => serialize({ url: Object.create(URL.prototype) }))).toMatchObject({
    code: "UNCLONEABLE",
    path: "value.url",
  });
});

test("a hidden property is kept when it holds a Map with a property named like one of its methods", () => {
  const table = Object.assign(new Map([[1, 2]]), { values: 3 });
  const error = Object.defineProperty(new Error("m"), "table", { value: table });
  const copy = deserialize(serialize(error));
  expect([[...copy.table], copy.table.values]).toEqual([[[1, 2]], 3]);
});
