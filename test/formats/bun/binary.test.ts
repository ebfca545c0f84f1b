import { describe, expect, test } from "vitest";
import { COPIED_MAX_BYTES } from "../../../src/bytes/reader.ts";
import { BULK_BYTES, MAPPED_MIN_BYTES, PIECE_BYTES } from "../../../src/bytes/writer.ts";
import { deserialize, deserializeFrom, serialize, serializeInto } from "../../../src/index.ts";
import * as rich from "../../../src/rich.ts";
import { expectSameBytes } from "../../support/assertions.mjs";
import { dump, golden, thrown } from "../../support/bytes.mjs";

const copy = (value, options) => deserialize(serialize(value, options));
const SIZES = [1, 64, 65, COPIED_MAX_BYTES, BULK_BYTES - 1, BULK_BYTES, 3e6, PIECE_BYTES + MAPPED_MIN_BYTES - 1];

describe("backing stores", () => {
  test("Node's Buffer pool is never written", () => {
    const pooled = Buffer.from([1, 2]);
    expect(pooled.buffer.byteLength).toBeGreaterThan(2);
    expect(dump(serialize(pooled))).toBe(dump(golden("v14/buffer")));
  });

  test.each([
    ["trim-buffers", [2, 8]],
    ["trim", [2, 2]],
    [undefined, [2, 2]],
    ["whole", [8, 8]],
  ])("%s", (backingStores, sizes) => {
    const { buffer } = Uint8Array.of(0, 1, 2, 3, 4, 5, 6, 7);
    const views = [Buffer.from(buffer, 1, 2), new Uint16Array(buffer, 4, 1)];
    const result = copy([...views, ...views], { backingStores });
    expect(result).toEqual([...views, ...views]);
    expect(result.slice(0, 2).map((view) => view.buffer.byteLength)).toEqual(sizes);
    expect(result[2]).toBe(result[0]);
  });

  test("the bytes of a dropped property are never written", () => {
    expect(dump(serialize(Object.assign(new Date(1700000000000), { data: Buffer.from("secret") })))).toBe(
      dump(golden("v14/date")),
    );
  });

  test("finding out whether a view tracks its buffer leaves the buffer as it was", () => {
    const store = new ArrayBuffer(4, { maxByteLength: 4 });
    const views = [new Uint16Array(store).fill(0x0102), new Uint16Array(store, 0, 2)];
    const [tracking, fixed] = copy(views);
    expect([...new Uint8Array(store)]).toEqual([2, 1, 2, 1]);
    tracking.buffer.resize(2);
    expect(tracking.length).toBe(1);
    expect(fixed.length).toBe(0);
  });
});

