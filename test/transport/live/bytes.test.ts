import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { DecodeError } from "../../../src/index.ts";
import { deserializeLive, serializeLive } from "../../../src/live.ts";
import { fromHex, golden, toHex } from "../../support/bytes.mjs";
import { drain } from "../../support/iterables.mjs";
import { LARGE } from "../../support/large.mjs";
import { each, never, outcome } from "../../support/live.mjs";

const HEAD = "43574c56 01";
const written = async (value) => Buffer.concat(await drain(serializeLive(value, { onError: (error) => error })));

test.each([1, 2])("the golden stream of parts of version %i is read a byte at a time", async (version) => {
  const bytes = golden(`live-${version}/parts`);
  const { p, i } = await deserializeLive(each(...Array.from(bytes, (byte) => Uint8Array.of(byte))));
  expect([await p, (await i.next()).value === p]).toEqual([true, true]);
  expect(await outcome((await i.next()).value)).toEqual({ items: [1], error: null });
});

test("the golden stream of parts is written", async () => {
  const bytes = golden("live-2/parts");
  const promise = Promise.resolve(true);
  const chunks = [1];
  const stream = new ReadableStream(
    { pull: (c) => (chunks.length ? c.enqueue(chunks.pop()) : c.error(null)) },
    { highWaterMark: 0 },
  );
  const results = [{ value: promise }, { done: true, value: stream }];
  const iterable = { [Symbol.asyncIterator]: () => ({ next: async () => results.shift() }) };
  expect(toHex(await written({ p: promise, i: iterable }))).toBe(toHex(bytes));
});

test("the golden answer of an async onError is written and read", async () => {
  const bytes = golden("live-2/answer");
  expect(toHex(Buffer.concat(await drain(serializeLive([new Error()], { onError: async () => 7 }))))).toBe(
    toHex(bytes),
  );
  expect(await deserializeLive(each(bytes))).toEqual([7]);
});

test("queued items of every size outlast the source's memory and the table of shapes", async () => {
  const items = Array.from({ length: 3000 }, (_, i) => ({
    [`key ${i}`]: "x".repeat(i % 700 === 0 ? 300_000 : i % 50),
  }));
  async function* ending(resolve) {
    yield* items;
    resolve();
  }
  const value = {};
  value.end = new Promise((resolve) => (value.items = ending(resolve)));
  async function* reusing(bytes) {
    const memory = new Uint8Array(700_000);
    for (let at = 0; at < bytes.length; at += memory.length)
      yield memory.fill(0).subarray(0, bytes.copy(memory, 0, at));
  }
  const copy = await deserializeLive(reusing(await written(value)));
  await copy.end;
  expect((await Promise.all(items.map(() => copy.items.next()))).map(({ value }) => value)).toEqual(items);
});

test("the golden FormData is read", async () => {
  const bytes = golden("live-1/form-data");
  const form = await deserializeLive(each(bytes));
  expect([form.constructor, [...form]]).toEqual([FormData, [["a", "b"]]]);
});

test.each([
  ["an error page", toHex(Buffer.from("<html>")), "FOREIGN_FORMAT", 0],
  ["a later version", "43574c56 03", "UNSUPPORTED_VERSION", 4],
  ["an unknown type of frame", `${HEAD} 07 00000000`, "MALFORMED", 5],
  ["an unknown part", `${HEAD} 02 05000000 09000000 0e00000004`, "MALFORMED", 5],
  ["an item for a promise", `${HEAD} 01 05000000 00000000 0e00000004`, "MALFORMED", 5],
  ["an id out of turn", `${HEAD} 04 00000000 02000000 02 05000000 00000000 0e00000004`, "MALFORMED", 5],
  ["a part that was not named", `${HEAD} 02 09000000 00000000 0e000000 14 00000000`, "MALFORMED", 19],
  ["an oversized item", `${HEAD} 02 01000010 00000000`, "LIMIT", 5],
  ["an oversized item of version 2", "43574c56 02 02 00 8180808001", "LIMIT", 5],
  ["a declaration of shapes out of turn", "43574c56 02 07 00 06 5b352c5b5d5d", "MALFORMED", 5],
])("%s is refused at once, and the source is cancelled", async (_, hex, code, offset) => {
  const cancel = vi.fn();
  const source = new ReadableStream({
    start: (c) => c.enqueue(fromHex(hex)),
    cancel,
  });
  const error = await deserializeLive(source).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: "DecodeError", code, offset });
  await vi.waitFor(() => expect(cancel).toHaveBeenCalled(), 5000);
});

test("100,000 parts may be open, and no more", LARGE, async () => {
  const read = (length) => deserializeLive(serializeLive(Array.from({ length }, never)));
  expect((await read(100_000)).length).toBe(100_000);
  await expect(read(100_001)).rejects.toMatchObject({ name: "DecodeError", code: "LIMIT" });
});

test("whatever is done to a stream, every part ends, with a value or a DecodeError", LARGE, async () => {
  const shared = Promise.resolve([each(1n), Promise.resolve(new Map([[1, Buffer.of(1)]]))]);
  const sample = await written([shared, each([shared], [ReadableStream.from([new URL("a:b")])], [new Error("m")])]);
  /** Bytes may well say that a part throws, but what they make it throw has no stack. */
  const isFault = (error) => error instanceof Error && !(error instanceof DecodeError) && error.stack !== undefined;
  async function faultsIn(value, seen = new Set()) {
    if (typeof value !== "object" || value === null || seen.has(value)) return [];
    seen.add(value);
    const isPart = value instanceof Promise || Symbol.asyncIterator in value;
    const { items, error } = isPart
      ? await outcome(value instanceof Promise ? each(value) : value)
      : { items: Object.values(value) };
    const inner = await Promise.all(items.map((item) => faultsIn(item, seen)));
    return [error, ...inner.flat()].filter(isFault);
  }
  const edit = fc.tuple(fc.nat(sample.length), fc.nat(1), fc.array(fc.oneof(fc.nat(7), fc.nat(255)), { maxLength: 1 }));
  await fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), fc.nat(sample.length), async (edits, split) => {
      const bytes = [...sample];
      for (const [at, removed, added] of edits) bytes.splice(at, added.length || removed, ...added);
      const chunks = [bytes.slice(0, split), bytes.slice(split)].map((piece) => Uint8Array.from(piece));
      expect(await faultsIn(deserializeLive(each(...chunks)))).toEqual([]);
    }),
    { seed: 1, numRuns: Number(process.env.LIVE_FUZZ_RUNS ?? 3000) },
  );
});
