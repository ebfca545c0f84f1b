import { EventEmitter } from "node:events";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { createCodec, deserialize, serialize } from "../../src/rich.ts";
import { thrown } from "../support/bytes.mjs";
import { LARGE } from "../support/large.mjs";

const HIDDEN = "[redacted]";

function through(value, options) {
  const omitted = [];
  const bytes = serialize(value, { onOmitted: (path) => omitted.push(path), ...options });
  return { copy: deserialize(bytes), omitted, text: Buffer.from(bytes).toString("latin1") };
}
const inError = (part, options) => through(Object.assign(new Error("m"), { part }), options);
const fail = () => JSON.parse("{");
const withGetter = (object, key, get) =>
  Object.defineProperty(object, key, { enumerable: true, configurable: true, get });

class Settings {
  key = "SECRET";
  toJSON() {
    return { region: "eu" };
  }
}
class Client {
  password = "SECRET";
  constructor(part) {
    this.part = part;
  }
}
const ownSettings = () => ({ key: "SECRET", toJSON: () => ({ region: "eu" }) });
const spreadSettings = () => ({
  key: "SECRET",
  region: "eu",
  toJSON() {
    const { key: _, ...rest } = this;
    return rest;
  },
});

describe("inside an Error", () => {
  test.each([
    ["its class", () => new Settings()],
    ["its own", ownSettings],
    ["its own, which it copies along,", spreadSettings],
    ["that of its result too", () => ({ toJSON: () => new Settings() })],
    ["a Map's", () => Object.assign(new Map([[1, "SECRET"]]), ownSettings())],
    ["an array's", () => Object.assign(["SECRET"], ownSettings())],
    ["a Date's own", () => Object.assign(new Date(), ownSettings())],
  ])("an object is what %s toJSON returns", (_, make) => {
    const { copy, text } = through(new Error("x", { cause: { client: { settings: make() } } }));
    expect([copy.cause.client.settings, text.includes("SECRET")]).toEqual([{ region: "eu" }, false]);
  });

  test("an Error, a built-in and a registered class keep their form, whatever their toJSON", () => {
    const codec = createCodec({ types: { Settings } });
    const parts = [new Date(5), Buffer.of(1), new URL("a:b"), new Settings()];
    const error = Object.assign(new Error("m"), {
      parts,
      inner: Object.assign(new Error("n"), { toJSON: fail, code: 1 }),
    });
    const copy = codec.deserialize(codec.serialize(error));
    expect([copy.parts, copy.inner.code]).toStrictEqual([parts, 1]);
  });

  test("an object is whole outside the Error, whichever comes first", () => {
    const settings = new Settings();
    expect(through([new Error("m", { cause: settings }), settings], { unregistered: "plain" }).copy[1]).toEqual({
      key: "SECRET",
    });
  });

  test.each([
    ["a function", () => {}],
    ["an emitter", new EventEmitter()],
    ["a function in its options", { hooks: [new Map([[1, fail]])] }],
    ["other machinery", new Client(fail)],
    ["a promise", Promise.resolve()],
    ["a getter of a function", withGetter({}, "run", () => fail)],
  ])("an instance that holds %s is left out whole", (_, part) => {
    const { copy, omitted, text } = inError({ client: new Client(part), status: 1 });
    expect([copy.part, omitted, text.includes("SECRET")]).toEqual([{ status: 1 }, ["value.part.client"], false]);
  });

  test("an instance of data is kept, though it holds a model, an Error or a URL", () => {
    const model = Object.assign(new Settings(), { run: fail });
    const { copy } = inError(new Client([model, Object.assign(new Error("n"), { retry: fail }), new URL("a:b")]));
    expect(copy.part.part.map(String)).toEqual(["[object Object]", "Error: n", "a:b"]);
  });

  test("a timer is left out, and with it Node's list of all timers", () => {
    const timers = [setTimeout(fail, 5000, "SECRET"), setTimeout(fail, 5000), setImmediate(() => {}, "SECRET")];
    onTestFinished(() => timers.forEach(clearTimeout));
    const { copy, text } = inError({ timers: timers.slice(1) });
    expect([Object.keys(copy.part.timers), text.includes("SECRET")]).toEqual([[], false]);
  });

  test("an emitter is left out behind a toJSON, and behind a getter in a hidden property", () => {
    const emitter = Object.assign(new EventEmitter(), { token: "SECRET" });
    const error = Object.assign(new Error("m"), { part: Object.assign(new Client(), { toJSON: () => emitter }) });
    Object.defineProperty(error, "raw", { value: withGetter({ token: "SECRET" }, "socket", () => emitter) });
    const { omitted, text } = through(error, { unregistered: "toJSON" });
    expect([omitted.sort(), text.includes("SECRET")]).toEqual([["value.part", "value.raw"], false]);
  });

  test.each([{ on: fail, off: fail }, { addEventListener: fail }, { toJSON: fail }, { ref: fail, unref: fail }])(
    "an Error with the methods %o comes back without them",
    (methods) => {
      expect({ ...through(Object.assign(new Error("m"), methods, { code: 1 })).copy }).toEqual({ code: 1 });
    },
  );

  test.each([
    ["an element", () => withGetter([0, 1], 0, fail), Object.assign(new Array(2), { 1: 1 }), "[0]"],
    ["an array's key", () => withGetter([1], "k", fail), [1], ".k"],
    ["a Map's key", () => withGetter(new Map([[1, 2]]), "k", fail), new Map([[1, 2]]), ".k"],
    ["a Set's key", () => withGetter(new Set([1]), "k", fail), new Set([1]), ".k"],
    [
      "a Proxy's get",
      () => new Proxy({ a: 1, k: 2 }, { get: (target, key) => (key === "k" ? fail() : target[key]) }),
      { a: 1 },
      ".k",
    ],
    ["a Proxy's ownKeys", () => new Proxy({}, { ownKeys: fail }), undefined, ""],
    ["a toJSON", () => ({ toJSON: fail }), undefined, ""],
  ])("%s that throws costs only that part", (_, make, expected, step) => {
    const { copy, omitted } = inError(make());
    expect([copy.part, omitted]).toStrictEqual([expected, [`value.part${step}`]]);
  });

  test("whatever it holds, writing and reading succeed, and nothing that a toJSON hides is written", LARGE, () => {
    const traps = ["get", "has", "ownKeys", "getPrototypeOf", "getOwnPropertyDescriptor"];
    const leaves = [
      ...[1, "text", fail, Symbol(), Promise.resolve(), new WeakMap(), new Blob([]), new URL("a:b"), Buffer.of(1)].map(
        (value) => () => value,
      ),
      () => new Settings(),
      ownSettings,
      spreadSettings,
      () => new EventEmitter(),
      () => withGetter(/a/, Symbol.match, fail),
      () => Object.create(URL.prototype),
    ];
    const holders = [
      (part) => ({ part }),
      (part) => [part, part],
      (part) => new Map([[part, part]]),
      (part) => Object.assign(new Set([part]), { part }),
      (part) => Object.assign(new (class {})(), { part }),
      (part) => Object.assign(new (class {})(), { part, run: fail }),
      (part) => withGetter(withGetter({}, "a", fail), "b", () => part),
      (part) => withGetter([1], 0, () => part),
      (part) => ({ key: "SECRET", toJSON: () => part }),
      (part) => ({ key: "SECRET", toJSON: () => ({ part }) }),
      (part) => new Error("m", { cause: part }),
      (part) => new AggregateError([part]),
      (part) => Object.defineProperty(new Error(), "hidden", { value: part }),
      (part) => Object.assign(Object.create(Error.prototype), { part, on: fail, off: fail }),
      (part) => Object.assign(new DOMException("m"), { part }),
      (part) => Object.assign(new Error(), { name: part, code: part }),
      (part) => {
        const ring = { part };
        return Object.assign(ring, { ring });
      },
      ...traps.map((trap) => (part) => new Proxy({ part }, { [trap]: fail })),
      ...traps.map((trap) => (part) => new Proxy(Object.assign(new Error(), { part }), { [trap]: fail })),
    ];
    const settings = [
      {},
      { redact: true, stacks: false },
      { unregistered: "toJSON" },
      { unregistered: "plain" },
      { onUncloneable() {} },
    ];
    const property = fc.property(
      fc.constantFrom(...leaves),
      fc.array(fc.constantFrom(...holders), { maxLength: 4 }),
      fc.constantFrom(...settings),
      fc.boolean(),
      (leaf, layers, options, asCause) => {
        const part = layers.reduce((inner, wrap) => wrap(inner), leaf());
        const error = asCause ? new Error("m", { cause: part }) : Object.assign(new Error("m"), { part });
        const { copy, text } = through([error, "after"], options);
        expect([copy[0].message, copy[1], text.includes("SECRET")]).toEqual(["m", "after", false]);
      },
    );
    fc.assert(property, { seed: 20, numRuns: 4000 });
  });
});