describe.each(SIZES)("ownership at %i bytes", (size) => {
  test("the output is the caller's alone", () => {
    const first = serialize(Buffer.alloc(size, 1));
    serialize(Buffer.alloc(size, 2));
    expect(first.constructor).toEqual(Buffer);
    expect(first.byteOffset).toBe(0);
    expect(first.buffer.byteLength).toEqual(first.length);
    const moved = structuredClone(first, { transfer: [first.buffer] });
    expect(first.length).toBe(0);
    expectSameBytes(deserialize(moved), Buffer.alloc(size, 1));
  });

  test("the value does not alias the input", () => {
    const bytes = Buffer.from(serialize(Buffer.alloc(size, 1)));
    const value = deserialize(bytes);
    bytes.fill(0);
    deserialize(serialize(Buffer.alloc(size, 2)));
    expectSameBytes(value, Buffer.alloc(size, 1));
    expect(value.buffer.byteLength).toEqual(size);
  });

  const withGetter = (target, key, get) => Object.defineProperty(target, key, { get, enumerable: true });
  test.each([
    ["a getter", (spoil) => [withGetter({}, "a", spoil)]],
    ["a getter of the stack", (spoil) => [withGetter(new Error("m"), "stack", spoil)]],
    ["a message's toString", (spoil) => [Object.assign(new Error(), { message: { toString: () => spoil() ?? "" } })]],
    ["a Proxy's trap", (spoil) => [new Proxy({}, { ownKeys: () => spoil() ?? [] })]],
    ["onOmittedCause", (spoil) => [new Error("m", { cause: 1 }), { maxVersion: 14, onOmittedCause: spoil }]],
  ])("data is captured when it is met, whatever %s does later", (_, make) => {
    for (const spoil of [(data) => data.fill(2), (data) => structuredClone(data, { transfer: [data.buffer] })]) {
      const data = Buffer.alloc(size, 1);
      const [later, options] = make(() => void (data.length && spoil(data)));
      expectSameBytes(copy([data, later], options)[0], Buffer.alloc(size, 1));
    }
  });

  test("and whatever its own container goes on to run", () => {
    const data = Buffer.alloc(size);
    const spoil = () => void data.fill(2);
    const trap = (target, key) => (key === "after" ? spoil() : target[key]);
    const error = Object.assign(new Error("m"), { detail: withGetter({}, "a", spoil) });
    for (const value of [
      withGetter({ data }, "after", spoil),
      new Proxy({ data, after: 1 }, { get: trap }),
      { data, error },
      Object.assign([data], { [Symbol.for("after")]: withGetter({}, "a", spoil) }),
    ]) {
      data.fill(1);
      expectSameBytes(Object.values(rich.deserialize(rich.serialize(value)))[0], Buffer.alloc(size, 1));
    }
  });

  test("serializeInto may overwrite the data it writes", () => {
    const target = new Uint8Array(size + 100).fill(7);
    const end = serializeInto(Buffer.from(target.buffer, 0, size), target, 3);
    expectSameBytes(deserialize(target.subarray(3, end)), Buffer.alloc(size, 7));
  });
});

test("data is captured when it is met, whatever a Proxy does in the later search for Buffers", () => {
  const data = Buffer.alloc(1e5, 1);
  let isPast = false;
  const proxy = new Proxy(
    {},
    {
      ownKeys() {
        if (isPast) data.fill(2);
        return [];
      },
    },
  );
  const shared = {
    get a() {
      isPast = true;
      return 1;
    },
  };
  expectSameBytes(copy([Buffer.of(1), proxy, shared, shared, data])[4], Buffer.alloc(1e5, 1));
});

test("serializeInto writes only its range, and nothing if that is too small", () => {
  const target = new Uint8Array(8).fill(9);
  expect(thrown(() => serializeInto(1, target, 4))).toMatchObject({ name: "RangeError", byteLength: 5 });
  expect(serializeInto(1, target, 2)).toBe(7);
  expect([...target]).toEqual([9, 9, 14, 0, 0, 0, 7, 9]);
  expect(() => serializeInto(1, target, -1)).toThrow("offset must be");
  expect(() => serializeInto(1, target.buffer)).toThrow("target must be");
});

test.each([10, 1e4])("any view or buffer is an input (%i)", (length) => {
  const text = "€".repeat(length);
  const bytes = serialize(text);
  const shared = new Uint8Array(new SharedArrayBuffer(bytes.length + 1));
  shared.set(bytes, 1);
  for (const input of [
    bytes.buffer,
    new DataView(shared.buffer, 1),
    new Int8Array(bytes.buffer),
    shared.slice(1).buffer,
  ]) {
    expect(deserialize(input)).toBe(text);
  }
  expect(() => deserialize("0e00000007")).toThrow(TypeError);
});

test("a detached buffer has no bytes as an input", () => {
  const store = new ArrayBuffer(8);
  const inputs = [store, new Int8Array(store), new Uint8Array(store, 1), Buffer.from(store), new DataView(store)];
  structuredClone(store, { transfer: [store] });
  for (const input of inputs)
    for (const read of [deserialize, deserializeFrom])
      expect(thrown(() => read(input))).toMatchObject({ code: "TRUNCATED", offset: 0 });
});
