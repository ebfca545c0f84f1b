// Payloads that no writer makes, worked out from docs/formats/compact.md.
import { expect, test } from "vitest";
import { DecodeError, deserialize } from "../../../src/rich.ts";
import { fromHex, golden, thrown } from "../../support/bytes.mjs";

const varint = (value) => (value < 0x80 ? [value] : [0x80 + (value % 0x80), ...varint(Math.floor(value / 0x80))]);

/** A payload of one block, whose text is Latin-1. */
function payload(hex, text = "") {
  const tokens = fromHex(hex);
  const head = Buffer.of(0xc1, 1, tokens.length & 0xff, tokens.length >> 8);
  return Buffer.concat([head, tokens, Buffer.from(varint(4 * text.length)), Buffer.from(text, "latin1")]);
}

function expectRefusal(bytes, code, words) {
  const error = thrown(() => deserialize(bytes));
  expect(error).toBeInstanceOf(DecodeError);
  expect(error).toMatchObject({ code, message: expect.stringContaining(words) });
  // Nothing of it is left in the reader.
  expect(deserialize(payload("c1 01"))).toEqual([1]);
}

test.each([
  ["a varint of 2^53", payload("f1 8080808080808010 00 db"), "a varint is too large"],
  ["65,536 characters in a block", payload("e0 808004", "a".repeat(65_536)), "too much text"],
  ["a size of text that no block has", fromHex("c1 01 0100 40 80808004"), "invalid text"],
  ["a string that goes on with null", payload("f2 01 db 00", "a"), "a string does not go on"],
  ["an array of 2^32 holes", payload("e9 8080808010 f6 8080808010"), "an array is too long"],
  ["more holes than places", payload("c1 f6 02"), "more holes than places"],
  ["an index as an array's property", payload("f0 01 c0 41 01 f8", "0"), 'the property "0"'],
  ["an index as a typed array's property", payload("f0 01 e2 02 01 07 41 01 f8", "0"), 'the property "0"'],
  ["an array's length as its property", payload("f0 01 c0 46 01 f8", "length"), 'the property "length"'],
  ["an array without a prototype", payload("f0 02 c0"), "without a prototype"],
  ["a BigInt with traits", payload("f0 01 ef 00 01 41", "1"), "a primitive has traits"],
  ["a BigInt in capitals", payload("ef 00 01 42", "FF"), "invalid BigInt"],
  ["a boxed null", payload("ef 02 01 db"), "invalid Boxed"],
  ["half an element", payload("e2 04 01 00"), "misaligned or outside"],
  ["a view past its buffer", payload("ef 06 04 02 01 01 e2 0e 01 00"), "misaligned or outside"],
  ["a view before its buffer", payload("ef 06 04 02 d4ff 01 e2 0e 01 00"), "invalid View"],
  ["a range with null for a boolean", payload("ef 05 05 02 01 dc db f3 01 07"), "invalid Range"],
  ["a range that its pieces do not fill", payload("ef 05 05 0e 02 dc dd f3 01 07"), "invalid Range"],
  ["a range that is longer than it can grow", payload("ef 05 05 0e 01 00 dd f3 01 07"), "invalid Range"],
  ["a range with a gap", payload("c2 e2 02 01 07  ef 05 06 02 02 dc dd 01 01"), "invalid Range"],
  ["a range that names a store twice", payload("c2 e2 02 01 07  ef 05 08 02 02 dc dd 01 00 01 01"), "invalid Range"],
  ["two ArrayBuffers in one store", payload("c2 e2 0e 01 07  ef 05 06 0e 01 dc dd 01 00"), "invalid Range"],
])("%s is MALFORMED", (_, bytes, words) => expectRefusal(bytes, "MALFORMED", words));

const LONG_STORE = `e2 0e c0b802 ${"00".repeat(40_000)}`;
/** A Set of an ArrayBuffer of 40,000 bytes and `count` views of all but its first byte, each followed by a range. */
const viewsWith = (count, rangeOn) =>
  payload(
    `eb ${LONG_STORE} ${Array.from({ length: count }, (_, i) => {
      const number = Buffer.of(2 + 2 * i).toString("hex");
      return `ef 06 04 02 01 d13f9c e301 ${rangeOn(`d0${number}`)}`;
    }).join(" ")} f8`,
  );

test.each([
  ["a maximum above 64 GiB", payload("ef 05 04 0e 00 d3010000001000 dd"), "64 GiB"],
  ["ranges that each copy a long view", viewsWith(100, (view) => `ef 05 06 02 00 dc dd ${view} 00`), "again and again"],
  [
    "ranges that each make a long view's store grow",
    viewsWith(40, (view) => `ef 05 07 02 d1409c dc dd ${view} 00 f3 01 07`),
    "again and again",
  ],
  [
    "one long list of pairs as many URLSearchParams",
    payload(`eb c1 c2 40 e0 c0b802 ${"ed 01 e3 01 ".repeat(100)} f8`, "a".repeat(40_000)),
    "again and again",
  ],
])("LIMIT is the answer to %s", (_, bytes, words) => expectRefusal(bytes, "LIMIT", words));

test("a payload that stops before its data block or at a key leaves nothing behind", () => {
  expectRefusal(payload("ef 07 04 40 dc dc f4"), "TRUNCATED", "ends early");
  expectRefusal(golden("compact-1/keys"), "NEEDS_ASYNC", "deserializeAsync");
});

test("a shape with a key twice gives the later value, however often it is read", () => {
  for (let round = 0; round < 3; round++) expect(deserialize(payload("e7 02 01 01 01 02", "aa"))).toEqual({ a: 2 });
});
