import nodeV8 from "node:v8";
import { describe, expect, test } from "vitest";
import * as core from "../../src/index.ts";
import * as rich from "../../src/rich.ts";
import * as v8 from "../../src/v8.ts";
import { LARGE } from "../support/large.mjs";
import { checkViews, faultInViews, randomInts } from "../support/view-checks.mjs";
import { GENERAL } from "../support/ways.mjs";

const native = (value) => v8.serialize(value, { views: "native" });
const PAIRS = [
  { name: "the core", ...core },
  GENERAL,
  {
    name: "version 13",
    serialize: (value) => core.serialize(value, { maxVersion: 13 }),
    deserialize: core.deserialize,
  },
  { name: 'binary: "view"', serialize: core.serialize, deserialize: (b) => core.deserialize(b, { binary: "view" }) },
  { name: "native views", serialize: native, deserialize: v8.deserialize },
  { name: "native views, read by Node", serialize: native, deserialize: nodeV8.deserialize },
  { name: "rich mode", ...rich },
  { name: "rich mode's views", serialize: rich.serialize, deserialize: (b) => rich.deserialize(b, { binary: "view" }) },
];

describe.each(PAIRS)("$name", (pair) => {
  const copy = (value) => pair.deserialize(pair.serialize(value));

  test("writes only what views show, and those that overlap still share", () => {
    expect(checkViews(pair, 300)).toBeUndefined();
    expect(checkViews(pair, 4, 1024)).toBeUndefined();
  });

  test("joins views that wait outside the scratch buffer", () => {
    const bytes = Uint8Array.from({ length: 5e6 }, (_, i) => i % 97);
    const items = [bytes.subarray(2.6e6), bytes.subarray(9, 2.5e6), bytes.subarray(1e6, 4e6)];
    const copies = copy(items);
    expect(copies.map((each) => [each.byteOffset, each.buffer === copies[0].buffer])).toEqual([
      [2.6e6 - 9, true],
      [0, true],
      [1e6 - 9, true],
    ]);
    expect(Buffer.from(copies[0].buffer).equals(bytes.subarray(9))).toBe(true);
  });

  test("writes each byte of sliding windows once, in any order", LARGE, () => {
    const bytes = Uint8Array.from({ length: 12_000 }, (_, i) => i % 97);
    const random = randomInts(3);
    const windows = Array.from({ length: 2000 }, (_, i) => [random(1e6), bytes.subarray(1 + i, 9000 + i)]);
    for (const list of [windows, windows.toReversed(), windows.toSorted((a, b) => a[0] - b[0])]) {
      const items = list.map(([, view]) => view);
      expect(pair.serialize(items).length).toBeLessThan(11_000 + 2000 * 30);
      const some = (all) => all.filter((_, i) => i % 200 === 0);
      expect(faultInViews(some(items), some(copy(items)))).toBeUndefined();
    }
  });

  test("joins many separate views once their store turns up", () => {
    const bytes = Uint8Array.from({ length: 6000 }, (_, i) => i % 97);
    const items = [...Array.from({ length: 1500 }, (_, i) => ((i * 7) % 1500) * 4), -1].map((at) =>
      at < 0 ? bytes.buffer : bytes.subarray(at, at + 2),
    );
    const copies = copy(items);
    expect(copies.every((each, i) => i === 1500 || each.buffer === copies[1500])).toBe(true);
    expect(copies).toEqual(items);
  });

  test("keeps a view of the end of a resizable store tracking it", () => {
    const tail = copy(new Uint8Array(new ArrayBuffer(8, { maxByteLength: 16 }), 6));
    tail.buffer.resize(10);
    expect([tail.length, tail.buffer.maxByteLength]).toEqual([10, 10]);
  });
});

test("clone keeps the whole store, as structuredClone does", () => {
  const view = new Uint8Array(100).subarray(10, 12);
  for (const copy of [core.clone(view), core.clone(view, {}), core.clone(view, { codec: rich })])
    expect([copy.byteOffset, copy.buffer.byteLength]).toEqual([10, 100]);
});
