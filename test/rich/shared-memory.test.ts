// Views that share memory, crossed with classes, fields and limits.

import assert from "node:assert";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { clone } from "../../src/index.ts";
import * as rich from "../../src/rich.ts";
import { outcomeOf } from "../support/assertions.mjs";
import { thrown } from "../support/bytes.mjs";

const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const copyOf = (value, options) => rich.deserialize(rich.serialize(value, options));

class Sealed {
  #content;
  constructor(content) {
    this.#content = content;
  }
  get content() {
    return this.#content;
  }
}

class Open {
  constructor(content) {
    this.content = content;
  }
}

class Listed {
  constructor(content) {
    this.list = [content];
  }
  get content() {
    return this.list[0];
  }
}

const entryOf = (Type) => ({ class: Type, encode: ({ content }) => content, decode: (content) => new Type(content) });
const codec = rich.createCodec({ types: { Sealed: entryOf(Sealed), Open: entryOf(Open), Listed: entryOf(Listed) } });

describe("a view in the data of a class", () => {
  test.each([Sealed, Open, Listed])("keeps its identity and memory in a %o, or is refused when written", (Type) => {
    const view = fc.tuple(fc.nat(8), fc.integer({ min: 1, max: 8 }), fc.constantFrom(Uint8Array, Uint16Array));
    let refusedCount = 0;
    const property = fc.property(
      fc.array(view, { minLength: 1, maxLength: 4 }),
      fc.nat(4),
      fc.nat(3),
      (list, at, which) => {
        const memory = Uint8Array.from(times(40, Number)).buffer;
        const views = list.map(([start, length, View]) => new View(memory, start * View.BYTES_PER_ELEMENT, length));
        const [place, held] = [at % (views.length + 1), which % views.length];
        const value = views.toSpliced(place, 0, new Type(views[held]));
        const { result: bytes, code, path } = outcomeOf(() => codec.serialize(value));
        if (bytes === undefined) {
          refusedCount++;
          return void expect([code, path]).toEqual(["UNCLONEABLE", `value[${place}]`]);
        }
        const copy = codec.deserialize(bytes);
        const [holder] = copy.splice(place, 1);
        expect(holder.content).toBe(copy[held]);
        views[held].fill(255);
        holder.content.fill(255);
        assert.deepStrictEqual(copy, views);
      },
    );
    fc.assert(property, { seed: 2, numRuns: 400 });
    expect(refusedCount > 0).toBe(Type === Sealed);
  });

  const all = Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8);
  const [part, empty] = [all.subarray(0, 4), all.subarray(2, 2)];

  test.each([
    ["after the largest", () => [all, new Sealed(part)], ([, box]) => box.content],
    ["after its ArrayBuffer", () => [all.subarray(1, 3), all.buffer, new Sealed(part)], ([, , box]) => box.content],
    ["deep in sight", () => [new Open({ layers: [{ part }] })], ([box]) => box.content.layers[0].part],
    ["in an earlier object", (owner = { part }) => [owner, new Sealed(owner)], ([, box]) => box.content.part],
  ])("is taken %s, also by a reader that would rather not copy", (_, make, find) => {
    const bytes = codec.serialize([make(), part, all]);
    for (const binary of ["copy", "view"]) {
      const [value, partCopy, allCopy] = codec.deserialize(bytes, { binary });
      expect([find(value) === partCopy, partCopy.buffer === allCopy.buffer]).toEqual([true, true]);
    }
  });

  test.each([part, empty])("is refused with what to do if it is hidden or frozen (%#)", (view) => {
    for (const holder of [new Sealed(view), Object.freeze(new Open(view))])
      expect(() => codec.serialize([1, holder, all])).toThrow(/put their ArrayBuffer first.* at value\[1]$/);
  });
});

test.each([
  ["a typed array", () => new Uint8Array(300)],
  ["a boxed string", () => Object("text")],
  ["an ArrayBuffer", () => new ArrayBuffer(1)],
])("a view that is a field of %s keeps its identity and memory", (_, make) => {
  const all = Uint8Array.of(1, 2, 3, 4, 5);
  const view = all.subarray(0, 4);
  const [holder, viewCopy, allCopy] = copyOf([Object.assign(make(), { view, [Symbol.for("v")]: view }), view, all]);
  expect([holder.view === viewCopy, holder[Symbol.for("v")] === viewCopy]).toEqual([true, true]);
  expect(viewCopy.buffer).toBe(allCopy.buffer);
});

