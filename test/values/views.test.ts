import { describe, expect, test } from "vitest";
import { clone, deserialize, serialize } from "../../src/index.ts";
import * as rich from "../../src/rich.ts";
import { VIEW_NAMES } from "../../src/values/views.ts";
import { COPIERS } from "../support/ways.mjs";

describe.each(COPIERS)("$name", ({ copy }) => {
  test("a tracking view leaves its buffer the bytes after its last whole element", () => {
    const store = new ArrayBuffer(4, { maxByteLength: 8 });
    const view = new Uint16Array(store).fill(0x0707);
    store.resize(3);
    expect([...new Uint8Array(copy([store, view])[1].buffer)]).toEqual([7, 7, 7]);
  });

  test.each(VIEW_NAMES.filter((name) => name in globalThis))("a %s brings no pool along, past or present", (name) => {
    const pooled = Buffer.allocUnsafe(16).fill(1);
    const view = new globalThis[name](pooled.buffer, pooled.byteOffset, 2);
    expect(copy(view).buffer.byteLength).toBe(view.byteLength);
    for (let i = 0; i < 100; i++) Buffer.allocUnsafe(2000);
    expect(copy(view)).toEqual(view);
    expect(copy(view).buffer.byteLength).toBe(view.byteLength);
  });
});

test.each([[], [{}]])(
  "in a clone, views of the user's own store still share it, even at the pool's size",
  (...options) => {
    const store = new ArrayBuffer(Buffer.poolSize);
    const [a, b] = clone([new Uint8Array(store, 1, 2), new Float64Array(store, 8, 1)], ...options);
    expect(a.buffer).toBe(b.buffer);
    expect(a.buffer.byteLength).toBe(store.byteLength);
    expect(store.byteLength).toBe(Buffer.poolSize);
  },
);

test("a Buffer that Bun's scan misses stays one in rich mode and clone, but not in the core", () => {
  const value = () => [
    Object.defineProperty({}, "data", { get: () => Buffer.of(1), enumerable: true }),
    Object.assign(new Set(), { data: Buffer.of(2) }),
  ];
  const typesIn = (list) => list.map(({ data }) => data.constructor.name);
  for (const copy of [rich.deserialize(rich.serialize(value())), clone(value()), clone(value(), {})])
    expect(typesIn(copy)).toEqual(["Buffer", "Buffer"]);
  expect(typesIn(deserialize(serialize(value())))).toEqual(["Uint8Array", "Uint8Array"]);
});

describe.each([3, 5000])('binary: "view" at %i bytes', (size) => {
  const VIEW = { binary: "view" };

  test("gives views of the input, which are written again without it", () => {
    const value = [Buffer.alloc(size, 1), new Uint8Array(size).fill(2), new Uint16Array(size), "other data"];
    const input = Buffer.concat([Buffer.alloc(1), serialize(value)]).subarray(1);
    const result = deserialize(input, VIEW);
    expect(result).toStrictEqual(value);
    expect(result[0].buffer).toBe(input.buffer);
    expect(result[1].buffer).toBe(input.buffer);
    expect(deserialize(serialize(result[1])).buffer.byteLength).toBe(size);
    expect(clone(result[1]).buffer.byteLength).toBe(size);
  });

  test("copies instead where the payload shares a store, or the input may change size", () => {
    const bytes = new Uint8Array(size);
    const [view, store] = deserialize(serialize([bytes, bytes.buffer]), VIEW);
    expect(view.buffer).toBe(store);
    expect(store.byteLength).toBe(size);
    const payload = serialize(bytes);
    const resizable = new Uint8Array(new ArrayBuffer(payload.length, { maxByteLength: 1e4 }));
    resizable.set(payload);
    expect(deserialize(resizable, VIEW).buffer.byteLength).toBe(size);
  });
});
