import { describe, expect, test, vi } from "vitest";
import { textInput, WEB_CODEC_MIN_CHARS, WINDOW_BYTES, webInput } from "../../../src/bytes/text-input.ts";
import { bufferOutput, isAsciiOrLatin1, textOutput, webOutput } from "../../../src/bytes/text-output.ts";
import { SLICED_MAX_CHARS } from "../../../src/bytes/text-reader.ts";
import { NATIVE_HASH_MAX_CHARS, StringPool } from "../../../src/formats/bun/encode/string-pool.ts";
import { SHORT_MAX_CHARS } from "../../../src/formats/bun/encode/strings.ts";
import { deserialize, serialize } from "../../../src/index.ts";
import { CARD_MAX_CHARS, CARDED_MAX_KEYS, MAX_CARDS } from "../../../src/values/key-cards.ts";
import { expectSameBytes } from "../../support/assertions.mjs";
import { toHex } from "../../support/bytes.mjs";
import { LARGE } from "../../support/large.mjs";

const u32 = (value) => toHex(new Uint8Array(Uint32Array.of(value).buffer));
const isWide = (text) => [...text].some((char) => char > "\xff");

/** The string rules at their plainest: one Map, no cache and no fast path. */
function plainStrings() {
  const pool = new Map();
  return (text) => {
    if (pool.has(text))
      return `feffffff${u32(pool.get(text)).slice(0, pool.size < 256 ? 2 : pool.size < 65536 ? 4 : 8)}`;
    pool.set(text, pool.size);
    return isWide(text)
      ? u32(text.length) + Buffer.from(text, "utf16le").toString("hex")
      : u32(text.length + 2 ** 31) + Buffer.from(text, "latin1").toString("hex");
  };
}

/** Checks `[{ key: value }, …]` in both directions, twice, so that the second time meets warm caches. */
function check(pairs) {
  const str = plainStrings();
  const body = pairs.map(([key, text], i) => `${u32(i)}02${str(key)}${text === "" ? "11" : `10${str(text)}`}ffffffff`);
  const expected = `0e00000001${u32(pairs.length)}${body.join("")}ffffffff`;
  for (let round = 0; round < 2; round++) {
    expect(toHex(serialize(pairs.map(([key, text]) => ({ [key]: text }))))).toBe(expected);
    expect(deserialize(Buffer.from(expected, "hex")).flatMap(Object.entries)).toEqual(pairs);
  }
}

const THRESHOLDS = [
  4,
  13,
  SHORT_MAX_CHARS,
  textOutput.handMaxChars,
  CARD_MAX_CHARS,
  WEB_CODEC_MIN_CHARS,
  SLICED_MAX_CHARS,
  WINDOW_BYTES,
  4096,
];
const LENGTHS = [...new Set([1, 2, ...[...THRESHOLDS, NATIVE_HASH_MAX_CHARS].flatMap((n) => [n - 1, n, n + 1])])];
const ODD_UNITS = ["a", "\0", "\x80", "\x9f", "\xff", "\u0100", "\ufeff", "\ud800", "\udc00", "\ufffd"];
const oddStrings = (length) =>
  ODD_UNITS.flatMap((unit) => [unit.padEnd(length, "x"), unit.padStart(length, "x"), unit.repeat(length)]);

describe.each(LENGTHS)("odd code units at length %i", (length) => {
  test("as keys and values", () => {
    const texts = oddStrings(length);
    check(texts.map((text, i) => [text, texts[(i * 7) % texts.length]]));
  });

  test.each([
    ["Buffer", { ...textOutput, ...textInput }],
    ["Bun", { ...bufferOutput(0, isAsciiOrLatin1), ...textInput }],
    ["web", { ...webOutput(), ...webInput() }],
  ])("through the %s text codec", (_, codec) => {
    for (const text of oddStrings(length)) {
      const expected = Buffer.from(text, isWide(text) ? "utf16le" : "latin1");
      const end = 1 + expected.length;
      const bytes = new Uint8Array(end + 1).fill(9);
      expect(codec.writeLatin1(bytes, 1, text, length)).toBe(!isWide(text));
      if (isWide(text)) codec.writeUtf16(bytes, 1, text, expected.length);
      expectSameBytes(expected, bytes.subarray(1, end));
      expect([bytes[0], bytes.at(-1)]).toEqual([9, 9]);
      expect(isWide(text) ? codec.readUtf16(bytes, 1, end) : codec.readLatin1(bytes, 1, end, true)).toBe(text);
    }
  });
});

test("wide strings at odd and even offsets", () => {
  const wide = (i) => `${"\ud83d語\udc00".repeat(i % 40)}\u0100${i}`;
  check(Array.from({ length: 400 }, (_, i) => [`k${"x".repeat(i % 3)}${i}`, wide(i)]));
});

test.each([20, 100, NATIVE_HASH_MAX_CHARS + 1, 40000])("strings of %i that differ in one character", (length) => {
  const variant = (i) => `${"x".repeat(Math.floor((i * length) / 50))}y`.padEnd(length, "x");
  check(Array.from({ length: 150 }, (_, i) => ["k", variant(i % 50)]));
});

test.each([MAX_CARDS - 1, MAX_CARDS + 1, 40000])("%i distinct keys, repeated in another order", LARGE, (count) => {
  check(Array.from({ length: count * 2 }, (_, i) => [`k${i < count ? i : (i * 7) % count}`, i % 3 ? `k${i + 5}` : ""]));
});

test.each([CARDED_MAX_KEYS, CARDED_MAX_KEYS + 1])(
  "an object of %i keys, between two small ones that share them",
  (length) => {
    const keys = Array.from({ length }, (_, i) => `k${i}`);
    const lists = [keys.slice(5, 7), keys, keys.slice(0, 9)];
    const str = plainStrings();
    const body = lists.map((list, i) => `${u32(i)}02${list.map((key) => `${str(key)}07`).join("")}ffffffff`);
    const objects = lists.map((list) => Object.fromEntries(list.map((key) => [key, 1])));
    expect(toHex(serialize(objects))).toBe(`0e0000000103000000${body.join("")}ffffffff`);
  },
);

test("a repeat of a giant string reads only a few of its code units", () => {
  const length = 4 * NATIVE_HASH_MAX_CHARS;
  const texts = Array.from({ length: 40 }, (_, i) => `${"x".repeat(i % 2 ? 9 : length - 9)}${i}`.padEnd(length, "x"));
  const spies = ["charCodeAt", "slice"].map((name) => vi.spyOn(String.prototype, name));
  const callsFor = (repeats) => {
    for (const spy of spies) spy.mockClear();
    serialize(Array.from({ length: 40 * repeats }, (_, i) => texts[i % 40]));
    return spies.map(({ mock }) => mock.calls.length);
  };
  const [once, twice] = [callsFor(1), callsFor(2)];
  vi.restoreAllMocks();
  expect(twice[0] - once[0]).toBeLessThan(40 * 5);
  expect(twice[1]).toBe(once[1]);
});

test("strings are numbered alike however their hashes collide or crowd", () => {
  // The first hashes are all equal, and the second all start at one slot of the table.
  const crowded = [];
  for (let hash = 0; crowded.length < 600; hash++)
    if (Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 20 === 0) crowded.push(hash);
  for (const hashOf of [() => 7, (i) => crowded[i], (i) => (i % 2 ? crowded[i] : i)]) {
    const pool = new StringPool();
    const indices = Array.from({ length: 1200 }, (_, i) => pool.intern(`s${i % 600}`, hashOf(i % 600)));
    expect(indices).toEqual([...Array(600).fill(-1), ...Array(600).keys()]);
  }
});
