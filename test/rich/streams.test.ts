import assert from "node:assert";
import { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import * as core from "../../src/index.ts";
import { openChannel } from "../../src/ipc.ts";
import { deserializeLive, serializeLive } from "../../src/live.ts";
import { openLog, readLog } from "../../src/log.ts";
import * as rich from "../../src/rich.ts";
import { DeserializeStream, SerializeStream } from "../../src/stream.ts";
import { anyValue, TYPES } from "../support/any-value.mjs";
import { expectSameBytes } from "../support/assertions.mjs";
import { thrown } from "../support/bytes.mjs";
import { tempPaths } from "../support/files.mjs";
import { drain, first } from "../support/iterables.mjs";
import { LARGE } from "../support/large.mjs";
import { each, never } from "../support/live.mjs";
import { socketPair } from "../support/sockets.mjs";

const newPath = tempPaths();
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const rows = (length) => times(length, (id) => ({ id, name: `row ${id}` }));
const codec = rich.createCodec({ types: TYPES, exact: true });

/** Gives the bytes in chunks of one size, all in the same memory. */
async function* rechunked(bytes, size) {
  const memory = Buffer.alloc(size);
  for (let at = 0; at < bytes.length; at += size) yield memory.subarray(0, bytes.copy(memory, 0, at, at + size));
}

test("the chunks are the bytes of serialize, and are read however they are cut", async () => {
  const fillers = ["", "é”".repeat(40_000), Buffer.alloc(300_000, "abc"), times(15_000, (i) => i / 2), rows(1500)];
  const part = fc.oneof(
    anyValue({ carried: true }),
    fc.constantFrom(...fillers).map((filler) => () => filler),
  );
  const property = fc.asyncProperty(
    fc.array(part, { maxLength: 5 }),
    fc.integer({ min: 500, max: 90_000 }),
    async (makers, size) => {
      const parts = makers.map((make) => make());
      const value = new Map([[parts, [...parts]]]);
      const bytes = Buffer.concat(await drain(codec.serializeToStream(value, { immutable: size % 2 === 0 })));
      expectSameBytes(bytes, codec.serialize(value));
      assert.deepStrictEqual(
        [...(await codec.deserializeFromStream(rechunked(bytes, bytes.length < 999 ? 1 : size)))],
        [...value],
      );
    },
  );
  await fc.assert(property, { seed: 30, numRuns: 80 });
});

test("a cycle, a Blob and a key cross slices", async () => {
  const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, true, ["encrypt"]);
  const value = { error: new Error("m"), rows: rows(9000), blob: new Blob(["b"]), key };
  value.error.cause = value.rows[8999].root = value.rows[0];
  const copy = await rich.deserializeFromStream(rich.serializeToStream(value));
  expect([copy.rows[8999].root === copy.error.cause, await copy.blob.text(), copy.key.type]).toEqual([
    true,
    "b",
    "secret",
  ]);
});

test.each([
  ["string", () => "x".repeat(5e6)],
  ["Buffer", () => Buffer.alloc(5e6)],
  ["array", () => times(1e6, (i) => i)],
  ["Map", () => new Map(times(1e5, (i) => [i, "abcdefghijklmnopqrst"]))],
])("one huge %s is sliced", async (_, make) => {
  const sizes = (await drain(rich.serializeToStream(make()))).map(({ length }) => length);
  expect([sizes.length > 8, Math.max(...sizes) <= 2 ** 18]).toEqual([true, true]);
});

test("the writer of an immutable value goes only as far as it is read", async () => {
  let count = 0;
  const value = times(50_000, () => Object.defineProperty({}, "n", { enumerable: true, get: () => ++count }));
  await rich.serializeToStream(value, { immutable: true }).getReader().read();
  for (let turn = 0; turn < 20; turn++) await nextTurn();
  expect(count).toBeLessThan(20_000);
});

class Result {}
test.each([
  ["an array", (list) => list],
  ["a Map", (list) => new Map(list.entries())],
  ["an instance, which is first searched for live objects", (list) => Object.assign(new Result(), { list })],
])("the event loop gets turns while an Error is planned that has its rows in %s", async (_, hold) => {
  let turns = 0;
  const seen = new Set();
  const counting = () => Object.defineProperty({}, "n", { enumerable: true, get: () => seen.add(turns) && "hunter22" });
  const error = Object.assign(new Error("m"), { rows: hold(times(6000, counting)), z: { password: "hunter22" } });
  const timer = setInterval(() => turns++, 0);
  const pieces = await drain(rich.serializeToStream([1, error, error], { immutable: true }));
  clearInterval(timer);
  expect(seen.size).toBeGreaterThan(1);
  expect(Buffer.concat(pieces).includes("hunter22")).toBe(false);
  const [one, copy, same] = rich.deserialize(Buffer.concat(pieces));
  expect([one, [...(copy.rows.list ?? copy.rows.values())]]).toEqual([1, times(6000, () => ({ n: "[redacted]" }))]);
  expect(same).toBe(copy);
});

