import fc from "fast-check";
import { expect, test } from "vitest";
import { DeserializeStream, SerializeStream } from "../../src/stream.ts";
import { expectSameBytes } from "../support/assertions.mjs";
import { fromHex, golden, toHex } from "../support/bytes.mjs";
import { LARGE } from "../support/large.mjs";

async function collect(source, transform) {
  const values = [];
  try {
    for await (const value of ReadableStream.from(source).pipeThrough(transform)) values.push(value);
    return { values };
  } catch (error) {
    return { values, error };
  }
}

const encode = async (values) => Buffer.concat((await collect(values, new SerializeStream())).values);
const FIVE = "02 09000000 0e000000 05 05000000";

function* chunksOf(bytes, sizes) {
  for (let at = 0, i = 0; at < bytes.length; i++) {
    const size = sizes[i % sizes.length];
    yield bytes.subarray(at, at + size);
    at += size;
  }
}

test("the frames are Bun's", async () => {
  const expected = `0102000001${toHex(fromHex(FIVE))}0441000000${toHex(golden("v14/buffer").subarray(5))}0102000002`;
  expect(toHex(await encode([5, Buffer.from([1, 2])]))).toBe(expected);
});

test("any chunking gives the same values, and leaves the chunks as they were", async () => {
  const values = [null, undefined, Buffer.from("abc"), "", new Error("m", { cause: [1n] }), { text: "x".repeat(300) }];
  const bytes = await encode(values);
  const before = toHex(bytes);
  const property = fc.asyncProperty(fc.array(fc.nat(700)), fc.integer({ min: 1, max: 9 }), async (sizes, last) => {
    expect(await collect(chunksOf(bytes, [...sizes, last]), new DeserializeStream())).toEqual({ values });
  });
  await fc.assert(property, { seed: 4, numRuns: 60, examples: [[[], 1]] });
  expect(toHex(bytes)).toBe(before);
});

test("a 100 MB frame in small chunks", LARGE, async () => {
  const data = Buffer.alloc(1e8, "abcdefg");
  const { values } = await collect(chunksOf(await encode([data]), [4096]), new DeserializeStream());
  expectSameBytes(values[0], data);
});

test("hello and internal frames are passed over", async () => {
  const bytes = fromHex(`01 02000000 03 05000000 0e00000007 ${FIVE}`);
  expect(await collect([bytes.buffer], new DeserializeStream())).toEqual({ values: [5] });
});

test.each([
  ["a cut header", "02 0900", "TRUNCATED", 28],
  ["a cut body", "02 09000000 0e", "TRUNCATED", 28],
  ["an unknown type", "05 00000000", "MALFORMED", 28],
  ["a bad payload", "02 05000000 0e000000 00", "MALFORMED", 37],
  ["a bad envelope", "04 05000000 0e000000 07", "MALFORMED", 37],
])("%s is an error, after the values before it", async (_, hex, code, offset) => {
  const result = await collect([fromHex(FIVE + FIVE + hex)], new DeserializeStream());
  expect(result).toMatchObject({ values: [5, 5], error: { name: "DecodeError", code, offset } });
});

test("an oversized frame is refused at its header, and the source is cancelled", async () => {
  let cancel = () => {};
  const cancelled = new Promise((resolve) => {
    cancel = resolve;
  });
  const endless = new ReadableStream({ start: (controller) => controller.enqueue(fromHex("02 01000010")), cancel });
  const stream = new DeserializeStream();
  expect(stream).toBeInstanceOf(TransformStream);
  await expect(endless.pipeThrough(stream).getReader().read()).rejects.toMatchObject({ code: "LIMIT", offset: 0 });
  expect((await cancelled).code).toBe("LIMIT");
});

test("a value that cannot be written errors the stream", async () => {
  const { values, error } = await collect([1, "x".repeat(100)], new SerializeStream({ maxBytes: 50 }));
  expect(values.length).toBe(1);
  expect(error.code).toBe("LIMIT");
});

test("a stream that is cut anywhere is TRUNCATED, after the values that are whole", async () => {
  const { values: chunks } = await collect([1, 2, 3], new SerializeStream());
  const bytes = Buffer.concat(chunks);
  const ends = chunks.map((_, i) => Buffer.concat(chunks.slice(0, i + 1)).length);
  for (let length = 1; length < bytes.length; length++)
    expect(await collect([bytes.subarray(0, length)], new DeserializeStream())).toMatchObject({
      values: [1, 2, 3].filter((_, i) => ends[i] <= length),
      error: { code: "TRUNCATED" },
    });
});

test("streams may follow one another, marked or not, but not after a cut", async () => {
  const [whole, empty] = [await encode([1]), await encode([])];
  expect(await collect([fromHex(FIVE), whole, empty, whole], new DeserializeStream())).toEqual({ values: [5, 1, 1] });
  expect(await collect([whole.subarray(0, -5), whole], new DeserializeStream())).toMatchObject({
    values: [1],
    error: { code: "TRUNCATED" },
  });
});
