// What a user who passes no option gets: an equal copy, or an error with the path.
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import vm from "node:vm";
import { Temporal } from "@js-temporal/polyfill";
import { expect, test } from "vitest";
import { fingerprint } from "../../src/fingerprint.ts";
import * as core from "../../src/index.ts";
import { createCodec, deserialize, serialize } from "../../src/rich.ts";
import { deserializeAny } from "../../src/v8.ts";

const copyOf = (value, options) => createCodec(options).deserialize(createCodec(options).serialize(value));
const thrownBy = (action) => {
  try {
    action();
  } catch (error) {
    return error;
  }
};
// Made from text, so that no compiler rewrites their private members.
const classOf = (source) => vm.runInThisContext(`(${source})`);

test.each([
  ["private fields", new (classOf("class Money { #cents = 5 }"))()],
  ["a toJSON", new (classOf("class User { hash = 1; toJSON() { return {} } }"))()],
  ["a subclass of Float32Array", new (class Vector extends Float32Array {})(1)],
  ["a subclass of String", new (class Name extends String {})("a")],
  ["a subclass of Array", new (class List extends Array {})()],
  ["a subclass of Map", new (class Table extends Map {})()],
  ["a subclass of Date", new (class Day extends Date {})()],
  ["a subclass of URL", new (class Link extends URL {})("a:b")],
])("an instance with %s is refused", (_, value) => {
  expect(() => serialize({ a: [value] })).toThrow(/class \w+ is not registered: add it to types.*value\.a\[0\]/);
});

const OR = Symbol.for("or");
test.each([
  { [OR]: [1] },
  Object.create(null),
  Object.assign(Object.create(null), { a: 1, [OR]: OR }),
  Object.assign([1], { [OR]: 1, total: 2 }),
  Object.assign(new Map(), { [OR]: 1 }),
  Object.assign(new Date(0), { [OR]: 1 }),
  Object.assign(Buffer.of(1), { [OR]: 1 }),
  "abc".match(/(?<name>b)/d),
  Object.assign(/a/g, { lastIndex: 1 }),
  JSON.parse('{"__proto__":{"a":1}}'),
])("%o comes back equal", (value) => {
  assert.deepStrictEqual(copyOf({ rows: [value, { value }] }), { rows: [value, { value }] });
});

test("values of another realm get through as their plain kind", () => {
  const source =
    "({ list: [1], map: new Map([[1, new Set([2])]]), at: new Date(0), bytes: new Uint8Array(1), re: /a/ })";
  assert.deepStrictEqual(copyOf(vm.runInNewContext(source)), vm.runInThisContext(source));
});

test.each([
  "class { #cents = 5 }",
  "class{#a;b(){}}",
  "class { get #a() {} }",
  "class { async *#a() {} }",
  "class extends (class { #a }) {}",
  "class extends Map { #a = 1 }",
  "class { re = /['\"]/; #a = 1; name = 'a' }",
  "class { re = /\\/*/; #a = 1; /* note */ }",
  "class { re = /`/; #a = 1; b() { return `` } }",
  "class { /* note */ #a = 1 }",
  "class { #a // note\n }",
  "class { half = 1 / 2; #a = 1 / 3 }",
])("%s, registered without encode, is refused", (source) => {
  const Type = classOf(source);
  for (const write of [serialize, fingerprint])
    expect(() => write([new Type()], { types: { Type } })).toThrow(/#private.*encode and decode.*value\[0\]/);
});

test.each(["class { static #count = 0 }", "class { color = '; #fff;' }", "class { // ; #note;\n }"])(
  "%s has no private state",
  (source) => {
    const Type = classOf(source);
    expect(copyOf(new Type(), { types: { Type } })).toStrictEqual(new Type());
  },
);

test("an Error with private members gets through, unless its class is registered without encode", () => {
  const Failure = classOf("class Failure extends Error { #a = 1; code = 5 }");
  const copy = copyOf(new Failure("m"));
  expect([copy instanceof Error, copy.message, copy.code]).toEqual([true, "m", 5]);
  expect(() => serialize(new Failure("m"), { types: { Failure } })).toThrow(/encode and decode/);
});

test("Node's own errors count as the built-in class that they are", () => {
  for (const action of [() => readFileSync(5.5), () => Buffer.alloc(-1), () => new URL("")]) {
    const error = thrownBy(action);
    expect(copyOf(error)).toMatchObject({ name: error.name, code: error.code });
    if (Object.getPrototypeOf(error) === error.constructor.prototype)
      expect(isDeepStrictEqual(copyOf(error, { exact: true }), error)).toBe(true);
    else expect(() => copyOf(error, { exact: true })).toThrow("a prototype of its own");
    expect(fingerprint(error)).toBe(fingerprint(copyOf(error)));
  }
});

test("the core refuses rich mode's bytes and names the import, and deserializeAny reads them", () => {
  const bytes = serialize({ url: new URL("a:b") });
  for (const error of [thrownBy(() => core.deserialize(bytes)), thrownBy(() => core.parse(bytes.toString("base64")))])
    expect(error).toMatchObject({ code: "FOREIGN_FORMAT", message: expect.stringContaining("clonewire/rich") });
  expect(deserializeAny(bytes).url).toEqual(new URL("a:b"));
});

test("a migrated subclass of Array keeps its elements", () => {
  class Cart extends Array {}
  const bytes = serialize(Object.assign(Cart.of(1, 2), { owner: "ann" }), { types: { Cart } });
  const types = { Cart: { class: Cart, version: 2, migrate: (old) => ({ user: old.owner }) } };
  assert.deepStrictEqual(deserialize(bytes, { types }), Object.assign(Cart.of(1, 2), { user: "ann" }));
});

test("an object inside an Error and outside it is one", () => {
  const job = { id: 1, steps: [new Date(0)] };
  const [[error, copy]] = copyOf(new Map([[new Error("e", { cause: job }), job]]));
  expect(error.cause).toBe(copy);
});

test.each([undefined, { exact: true }])("a sparse array with a hidden element is refused, with %o", (options) => {
  expect(() => serialize(Object.defineProperty(new Array(3), 1, { value: 1 }), options)).toThrow(/not enumerable/);
});

test("a FormData of texts is a standard type, and one with a File says what to do", async () => {
  const form = new FormData();
  form.append("a", "1");
  form.append("a", "2");
  expect([...copyOf(form)]).toEqual([...form]);
  expect(fingerprint(copyOf(form))).toBe(fingerprint(form));
  form.append("file", new File(["text"], "name"));
  expect(() => serialize(form)).toThrow(/serializeAsync/);
  expect(() => fingerprint(form)).toThrow(/read its bytes/);
  const codec = createCodec();
  expect(await (await codec.deserializeAsync(await codec.serializeAsync(form))).get("file").text()).toBe("text");
});

test("a ZonedDateTime keeps its instant when the rules of its zone have changed", () => {
  const bytes = serialize(Temporal.ZonedDateTime.from("2026-01-01T12:00+01:00[Europe/Berlin]"));
  bytes.write("+05:00", bytes.indexOf("+01:00"));
  expect(`${deserialize(bytes, { temporal: Temporal }).toInstant()}`).toBe("2026-01-01T07:00:00Z");
});