test("cancelling a stream stops the planning of an Error", async () => {
  let count = 0;
  const read = () => ++count === 100 && reader.cancel() && 1;
  const rows = times(20_000, () => Object.defineProperty({}, "n", { enumerable: true, get: read }));
  const reader = rich.serializeToStream(Object.assign(new Error("m"), { rows }), { immutable: true }).getReader();
  await reader.read();
  for (let before = 0; before < count; await nextTurn(), await nextTurn()) before = count;
  expect(count).toBeLessThan(rows.length);
});

test("a getter may add keys to its own object, in a value of any size", async () => {
  const row = (id) => ({
    id,
    get t() {
      this._t ??= 1;
      return this._t;
    },
    z: 1,
  });
  const copy = await rich.deserializeFromStream(rich.serializeToStream(times(30_000, row), { immutable: true }));
  assert.deepStrictEqual(
    copy,
    times(30_000, (id) => ({ id, t: 1, z: 1 })),
  );
});

const shrinking = (store = new ArrayBuffer(64, { maxByteLength: 99 })) => [
  new Uint8Array(store, 0, 8),
  new Uint8Array(store, 60, 0),
  rows(9000),
  new Uint8Array(store),
  store,
];

describe.each([
  ["a longer array", () => rows(9000), (list) => list.push(1)],
  ["a shorter array", () => rows(9000), (list) => list.splice(10)],
  ["a deleted key", () => ({ rows: rows(9000), last: 1 }), (object) => delete object.last],
  ["an exchanged member", () => new Set(times(50_000, Number)), (set) => set.delete(0) && set.add(-1)],
  ["an emptied Map", () => new Map(rows(9000).entries()), (map) => map.clear()],
  ["an overwritten buffer", () => [rows(9000), new Uint8Array(1e6)], ([, bytes]) => bytes.fill(1)],
  ["a detached buffer", () => new Uint8Array(1e6), ({ buffer }) => structuredClone(buffer, { transfer: [buffer] })],
  ["a smaller buffer", shrinking, (list) => list[4].resize(16)],
  ["a larger buffer", shrinking, (list) => list[4].resize(99)],
])("%s", (_, make, change) => {
  test("right after the call does not reach the stream", async () => {
    const value = make();
    const stream = rich.serializeToStream(value);
    change(value);
    assert.deepStrictEqual(await rich.deserializeFromStream(stream), make());
  });

  test.each(["shown", "whole"])("in spite of immutable gives an error or a payload (%s)", async (backingStores) => {
    const value = make();
    const pieces = [];
    try {
      for await (const piece of rich.serializeToStream(value, { immutable: true, backingStores }))
        if (pieces.push(piece) === 1) change(value);
    } catch (error) {
      return void expect(error.code).toBe("UNCLONEABLE");
    }
    expect(rich.deserialize(Buffer.concat(pieces))).toBeInstanceOf(value.constructor);
  });
});

test.each([false, true])("maxBytes holds to the byte, with immutable: %s", async (immutable) => {
  const value = [rows(3000), Buffer.alloc(3e5), "x".repeat(2e5)];
  const { length } = rich.serialize(value);
  await drain(rich.serializeToStream(value, { immutable, maxBytes: length }));
  const tooLarge = drain(rich.serializeToStream(value, { immutable, maxBytes: length - 1 }));
  await expect(tooLarge).rejects.toMatchObject({ code: "LIMIT" });
});

