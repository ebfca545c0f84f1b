import { expect, test } from "vitest";
import { MAX_SENT_SHAPES } from "../../../src/formats/compact/layout.ts";
import { ShapeReceiver } from "../../../src/formats/compact/shared-shapes.ts";
import { openChannel } from "../../../src/ipc.ts";
import * as codec from "../../../src/rich.ts";
import { DeserializeStream, SerializeStream } from "../../../src/stream.ts";
import { drain } from "../../support/iterables.mjs";
import { socketPair } from "../../support/sockets.mjs";

const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const through = (items, stream) => drain(ReadableStream.from(items).pipeThrough(stream));
const written = async (values) => Buffer.concat(await through(values, new SerializeStream({ codec })));
const read = (...chunks) => through(chunks, new DeserializeStream({ codec }));
const countIn = (bytes, text) => bytes.toString("latin1").split(text).length - 1;

test("a stream sends a shape once, and takes half of JSON's bytes for four-field messages", async () => {
  const values = times(1000, (id) => ({ id, type: "update", timestamp: 1.7e12 + id, value: id / 4 }));
  const bytes = await written(values);
  expect(countIn(bytes, "timestamp")).toBe(1);
  expect(bytes.length).toBeLessThan(values.map((value) => JSON.stringify(value)).join("").length / 2);
  expect(await read(bytes)).toEqual(values);
});

test.each([
  ["each in a message", times(3 * MAX_SENT_SHAPES, (i) => ({ [`k${i}`]: i, usual: { a: i } }))],
  ["all in one message", times(3, () => times(2 * MAX_SENT_SHAPES, (i) => ({ [`k${i}`]: i })))],
  ["with many keys", times(400, (n) => Object.fromEntries(times(100, (i) => [`${n}-${i}`, i])))],
])("more shapes than the table holds, %s", async (_, values) => {
  expect(await read(await written(values))).toEqual(values);
});

test("odd keys are shared too", async () => {
  const values = times(2, () => JSON.parse('{"__proto__":1,"\\ud800":2,"":3,"\\"\\n":4,"7":5,"\\ufeff":6}'));
  expect((await read(await written(values))).map(Object.entries)).toEqual(values.map(Object.entries));
});

test("streams may follow one another, and a cut anywhere is TRUNCATED", async () => {
  const [first, second] = [await written([{ a: 1 }, { b: 2 }]), await written([{ c: 3 }])];
  expect(await read(first, second)).toEqual([{ a: 1 }, { b: 2 }, { c: 3 }]);
  for (let end = 1; end < first.length; end++)
    await expect(read(first.subarray(0, end))).rejects.toMatchObject({ code: "TRUNCATED" });
});

test("a stream without rich mode's codec says which to pass", async () => {
  await expect(through([await written([{ a: 1 }])], new DeserializeStream())).rejects.toThrow(/clonewire\/rich/);
});

test.each([
  [[0, ...times(MAX_SENT_SHAPES + 1, () => [])]],
  [[0, ...times(200, () => times(128, String))]],
  [[0, ["k".repeat(65)]]],
  [[0, [1]]],
  [[1, ["a"]]],
  [{}],
])("a reader refuses a declaration beyond the bounds: %#", (declaration) => {
  expect(() => new ShapeReceiver().declare(Buffer.from(JSON.stringify(declaration)), 0)).toThrow(/invalid declaration/);
});

test("a channel sends a shape once, from before the hello on, and goes on after a message that is refused", async () => {
  const sockets = await socketPair();
  const [channel, peer] = sockets.map((socket) => openChannel(socket, { codec }));
  const message = (i) => ({ aKeyOfSomeLengthThatWouldAddUp: i });
  const early = times(2 * MAX_SENT_SHAPES, (i) => ({ [`k${i}`]: i }));
  const received = drain(peer);
  await Promise.all(early.map((value) => channel.send(value)));
  await expect(channel.send({ ...message(0), refused() {} })).rejects.toThrow("value.refused");
  const before = sockets[0].bytesWritten;
  const later = [{ ...message(0), refused: 1 }, ...times(1000, message)];
  for (const value of later) await channel.send(value);
  expect(sockets[0].bytesWritten - before).toBeLessThan(12_000);
  await channel.close();
  expect(await received).toEqual([...early, ...later]);
});

test("a message that is sent in the middle of another leaves that one its keys, even if the table is full", async () => {
  const [channel, peer] = (await socketPair()).map((socket) => openChannel(socket, { codec }));
  const received = drain(peer);
  const early = times(MAX_SENT_SHAPES - 1, (i) => ({ [`k${i}`]: i }));
  for (const value of early) channel.send(value);
  const inner = { from: "inner" };
  const outer = { first: { overflows: 1 }, sent: true, last: { k0: 2 } };
  const get = () => Boolean(channel.send(inner));
  await channel.send(Object.defineProperty({ ...outer }, "sent", { get }));
  await channel.close();
  expect(await received).toEqual([...early, inner, outer]);
});
