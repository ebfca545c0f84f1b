// Releases up to 0.3 stored Bun's format with an annex. It is read, and never written.
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import * as core from "../../src/index.ts";
import * as rich from "../../src/rich.ts";
import { deserializeAny } from "../../src/v8.ts";
import { TYPES as ANY_TYPES } from "../support/any-value.mjs";
import { golden, thrown, v14 } from "../support/bytes.mjs";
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

test.each([
  ["an array as a box", "01 00000000 ffffffff", "01 08000000  03 1300 01000080 41"],
  ["the version 0", "02 ffffffff", "02 0c000000  02 1300 01000080 41  06 1300 06"],
])("%s is an invalid fact", (_, view, annex) => {
  expect(thrown(() => rich.deserialize(v14(`${view} 43574158 ${annex}`), { unknownTypes: "plain" }))).toMatchObject({
    code: "MALFORMED",
    message: expect.stringContaining("invalid fact"),
  });
});

test("a decode runs once, when the key in its data has been imported", async () => {
  const key = `21 27000000 0e000000 02000000 01000000 01000000 00 01 09 10000000 ${"00".repeat(16)}`;
  const bytes = v14(`02 05000080 76616c7565 ${key} ffffffff  43574158 01 08000000  03 1300 01000080 41`);
  const decode = vi.fn(({ algorithm }) => algorithm.name);
  const types = { A: { class: class {}, encode: Object, decode } };
  expect(await rich.deserializeAsync(bytes, { types })).toBe("AES-GCM");
  expect(decode).toHaveBeenCalledOnce();
});

test("random values that release 0.3.0 wrote are read as it read them", () => {
  const rows = JSON.parse(gunzipSync(readFileSync(`${ROOT}golden/release-0.3.0/random.json.gz`)));
  const { deserialize } = rich.createCodec({ types: ANY_TYPES });
  expect(rows.length).toBeGreaterThan(500);
  for (const [hex, expected] of rows) expect(outline(deserialize(Buffer.from(hex, "hex")))).toBe(expected);
});
