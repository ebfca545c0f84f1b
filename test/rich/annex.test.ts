// Releases up to 0.3 stored Bun's format with an annex. It is read, and never written.
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import * as core from "../../src/index.ts";
import * as rich from "../../src/rich.ts";
import { deserializeAny } from "../../src/v8.ts";
import { TYPES as ANY_TYPES } from "../support/any-value.mjs";
import { golden, thrown } from "../support/bytes.mjs";
import { outline } from "../support/outline.mjs";
import { ROOT } from "../support/programs.mjs";
import { richCases, TYPES } from "../support/rich-cases.mjs";

const codec = rich.createCodec({ types: TYPES });
const own = (value) =>
  Object.getOwnPropertyNames(value).map((key) => [key, value[key], Object.keys(value).includes(key)]);

describe.each(Object.keys(richCases))("golden %s", (name) => {
  const bytes = golden(`annex-1/${name}`);

  test("is read by rich mode, and refused by the core", () => {
    const value = codec.deserialize(bytes);
    expect(Object.getPrototypeOf(value)).toBe(Object.getPrototypeOf(richCases[name]()));
    expect(own(value)).toStrictEqual(own(richCases[name]()));
    expect(thrown(() => core.deserialize(bytes))).toMatchObject({
      code: "FOREIGN_FORMAT",
      message: expect.stringContaining("clonewire/rich"),
    });
  });

  test("a cut inside the annex is noticed", () => {
    for (let length = Buffer.from(bytes).indexOf("CWAX") + 1; length < bytes.length; length++)
      expect(thrown(() => codec.deserialize(bytes.subarray(0, length))).code).toBe("TRUNCATED");
    expect(thrown(() => codec.deserialize(Uint8Array.of(...bytes, 0))).code).toBe("MALFORMED");
  });
});

test("symbols, null prototypes and standard types are read, by deserializeAny too", () => {
  for (const read of [rich.deserialize, deserializeAny]) {
    const expected = Object.assign(Object.create(null), { [Symbol.for("or")]: Symbol.for("x") });
    assert.deepStrictEqual(read(golden("annex-2/symbols")), expected);
    assert.deepStrictEqual(read(golden("annex-1-types/url")), new URL("a:b"));
  }
});

test("a newer annex is refused by name", () => {
  const bytes = golden("annex-1/error-code");
  bytes[Buffer.from(bytes).indexOf("CWAX") + 4] = 3;
  expect(thrown(() => rich.deserialize(bytes)).code).toBe("UNSUPPORTED_VERSION");
});

test("random values that release 0.3.0 wrote are read as it read them", () => {
  const rows = JSON.parse(gunzipSync(readFileSync(`${ROOT}golden/release-0.3.0/random.json.gz`)));
  const { deserialize } = rich.createCodec({ types: ANY_TYPES });
  expect(rows.length).toBeGreaterThan(500);
  for (const [hex, expected] of rows) expect(outline(deserialize(Buffer.from(hex, "hex")))).toBe(expected);
});
