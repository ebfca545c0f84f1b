import { createSecretKey, KeyObject, X509Certificate } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { describe, expect, test } from "vitest";
import { DecodeError } from "../../../src/index.ts";
import { wrapPort } from "../../../src/port.ts";
import { createCodec } from "../../../src/rich.ts";
import { SerializeStream } from "../../../src/stream.ts";
import { dump, fromHex, golden, goldenNames, thrown } from "../../support/bytes.mjs";
import { bareError } from "../../support/cases.mjs";
import { CERTIFICATE } from "../../support/certificate.mjs";
import { LARGE } from "../../support/large.mjs";
import { Point, TYPES } from "../../support/rich-cases.mjs";

const codec = createCodec({ types: TYPES });
const holding = (fields, length) => Object.assign(new Array(length), fields);
const errorWithUrl = (href) => Object.assign(bareError(), { u: new URL(href) });

/** By file: the value, the options that write it, what is read if that is another value, and what equality does not see. */
const CASES = {
  constants: { make: () => [null, undefined, false, true] },
  integers: { make: () => [0, 63, 64, 255, 256, 65536, 2 ** 24, 2 ** 32, -1, -129, -32769] },
  fractions: { make: () => [1.5, 1234.56, 0.000001, -0, Number.NaN, 2 ** 48] },
  bigints: { make: () => [-2n, 2n ** 64n] },
  "text-latin1": { make: () => ["", "é", "a".repeat(64)] },
  "text-utf8": { make: () => "it’s all fine" },
  "text-utf16": { make: () => "€\ud800" },
  "text-parts": { make: () => "a".repeat(65536) },
  "other-writer": { read: () => [{ a: "bc" }, { a: "bc" }, 1] },
  shapes: { make: () => [{ id: 1, tag: "a" }, { id: 2, tag: "a" }, { id: 3, tag: "" }, {}, { s: "" }] },
  "many-shapes": {
    make: () => [...Array.from({ length: 65 }, (_, i) => ({ [String.fromCharCode(0x80 + i)]: 0 })), { "\xc0": 1 }],
  },
  dictionary: { make: () => ({ ["k".repeat(65)]: 1 }) },
  gaps: {
    make: () => holding({ 2: { run() {}, n: 1 } }, 4),
    options: { onUncloneable: () => undefined },
    read: () => holding({ 2: { n: 1 } }, 4),
  },
  references: {
    make() {
      const date = new Date(5);
      const map = new Map([[date, new Set([date])]]);
      return map.set(1, map);
    },
    check(map) {
      const [[date, set]] = map;
      expect([set.has(date), map.get(1) === map]).toEqual([true, true]);
    },
  },
  errors: {
    make() {
      const errors = [Object.assign(bareError({ message: "m" }, TypeError), { code: 1 })];
      return Object.setPrototypeOf(bareError({ errors }), AggregateError.prototype);
    },
    check: ({ errors: [error] }) =>
      expect([error.constructor, Reflect.ownKeys(error), Object.keys(error)]).toEqual([
        TypeError,
        ["message", "code"],
        ["code"],
      ]),
  },
  types: { make: () => [new Point(), new Point(), new URL("a:b")] },
  traits: {
    make: () => [
      Object.assign(Object.create(null), { [Symbol.for("s")]: 1 }),
      Object.assign([], { a: 2 }),
      Object.assign(new Point(), { constructor: Point }),
    ],
  },
  "partly-encoded": {
    make: () => errorWithUrl("a://u:p@h"),
    options: { redact: true },
    read: () => errorWithUrl("a://u:[redacted]@h"),
  },
  compounds: {
    make: () => [Object(1), /a/g, new DOMException("m", "N")],
    options: { stacks: false },
    check: ([, , { name, message }]) => expect([name, message]).toEqual(["N", "m"]),
  },
  binary: {
    make: () => [Buffer.of(7), Int16Array.of(1), new ArrayBuffer(1), new ArrayBuffer(1, { maxByteLength: 8 })],
    check: (copy) => expect(copy[3].maxByteLength).toBe(8),
  },
  ranges: {
    make() {
      const bytes = Uint8Array.of(1, 2, 3, 4, 5);
      return [bytes.subarray(0, 3), bytes.subarray(2, 4)];
    },
    check: ([a, b]) => expect([a.buffer === b.buffer, b.byteOffset, b.buffer.byteLength]).toEqual([true, 2, 4]),
  },
  view: {
    make: () => Uint8Array.of(1, 2, 3).subarray(1),
    options: { backingStores: "whole" },
    check: (view) => expect([...new Uint8Array(view.buffer)]).toEqual([1, 2, 3]),
  },
  file: {
    make: () => [new File(["hi"], "a", { lastModified: 5 }), 1],
    outline: async ([file, after]) => [file.name, file.type, file.lastModified, await file.text(), after],
  },
  keys: {
    make: async () => [
      await crypto.subtle.importKey("raw", new Uint8Array(16), "AES-GCM", true, ["encrypt"]),
      createSecretKey(Uint8Array.of(7)),
    ],
    outline: ([key, secret]) => [key.algorithm, key.usages, KeyObject.from(key).export(), secret.export()],
  },
  certificate: { make: () => new X509Certificate(CERTIFICATE), outline: (certificate) => certificate.toString() },
};

test("every file has a case", () => {
  expect(goldenNames("compact-1").sort()).toEqual(Object.keys(CASES).sort());
});

describe.each(Object.entries(CASES))("%s", (name, { make, options, read = make, outline = (copy) => copy, check }) => {
  const bytes = golden(`compact-1/${name}`);

  test("is read as its value", async () => {
    const copy = await codec.deserializeAsync(bytes);
    expect(isDeepStrictEqual(await outline(copy), await outline(await read()))).toBe(true);
    check?.(copy);
  });

  test.runIf(make)("is written with these bytes", async () => {
    expect(dump(await codec.serializeAsync(await make(), options))).toBe(dump(bytes));
  });

  test("is TRUNCATED wherever it is cut", LARGE, async () => {
    const codes = new Set();
    for (let length = 0; length < bytes.length; length++) {
      const error = await codec.deserializeAsync(bytes.subarray(0, length)).catch((reason) => reason);
      codes.add(error instanceof DecodeError && error.code);
    }
    expect([...codes]).toEqual(["TRUNCATED"]);
  });
});

test("a carried object is an index, which is refused in stored bytes", () => {
  const bytes = fromHex("c1 01 0200 e4 00 00");
  const sent = [];
  const port = Object.assign(new EventTarget(), { postMessage: (parcel) => sent.push(dump(parcel.clonewire)) });
  wrapPort(port, { codec }).postMessage(new SharedArrayBuffer(1));
  expect(sent).toEqual([dump(bytes)]);
  expect(thrown(() => codec.deserialize(bytes))).toBeInstanceOf(DecodeError);
});

test("a stream has the bytes of the example in docs/formats/frames.md", async () => {
  const stream = ReadableStream.from([{ a: 1 }]).pipeThrough(new SerializeStream({ codec }));
  expect(dump(await buffer(stream))).toBe(
    dump(fromHex("0102000001 1209 5b302c5b2261225d5d 1105 0200800100 0102000002")),
  );
});