describe("where onUncloneable leaves a function out", () => {
  const onUncloneable = () => {};

  test("the same rules hold for what is around it", () => {
    const value = {
      own: ownSettings(),
      near: { run: fail, deep: [new Settings()] },
      client: new Client({ run: fail }),
      model: Object.assign(new Settings(), { run: fail }),
    };
    const { copy, omitted } = through(value, { onUncloneable, unregistered: "plain" });
    expect([copy, omitted]).toEqual([
      { own: { region: "eu" }, near: { deep: [{ region: "eu" }] }, model: { region: "eu" } },
      ["value.client"],
    ]);
  });

  test("but not elsewhere, nor where it gives a replacement, and it is asked once", () => {
    const paths = [];
    const { copy } = through([new Settings(), new Client(fail)], {
      onUncloneable: (_, path) => paths.push(path),
      unregistered: "plain",
    });
    expect([copy, paths]).toEqual([[{ key: "SECRET" }, { password: "SECRET", part: 1 }], ["value[1].part"]]);
  });
});

describe("redact", () => {
  const secrets = () => ({
    headers: { Authorization: "SECRET", accept: "a" },
    fetch: new Headers({ cookie: "SECRET", accept: "a" }),
    map: new Map([
      ["apiKey", "SECRET"],
      ["accept", "a"],
    ]),
    pairs: [["X-Api-Key", "SECRET"]],
    form: new URLSearchParams("client_secret=SECRET&accept=a"),
    url: new URL("https://user:SECRET@example.org/?access_token=SECRET&accept=a"),
    shown: { toJSON: () => ({ password: "SECRET" }) },
  });

  test("leaves the usual secrets out of an Error, and says where", () => {
    const { copy, omitted, text } = through(Object.assign(new Error("m", { cause: secrets() }), { token: "SECRET" }));
    const { headers, fetch, map, form, url } = copy.cause;
    expect([headers.accept, fetch.get("accept"), map.get("accept"), `${form}`, url.href]).toEqual([
      "a",
      "a",
      "a",
      "client_secret=%5Bredacted%5D&accept=a",
      "https://user:%5Bredacted%5D@example.org/?access_token=[redacted]&accept=a",
    ]);
    expect([text.includes("SECRET"), omitted.length]).toEqual([false, 8]);
    expect(omitted).toEqual(
      expect.arrayContaining(["value.token", "value.cause.headers.Authorization", "value.cause.fetch.cookie"]),
    );
  });

  test("leaves the original, and what is outside Errors, alone", () => {
    const { headers, fetch } = secrets();
    const { copy } = through([new Error("m", { cause: [headers, fetch] }), headers, fetch], { redact: true });
    expect([copy[0].cause[0], copy[1], copy[2].get("cookie"), headers.Authorization]).toEqual([
      { Authorization: "[redacted]", accept: "a" },
      headers,
      "SECRET",
      "SECRET",
    ]);
  });

  test.each([false, true])("takes strings in any case, and patterns (exact: %s)", (exact) => {
    const error = Object.assign(new Error("m", { cause: 1 }), { PIN: 1, rows: [{ ssn1: 1, ssn2: 2, token: 3 }] });
    const { copy } = through(error, { redact: ["pin", "message", "cause", /^ssn/g], exact, stacks: false });
    const rows = [{ ssn1: HIDDEN, ssn2: HIDDEN, token: exact ? 3 : HIDDEN }];
    expect([{ ...copy }, copy.message, copy.cause]).toEqual([{ PIN: HIDDEN, rows }, HIDDEN, HIDDEN]);
  });

  test("takes true in a list as the usual names", () => {
    const error = Object.assign(new Error("m"), { apiKey: 1, ssn: 2, id: 3 });
    expect({ ...through(error, { redact: [true, "ssn"] }).copy }).toEqual({ apiKey: HIDDEN, ssn: HIDDEN, id: 3 });
  });

  test.each([
    [
      "https://u:SECRET@h/a?x=%20&api_key=SECRET&y#token=1",
      "https://u:[redacted]@h/a?x=%20&api_key=[redacted]&y#token=[redacted]",
    ],
    ["/charge?access%5Ftoken=SECRET", "/charge?access%5Ftoken=[redacted]"],
    ["postgres://u:SE@CRET@h:5432/db", "postgres://u:[redacted]@h:5432/db"],
    ["http://h:80/a:b@c?q=token", "http://h:80/a:b@c?q=token"],
  ])("takes the secrets out of the URL %s as text", (url, expected) => {
    const { copy } = through(Object.assign(new Error("m"), { url, config: { baseURL: url } }), { redact: true });
    expect([copy.url, copy.config.baseURL]).toEqual([expected, expected]);
  });

  test.each([false, true])("reaches the data of a registered Error that is the root (exact: %s)", (exact) => {
    class ApiError extends Error {}
    const types = { ApiError: { class: ApiError, encode: ({ headers }) => ({ headers }), decode: (data) => data } };
    const codec = createCodec({ redact: true, exact, types });
    const error = Object.assign(new ApiError("m"), { headers: { authorization: "SECRET", accept: "a" } });
    expect(codec.deserialize(codec.serialize(error))).toEqual({ headers: { authorization: HIDDEN, accept: "a" } });
  });

  test.each([
    { redact: "password" },
    { redact: [1] },
    { stacks: 0 },
    { exact: "yes" },
    { unknownTypes: "skip" },
    { temporal: {} },
  ])("the option %o is refused by name", (options) => {
    expect(thrown(() => createCodec(options)).message).toContain(`${Object.keys(options)[0]} must be`);
  });
});

test("with stacks: false, no Error says where it was made", () => {
  const position = {
    line: { value: 7 },
    sourceURL: { value: "machinery" },
    fileName: { value: "machinery" },
    lineNumber: { value: 7 },
  };
  const errors = [
    Object.defineProperties(new Error("m"), position),
    new DOMException("m"),
    Object.assign(new Error("m"), { line: 3 }),
  ];
  const error = withGetter(new AggregateError(errors, "all", { cause: new Error("n") }), "stack", () => "machinery");
  const bytes = serialize(error, { stacks: false });
  const copy = deserialize(bytes);
  expect(Buffer.from(bytes).includes("machinery")).toBe(false);
  expect([copy, copy.cause, copy.errors[0]].map(({ stack, line }) => stack ?? line)).toEqual(Array(3).fill(undefined));
  expect([copy.constructor, copy.errors[1].constructor, copy.errors[2].line]).toEqual([
    AggregateError,
    DOMException,
    3,
  ]);
});
