// Values that span many blocks.
import assert from "node:assert";
import { expect, test } from "vitest";
import { importRelease } from "../../../scripts/releases.ts";
import { createCodec, deserialize, deserializeFrom, serialize } from "../../../src/rich.ts";

const release = await importRelease("rich");

const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const fields = (count, key, make) => Object.fromEntries(times(count, (i) => [key(i), make(i)]));
const nested = (depth, wrap) => times(depth, Number).reduce(wrap, null);
class Point {
  x = "x".repeat(50);
}
const options = { types: { Point } };

const VALUES = {
  "texts at each limit": () =>
    [63, 64, 4096, 4097, 8192, 65_535, 65_536, 131_071].flatMap((length) =>
      ["a", "é", "€", "\ud800"].map((unit) => ({ text: unit.repeat(length) })),
    ),
  "pairs of surrogates across blocks": () => times(3, (i) => "a".repeat(i) + "😀".repeat(70_000)),
  "a byte order mark at the start of each block": () => `\ufeff${"a".repeat(65_534)}`.repeat(3),
  "short texts": () => times(20_000, (i) => (i % 999 ? `t${i}` : "’")),
  "texts that repeat": () => times(20_000, (i) => ({ kind: `k${i >> 10}`, long: i % 5000 ? "" : "x".repeat(5000) })),
  integers: () => times(70_000, (i) => (i % 2 ? -i : i) * i),
  fractions: () => times(40_000, (i) => [i / 100, i / 1e6, Math.PI * i, -0, Number.NaN][i % 5]),
  "empty things": () => times(70_000, (i) => [[], {}, "", null][i % 4]),
  BigInts: () => [...times(9000, (i) => BigInt(i) << BigInt(i % 200)), -(7n ** 300_000n)],
  "a Map and a Set": () => new Map(times(15_000, (i) => [i % 2 ? `k${i}` : { i }, new Set([i, new Date(i)])])),
  "a dictionary": () => fields(20_000, (i) => `key${i}`, Number),
  "long keys": () => fields(3, (i) => `${i}k`.repeat(40_000), String),
  "wide shapes": () => times(600, (n) => fields(128, (i) => `${n}-${i}`.padEnd(n % 2 ? 64 : 1, "€"), Number)),
  "nested wide shapes": () =>
    nested(40, (inner, n) =>
      fields(
        128,
        (i) => `${n}-${i}`.padEnd(64, "k"),
        (i) => (i ? 1 : inner),
      ),
    ),
  holes: () =>
    Object.assign(
      [],
      fields(30_000, (i) => 3 * i, String),
    ),
  "named properties": () =>
    Object.assign(
      [1],
      fields(20_000, (i) => (i % 2 ? `k${i}` : Symbol.for(`s${i}`)), Number),
    ),
  references: () =>
    times(2, () => 0)
      .fill(times(20_000, (i) => ({ i })))
      .flat(),
  "binary data": () =>
    [0, 1, 255, 1024, 4096, 16_384, 16_385, 70_000].flatMap((size) => times(40, (i) => Buffer.alloc(size, i))),
  "views of one store": () => {
    const { buffer } = Uint8Array.from(times(200_000, Number));
    return times(300, (i) => new Uint16Array(buffer, (i * 7918) % 100_000, 20 * i));
  },
  "texts inside compounds": () => {
    const text = "a€".repeat(40_000);
    return [Object(text), new RegExp(text), Symbol.for(text), new URL(`a:${text}`)];
  },
  instances: () => times(5000, () => new Point()),
  errors: () => times(300, (i) => Object.assign(new RangeError("m".repeat(30 * i), { cause: [i] }), { code: i })),
};

/** The copies from our own bytes, by us and by the last release, and from that release's bytes. */
function roundTrips(value) {
  const bytes = serialize(value, options);
  const theirs = release.serialize(value, options);
  expect(bytes.length).toBeLessThanOrEqual(theirs.length);
  return {
    bytes,
    copies: [deserialize(bytes, options), release.deserialize(bytes, options), deserialize(theirs, options)],
  };
}

test.each(Object.keys(VALUES))("%s: the last release agrees, and no cut is valid", (name) => {
  const value = VALUES[name]();
  const { bytes, copies } = roundTrips(value);
  for (const copy of copies) assert.deepStrictEqual(copy, value);
  for (const end of [0, 1, 2, 3, ...times(5, (i) => Math.floor((bytes.length * (i + 1)) / 6)), bytes.length - 1])
    expect(() => deserialize(bytes.subarray(0, end), options)).toThrow(expect.objectContaining({ code: "TRUNCATED" }));
  expect(deserializeFrom(Buffer.concat([bytes, bytes]), 0, options).end).toBe(bytes.length);
});

test.each([
  ["arrays", (inner) => [inner]],
  ["objects", (inner, i) => ({ inner, text: `t${i}` })],
  ["Maps", (inner) => new Map([[inner, new Set()]])],
  ["causes", (cause) => Object.assign(new Error("m", { cause }), { stack: "" })],
])("deeply nested %s", (_, wrap) => {
  const { bytes, copies } = roundTrips(nested(30_000, wrap));
  for (const copy of copies) expect(Buffer.compare(serialize(copy), bytes)).toBe(0);
});

test("every kind of value can stand at the end of a block", () => {
  const tail = ["text", 2n ** 70n, new Point(), Buffer.of(1), /a/, new Map([[1, 2]]), { a: [0.5] }, new URL("a:b")];
  for (let count = 32_715; count < 32_775; count++) {
    const value = [new Array(count).fill(1), ...tail];
    for (const copy of roundTrips(value).copies) assert.deepStrictEqual(copy.slice(1), tail);
  }
});

test("one curly quote does not double a long text", () => {
  for (const length of [300, 5000, 200_000])
    expect(serialize(`${"word ".repeat(length / 5)}’`).length).toBeLessThan(1.05 * length);
});

test("Blobs and keys among many blocks", async () => {
  const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, true, ["encrypt"]);
  const filler = () => times(20_000, String);
  const codec = createCodec();
  const value = [filler(), new Blob(["a".repeat(1e5)]), key, filler(), new Error("m", { cause: new File([], "f") })];
  const [first, blob, keyCopy, second, error] = await codec.deserializeAsync(await codec.serializeAsync(value));
  expect([first, second, await blob.text()]).toEqual([filler(), filler(), "a".repeat(1e5)]);
  expect([keyCopy.algorithm.length, error.cause.name]).toEqual([128, "f"]);
});
