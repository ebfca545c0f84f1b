// What a class must show to be registered, and what a refusal then advises.
import { transformSync } from "esbuild";
import { expect, test, vi } from "vitest";
import { fingerprint } from "../../src/fingerprint.ts";
import { createCodec, deserialize, serialize } from "../../src/rich.ts";
import { LARGE } from "../support/large.mjs";

const copyOf = (value, options) => deserialize(serialize(value, options), { types: options.types });
const instanceWith = (fields) => Object.assign(new (class Order {})(), fields);

test.each([
  [instanceWith({ at: new Date(), error: new Error() }), /Order is not registered: add it to types at/],
  [instanceWith({ to: [new (class Address {})()] }), /add it to types, and for what it holds Address at/],
  [instanceWith({ hooks: new Map([["a", () => {}]]) }), /with encode and decode, since its fields alone/],
  [instanceWith({ cache: new WeakMap() }), /with encode and decode, since its fields alone/],
  [
    new (class Price {
      toJSON() {}
    })(),
    /with encode and decode, or pass unregistered: "toJSON"/,
  ],
  [
    new (class t {
      total = 1;
      pay() {}
    })(),
    /class t \(with pay, total\) is not registered/,
  ],
  [new { Map: class {} }.Map(), /class Map, not the built-in one, is not/],
  [new Response(), /Response: add its class to types with encode and decode/],
  [Promise.resolve(), /await its contents, or use clonewire\/live/],
])("a refusal names the way that fits (%#)", (value, advice) => {
  expect(() => serialize(value)).toThrow(advice);
});

test("is claims other classes, is asked once for each, and never for a built-in", () => {
  const [Ours, Theirs, Other] = [1, 2, 3].map(
    (kind) =>
      class {
        kind = kind;
      },
  );
  const is = vi.fn((value) => value.kind === 2);
  const codec = createCodec({
    types: { Ours: { class: Ours, is, encode: ({ kind }) => kind, decode: (kind) => [kind] } },
  });
  const value = [new Theirs(), new Ours(), new Theirs(), { kind: 2 }, new Map(), /a/, Buffer.alloc(1)];
  expect(codec.deserialize(codec.serialize(value))).toEqual([[2], [1], [2], ...value.slice(3)]);
  for (const _ of [1, 2]) expect(() => codec.serialize(new Other())).toThrow("is not registered");
  expect(is).toHaveBeenCalledTimes(2);
});

test.each([{ verison: 2 }, { alias: ["A"] }, { is: true }])("an entry with %o is refused", (slip) => {
  expect(() => createCodec({ types: { A: { class: class {}, encode: String, decode: Object, ...slip } } })).toThrow(
    TypeError,
  );
});

test.each([true, false])("private state that is compiled away is refused (minified: %s)", (minify) => {
  const source =
    "class Money { #c; constructor(c) { this.#c = c; } } globalThis.made = [Money, class extends Money {}];";
  const scope = {};
  new Function("globalThis", transformSync(source, { target: "es2020", minify }).code)(scope);
  for (const Money of scope.made)
    for (const write of [serialize, fingerprint])
      expect(() => write(new Money(1), { types: { Money } })).toThrow("give it encode and decode");
});

test("a method that is only named like a compiler's helper is no private state", () => {
  class Signer {
    k = 1;
    sign() {
      return this._usePrivateKey(this.k) + this._privateGet(this, 1);
    }
  }
  class Empty {}
  const value = [new Signer(), new Empty()];
  expect(copyOf(value, { types: { Signer, Empty } })).toStrictEqual(value);
});

test.each([1, "a", {}])("state under a hidden symbol is refused (%o), and a mark is not", (state) => {
  class Box {}
  const boxOf = (value) => Object.defineProperty(new Box(), Symbol("state"), { value });
  for (const write of [serialize, fingerprint]) {
    expect(() => write(boxOf(state), { types: { Box } })).toThrow("hidden key");
    expect(write(boxOf(true), { types: { Box } })).toEqual(write(new Box(), { types: { Box } }));
  }
});

test("an Error whose getters never end gets through", LARGE, () => {
  const endless = () => ({
    get next() {
      return endless();
    },
  });
  expect(copyOf(Object.assign(new Error("m"), { first: endless() }), {}).first.next.next).toHaveProperty("next");
});