describe("reading", () => {
  test("refuses every cut, and stray bytes", async () => {
    const bytes = rich.serialize([Buffer.alloc(1100), "x"]);
    for (let length = 0; length < bytes.length; length += length < 20 || length > 1100 ? 1 : 90)
      await expect(rich.deserializeFromStream(each(bytes.subarray(0, length)))).rejects.toMatchObject({
        code: "TRUNCATED",
      });
    await expect(rich.deserializeFromStream(each(bytes, Uint8Array.of(0)))).rejects.toMatchObject({
      code: "MALFORMED",
      offset: bytes.length,
    });
  });

  test("refuses more than 256 MiB before it has arrived, and cancels the source", async () => {
    const start = await first(rich.serializeToStream(new Uint8Array(2 ** 28), { immutable: true }));
    const cancel = vi.fn();
    const source = new ReadableStream({ start: (c) => c.enqueue(start), cancel });
    await expect(rich.deserializeFromStream(source)).rejects.toThrow("raise maxBytes");
    expect(cancel).toHaveBeenCalled();
  });

  test("takes the core's bytes too", async () => {
    expect(await rich.deserializeFromStream(rechunked(core.serialize(rows(9)), 7))).toEqual(rows(9));
  });

  test("stops taking the core's bytes at maxBytes", async () => {
    const source = rechunked(core.serialize(rows(900)), 100);
    const next = vi.spyOn(source, "next");
    await expect(rich.deserializeFromStream(source, { maxBytes: 250 })).rejects.toMatchObject({ code: "LIMIT" });
    expect(next).toHaveBeenCalledTimes(3);
  });

  test("and writing stop at a signal", async () => {
    const signal = AbortSignal.timeout(5);
    await expect(rich.deserializeFromStream(each(never()), { signal })).rejects.toMatchObject({ name: "TimeoutError" });
    await expect(drain(rich.serializeToStream(1, { signal }))).rejects.toBe(signal.reason);
  });
});

describe("the event loop gets turns between the first and the last object", () => {
  let turns = 0;
  class Mark {}
  const types = { Mark: { class: Mark, encode: () => 0, decode: () => turns } };
  const value = [new Mark(), rows(200_000), new Mark()];
  const own = rich.createCodec({ types });
  const ways = {
    deserializeFromStream: () => own.deserializeFromStream(each(own.serialize(value))),
    deserializeAsync: () => own.deserializeAsync(own.serialize(value)),
    "a live value": () => deserializeLive(serializeLive(value, { types }), { types }),
    DeserializeStream: () =>
      first(
        ReadableStream.from([value])
          .pipeThrough(new SerializeStream({ codec: own }))
          .pipeThrough(new DeserializeStream({ codec: own })),
      ),
    async "a channel"() {
      const [channel, peer] = (await socketPair()).map((socket) => openChannel(socket, { codec: own }));
      await Promise.all([channel.send(value), channel.send("next")]);
      const copy = await first(peer);
      expect(await first(peer)).toBe("next");
      return copy;
    },
    async "a log"() {
      const path = newPath();
      const log = await openLog(path, { types });
      await log.append(value).finally(() => log.close());
      return first(readLog(path, { types }));
    },
  };
  test.each(Object.keys(ways))("of %s", LARGE, async (way) => {
    const timer = setInterval(() => turns++, 0);
    const [before, list, after] = await ways[way]().finally(() => clearInterval(timer));
    expect([list.length, after > before]).toEqual([200_000, true]);
  });
});

test("a decode that throws has one offset and its own cause, however the payload is read", async () => {
  class Series {}
  const cause = new Error("no");
  const decode = () => assert.fail(cause);
  const own = rich.createCodec({ types: { Series: { class: Series, encode: () => times(100_000, Number), decode } } });
  for (const value of [new Series(), [rows(9000), new Series()]]) {
    const bytes = own.serialize(value);
    const { offset } = thrown(() => own.deserialize(bytes));
    expect(bytes[offset]).toBe(0xed);
    for (const read of [() => own.deserializeAsync(bytes), () => own.deserializeFromStream(rechunked(bytes, 999))])
      expect(await read().catch((error) => [error.offset, error.cause === cause])).toEqual([offset, true]);
  }
});

test("an abort destroys a Node stream that has stalled", async () => {
  const source = new Readable({ read() {} });
  const controller = new AbortController();
  const reading = rich.deserializeFromStream(source, { signal: controller.signal });
  controller.abort();
  await expect(reading).rejects.toBe(controller.signal.reason);
  expect(source.destroyed).toBe(true);
});

test("deserializeAsync gives the event loop turns inside one large Buffer, and has captured its input", async () => {
  const data = Buffer.alloc(0x80_0000, "abc");
  const bytes = rich.serialize([data, 1]);
  // Every slice seems to have used up its time.
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 100));
  const turns = vi.spyOn(globalThis, "setImmediate");
  const reading = rich.deserializeAsync(bytes);
  bytes.fill(0);
  const [copy, last] = await reading.finally(() => clock.mockRestore());
  const turnCount = turns.mock.calls.length;
  turns.mockRestore();
  expect([copy.equals(data), last]).toEqual([true, 1]);
  expect(turnCount).toBeGreaterThanOrEqual(8);
});
