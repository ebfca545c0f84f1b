// Reading strings as a browser does, where a window of the input is decoded with its top bits cleared.
import v8 from "node:v8";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { DECODER_MAX_BYTES, MASKED_MIN_BYTES, textInput, WINDOW_BYTES } from "../../../src/bytes/text-input.ts";
import { deserialize, serialize } from "../../../src/index.ts";
import { deserialize as deserializeV8 } from "../../../src/v8.ts";

vi.mock("../../../src/bytes/text-input.ts", async (importOriginal) => {
  const original = await importOriginal();
  return { ...original, textInput: original.webInput() };
});

function expectBothFormatsToRead(value) {
  expect(deserialize(serialize(value))).toEqual(value);
  expect(deserializeV8(v8.serialize(value))).toEqual(value);
}

test.each([MASKED_MIN_BYTES, MASKED_MIN_BYTES + 1, WINDOW_BYTES - 1, WINDOW_BYTES])(
  "a masked range of %i bytes is what Node reads as ASCII, and the input stays as it was",
  (length) => {
    const bytes = Uint8Array.from({ length: length + 4 }, (_, i) => i * 7);
    const before = Buffer.from(bytes);
    expect(textInput.readMasked(bytes, 3, 3 + length)).toBe(before.toString("ascii", 3, 3 + length));
    expect(before.equals(bytes)).toBe(true);
  },
);

test.each([1, 20, 300, 1500])("one accent in a string of %i keeps its top bit, wherever that string is", (length) => {
  const texts = Array.from({ length: 60 }, (_, i) => `${i}`.padEnd(50, "x"));
  for (let at = 0; at < texts.length; at++) {
    expectBothFormatsToRead(texts.with(at, "\x80".padEnd(length, "y")));
    expectBothFormatsToRead(texts.with(at, { ["\xff".padStart(length, "y")]: 1 }));
  }
});

test("mixtures of ASCII, other text and numbers come back whole", () => {
  const ascii = fc.string({ maxLength: 300, size: "max" });
  const other = fc.tuple(ascii, fc.constantFrom("é", "\x9f", "語"), ascii).map((parts) => parts.join(""));
  const item = fc.oneof({ arbitrary: ascii, weight: 20 }, { arbitrary: fc.double(), weight: 5 }, other);
  fc.assert(fc.property(fc.array(item, { maxLength: 80, size: "max" }), expectBothFormatsToRead), { seed: 1 });
});

test("an accent ends masking for its own payload only", () => {
  const readMasked = vi.spyOn(textInput, "readMasked");
  const texts = Array.from({ length: 100 }, (_, i) => `${i}`.padEnd(100, "x"));
  deserialize(serialize(["é", ...texts]));
  expect(readMasked).toHaveBeenCalledTimes(1);
  deserialize(serialize(texts));
  expect(readMasked.mock.calls.length).toBeGreaterThan(5);
});

test("no TextDecoder is given bytes without end", () => {
  const decode = vi.spyOn(TextDecoder.prototype, "decode").mockReturnValue("");
  const bytes = new Uint8Array(DECODER_MAX_BYTES / 16);
  for (let i = 0; i < 40; i++) textInput.readUtf8(bytes, 0, bytes.length);
  const { size } = new Set(decode.mock.contexts);
  decode.mockRestore();
  expect(size).toBeGreaterThanOrEqual(3);
});
