import assert from "node:assert";
import { describe, expect, test } from "vitest";
import { createCodec } from "../../src/rich.ts";
import { LARGE } from "../support/large.mjs";

const SECRET = "hunter2";
const failure = (fields) => Object.assign(new Error("m"), fields);
function roundTrip(value, options) {
  const codec = createCodec(options);
  const bytes = codec.serialize(value);
  return { copy: codec.deserialize(bytes), leaks: Buffer.from(bytes).includes(SECRET) };
}

class Money {
  cents = 5;
  toJSON() {
    return "$";
  }
}
class Holder {}

describe("an object that is inside an Error, and later outside it", () => {
  const both = (body, options) => roundTrip({ error: new Error("m", { cause: body }), body }, options).copy;

  test.each([{ redact: true }, { redact: true, exact: true }])("keeps its secrets outside, with %o", (options) => {
    const body = { users: [{ name: "a", password: "p" }], url: new URL("a:b?token=1") };
    const copy = both(body, options);
    expect([copy.body, copy.error.cause.users]).toEqual([body, [{ name: "a", password: "[redacted]" }]]);
    expect(both({ url: body.url }, options).body.url.href).toBe("a:b?token=1");
  });

  test("goes by its toJSON only inside", () => {
    const copy = both({ deep: { price: new Money() }, shared: [1] }, { unregistered: "plain" });
    expect([copy.error.cause.deep, copy.body.deep]).toEqual([{ price: "$" }, { price: { cents: 5 } }]);
    expect(copy.body.shared).toBe(copy.error.cause.shared);
  });
});

describe("a type with encode", () => {
  const typeOf = (Class, encode, decode) => ({ Custom: { class: Class, encode, decode } });

  test("gets back the data that it wrote inside an Error", () => {
    const types = typeOf(
      Holder,
      () => ({ price: new Money() }),
      ({ price }) => price.cents.toFixed(),
    );
    expect(roundTrip(failure({ part: new Holder() }), { types }).copy.part).toBe("5");
  });

  test.each([
    [(data) => ({ decoded: data }), { decoded: { id: 1, token: "[redacted]" } }],
    [
      (data) => assert.equal(data.token, SECRET),
      { $type: "Custom", value: { id: 1, token: "[redacted]" }, partial: true },
    ],
  ])("is redacted inside an Error if the caller says so, and stays readable: %#", (decode, part) => {
    const types = typeOf(Holder, () => ({ id: 1, token: SECRET }), decode);
    const { copy, leaks } = roundTrip(failure({ part: new Holder() }), { types, redact: true });
    expect([copy.part, leaks]).toEqual([part, false]);
  });

  test("keeps what it chose to return, but for the names that the caller lists", () => {
    const types = typeOf(Holder, () => ({ token: SECRET, pin: 1 }), Object);
    const partWith = (options) => roundTrip(failure({ part: new Holder() }), { types, ...options }).copy.part;
    expect(partWith({})).toEqual({ token: SECRET, pin: 1 });
    expect(partWith({ redact: ["pin"] })).toEqual({ token: SECRET, pin: "[redacted]" });
  });

  test("that is an Error keeps its secrets and its stack", () => {
    class Failure extends Error {}
    const types = typeOf(Failure, () => ({ id: 1, inner: { token: SECRET }, stack: SECRET }), Object);
    const value = [new Failure(), { token: "kept" }];
    expect(roundTrip(value, { types, redact: true, stacks: false })).toEqual({
      copy: [{ id: 1, inner: { token: "[redacted]" }, stack: undefined }, { token: "kept" }],
      leaks: false,
    });
  });

  test("that is read in a cycle which starts at an array gets the created values", () => {
    const parent = new Holder();
    parent.kids = [Object.assign(new Holder(), { kids: [], parent })];
    const decode = (data, created) => Object.assign(created, data, { kids: [...data.kids] });
    const types = { Holder: { class: Holder, encode: (each) => ({ ...each }), create: () => new Holder(), decode } };
    const [kid] = roundTrip(parent.kids, { types }).copy;
    expect(kid.parent.kids[0]).toBe(kid);
  });
});

class MaskedURL extends URL {
  toJSON() {
    return this.origin;
  }
}

test.each([
  [
    "a flat list of headers",
    { rawHeaders: ["Accept", "*", "Authorization", SECRET] },
    { rawHeaders: ["Accept", "*", "Authorization", "[redacted]"] },
  ],
  ["one deeper down", { a: { headers: ["Cookie", SECRET] } }, { a: { headers: ["Cookie", "[redacted]"] } }],
  [
    "a pair in a Set",
    { set: new Set([["authorization", SECRET], 1]) },
    { set: new Set([["authorization", "[redacted]"], 1]) },
  ],
  ["a URL with its own toJSON", { url: new MaskedURL(`http://a/${SECRET}`) }, { url: "http://a" }],
  ["a message with a toJSON", { message: Object.assign([SECRET], { toJSON: () => 1 }) }, { message: 1 }],
])("no secret is written from %s", (_, fields, expected) => {
  const { copy, leaks } = roundTrip(failure(fields), { redact: true, stacks: false });
  expect(leaks).toBe(false);
  expect(Object.keys(expected).map((key) => copy[key])).toEqual(Object.values(expected));
});

test("a Symbol.for key is redacted too", () => {
  expect(roundTrip(failure({ [Symbol.for("token")]: SECRET }), { redact: true, exact: true }).leaks).toBe(false);
});

test("a look-alike of a URL is left out of an Error, where it would not be readable", () => {
  const url = Object.create({ [Symbol.toStringTag]: "URL", toString: () => "/relative" });
  expect({ ...roundTrip(failure({ url, id: 1 })).copy }).toEqual({ id: 1 });
});

test("data that many instances share is searched once, and a large instance is not taken for machinery", LARGE, () => {
  let reads = 0;
  const counted = new Proxy({ id: 1 }, { get: (target, key) => ++reads && target[key] });
  const shared = [[counted]];
  const readsFor = (length) => {
    const before = reads;
    const parts = Array.from({ length }, () => Object.assign(new Holder(), { shared, a: { b: { c: { run() {} } } } }));
    roundTrip(failure({ parts }));
    return reads - before;
  };
  expect(readsFor(50)).toBe(readsFor(1));
  const large = Object.assign(new Holder(), { rows: Array.from({ length: 260_000 }, () => ({})) });
  expect(roundTrip(failure({ large })).copy.large.rows.length).toBe(260_000);
});

test("exact refuses a Date in disguise", () => {
  const disguised = Object.setPrototypeOf(new Date(0), Object.prototype);
  expect(() => roundTrip({ a: [disguised] }, { exact: true })).toThrow(/value\.a\[0\]/);
});

test("a misspelt key of a type is refused", () => {
  expect(() => createCodec({ types: { Holder: { class: Holder, verison: 2 } } })).toThrow(/not verison/);
});