describe("an ArrayBuffer that is written whole for its view", () => {
  const whole = { backingStores: "whole" };
  const viewOn = (fields) => new Uint8Array(Object.assign(new ArrayBuffer(8), fields), 0, 4);

  test("keeps its fields, as does the view", () => {
    const view = Object.assign(viewOn({ start: 1, more: [2] }), { own: 3 });
    for (const copy of [copyOf([view, view.buffer], whole), clone([view, view.buffer], { codec: rich })]) {
      assert.deepStrictEqual(copy, [view, view.buffer]);
      expect(copy[0].buffer).toBe(copy[1]);
    }
  });

  test("is refused with the path if a field cannot be kept", () => {
    expect(thrown(() => rich.serialize({ view: viewOn({ run() {} }) }, whole)).path).toBe("value.view.buffer.run");
    const view = viewOn({});
    view.buffer.view = view;
    expect(() => rich.serialize(view, whole)).toThrow("put the ArrayBuffer first");
    expect(copyOf(view.buffer, whole).view.buffer.view).toHaveLength(4);
  });

  test("gets through inside an Error, without standing for the ArrayBuffer outside it", () => {
    const view = viewOn({ start: 1 });
    const [error, store] = copyOf([Object.assign(new Error("m"), { view }), view.buffer], whole);
    expect([error.view.length, store.start]).toEqual([4, 1]);
  });
});

test("an ArrayBuffer that is resized after its view was written is refused, but only in that payload", () => {
  const store = new ArrayBuffer(8, { maxByteLength: 8 });
  const view = new Uint8Array(store);
  const shrinking = Object.defineProperty({}, "a", { enumerable: true, get: () => store.resize(4) });
  expect(thrown(() => rich.serialize([view, shrinking, store]))).toMatchObject({
    code: "UNCLONEABLE",
    path: "value[2]",
  });
  expect(copyOf([view, store])[1].byteLength).toBe(4);
});

test("views that overlap share memory after deserializeAsync that would rather not copy", async () => {
  const all = Uint8Array.of(1, 2, 3);
  const [part, whole] = await rich.deserializeAsync(rich.serialize([all.subarray(1), all]), { binary: "view" });
  expect([whole, part.buffer === whole.buffer]).toEqual([all, true]);
});

test("the room for a resizable ArrayBuffer is counted once, however many views track it", () => {
  const store = new ArrayBuffer(80, { maxByteLength: 2 ** 30 });
  for (const offsetOf of [() => 0, (i) => i, (i) => 70 - i]) {
    const copy = copyOf(times(70, (i) => new Uint8Array(store, offsetOf(i))));
    const lengths = copy.map(({ length }) => length);
    copy[0].buffer.resize(copy[0].buffer.byteLength + 1);
    expect(copy.map(({ length }) => length - 1)).toEqual(lengths);
  }
});

test.each([
  ["without options", (value) => clone(value)],
  ["through bytes", (value) => clone(value, {})],
  ["in rich mode", (value) => clone(value, { codec: rich })],
])("Buffers that overlap share memory in a clone %s, which has none of the pool's other bytes", (_, copy) => {
  const property = fc.property(
    fc.array(fc.tuple(fc.nat(12), fc.nat(6)), { maxLength: 5 }),
    fc.boolean(),
    (list, hasStore) => {
      const all = hasStore ? Buffer.alloc(20, "abcdefg") : Buffer.from("abcdefgabcdefgabcdef");
      const views = list.map(([start, length]) => all.subarray(start, start + length));
      const { inMap, store } = copy({ inMap: new Map(views.entries()), store: hasStore && all.buffer });
      for (const [i, view] of views.entries()) {
        view.fill(i);
        inMap.get(i).fill(i);
        expect(inMap.get(i).buffer.byteLength).toBeLessThanOrEqual(20);
      }
      assert.deepStrictEqual([[...inMap.values()], store], [views, hasStore && all.buffer]);
    },
  );
  fc.assert(property, { seed: 13, numRuns: 200 });
});

test.each([
  ["new Map([[1, view]])", (map) => map.get(1)],
  ["new Set([view])", (set) => [...set][0]],
  ["new Error('', { cause: view })", (error) => error.cause],
])("a view that a decode puts in %s of another realm still shares its memory", (source, viewIn) => {
  class Holder {
    constructor(view) {
      this.held = runInNewContext(source, { view });
    }
  }
  const types = { Holder: { class: Holder, encode: ({ held }) => viewIn(held), decode: (view) => new Holder(view) } };
  const store = new ArrayBuffer(64);
  const value = [new Holder(new Uint8Array(store, 8, 8)), new Uint8Array(store, 0, 32)];
  const [{ held }, later] = rich.deserialize(rich.serialize(value, { types }), { types });
  expect(viewIn(held).buffer).toBe(later.buffer);
});
