import assert from "node:assert";
import { Temporal } from "@js-temporal/polyfill";
import fc from "fast-check";
import { expect, test } from "vitest";
import { importRelease } from "../../scripts/releases.ts";
import { fingerprint } from "../../src/fingerprint.ts";
import { createCodec } from "../../src/rich.ts";
import { fromHex, thrown } from "../support/bytes.mjs";

const codec = createCodec({ temporal: Temporal });
const release = (await importRelease("rich")).createCodec({ temporal: Temporal });
const { fingerprint: releaseFingerprint } = await importRelease("fingerprint");

const ZONED = [
  Temporal.PlainDate.from("1900-01-01").toZonedDateTime("Europe/Paris"),
  Temporal.PlainDate.from("1971-06-01").toZonedDateTime("Africa/Monrovia"),
  Temporal.ZonedDateTime.from("2026-10-25T02:30+01:00[Europe/Berlin]"),
  Temporal.ZonedDateTime.from("1900-01-01T00:00+05:30[+05:30]"),
];
/** The clocks went back by twenty seconds there, so both have the same text. */
const TWICE = [-543069621_000, -543069601_000].map((time) =>
  Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO("Pacific/Niue"),
);
const PARTS_OF_DATES = [
  new Temporal.PlainYearMonth(2020, 1, "iso8601", 15),
  new Temporal.PlainYearMonth(-5, 1),
  new Temporal.PlainMonthDay(2, 29, "iso8601", 2000),
  new Temporal.PlainMonthDay(2, 29),
  new Temporal.PlainYearMonth(2020, 1, "hebrew", 15),
  Temporal.PlainMonthDay.from({ monthCode: "M05L", day: 15, calendar: "hebrew" }),
];

test.each([...ZONED, ...TWICE, ...PARTS_OF_DATES])("%s comes back equal, and keeps its fingerprint", (value) => {
  expect(codec.deserialize(codec.serialize(value)).equals(value)).toBe(true);
  expect(fingerprint(value)).toBe(releaseFingerprint(value));
});

test.each(ZONED)("%s crosses between the releases in both directions", (value) => {
  expect(codec.deserialize(release.serialize(value)).equals(value)).toBe(true);
  expect(release.deserialize(codec.serialize(value)).equals(value)).toBe(true);
});

test("headers keep their empty values", () => {
  const pair = fc.tuple(fc.constantFrom("a", "cookie", "set-cookie"), fc.constantFrom("", "x", "x,", ";"));
  const property = fc.property(fc.array(pair), (pairs) => {
    const headers = new Headers(pairs);
    assert.deepStrictEqual([...codec.deserialize(codec.serialize(headers))], [...headers]);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test.each([1, 2, 3])("standard type %i does not turn nested arrays into text", (type) => {
  // Each array holds the next one twice, so their text would have 2^40 parts.
  const doubling = `${"c2".repeat(40)} 0000 ${Array.from({ length: 39 }, (_, i) => `e3${(42 - i).toString(16).padStart(2, 0)}`).join("")}`;
  const tokens = fromHex(`ed0${type} c1 c2 40 ${doubling}`);
  const payload = Buffer.concat([Buffer.of(0xc1, 1, tokens.length, 0), tokens, Buffer.of(0)]);
  expect(thrown(() => codec.deserialize(payload)).message).toMatch(/could not be decoded/);
});

test("the smallest standard values, by the ten thousand, are within the reader's budget", async () => {
  const value = [
    new URLSearchParams("=&".repeat(200_000)),
    Array.from({ length: 20_000 }, () => new URLSearchParams("=")),
  ];
  const bytes = codec.serialize(value);
  for (const copy of [
    codec.deserialize(bytes),
    codec.deserializeFrom(bytes).value,
    await codec.deserializeAsync(bytes),
  ])
    expect([copy[0].size, copy[1].length]).toEqual([200_000, 20_000]);
});

test("a form does not turn a long BigInt into text again and again", () => {
  class Fake {}
  const encode = () => Array(10_000).fill(["a", 1n << 40_000n]);
  const bytes = codec.serialize(new Fake(), { types: { FormData: { class: Fake, encode, decode: String } } });
  expect(thrown(() => codec.deserialize(bytes)).code).toBe("MALFORMED");
});
