import { expect, test } from "vitest";
import { finish } from "../../../src/bytes/memory.ts";
import { decode } from "../../../src/formats/v8/decode/payload.ts";
import { encode } from "../../../src/formats/v8/encode/walker.ts";
import { golden, goldenV8, toHex } from "../../support/bytes.mjs";
import { NODES, RUNTIMES, report } from "../../support/programs.mjs";
import { snapshot } from "../../support/snapshot.mjs";
import { NATIVE, v8Cases } from "../../support/v8-cases.mjs";

/** The format has no place for a collection's properties. */
const WITHOUT_PROPERTIES = {
  "map-properties": () => new Map().set(1, 2),
  "set-properties": () => new Set([1]),
  "buffer-unlisted-map-property": () => new Map(),
};
const files = goldenV8().filter(({ name }) => name in v8Cases);

test("what each runtime wrote is read", () => {
  expect(new Set(files.map(({ runtime }) => runtime)).size).toBeGreaterThanOrEqual(4);
  for (const { runtime, views, name, bytes } of files) {
    const { losses } = NATIVE[views];
    const expected = snapshot((WITHOUT_PROPERTIES[name] ?? v8Cases[name])(), losses);
    expect.soft(snapshot(decode(bytes, {}), losses), `${runtime} ${views} ${name}`).toBe(expected);
  }
});

test("we write the bytes of Node 22", () => {
  for (const { views, name, bytes } of files.filter(({ runtime }) => runtime.startsWith("node-22"))) {
    const payload = encode(v8Cases[name](), { views, backingStores: "whole" });
    expect.soft(toHex(finish(payload)), `${views} ${name}`).toBe(toHex(bytes));
  }
});

test("what Chromium stored in IndexedDB is read", () => {
  const value = decode(golden("chromium/indexeddb"), {});
  expect(value).toMatchObject({ first: "€", list: [1n, new Date(5)], bytes: Uint16Array.of(1, 2), last: "THE END" });
  expect([value.self === value, String(value.error), value.error.cause]).toEqual([true, "TypeError: m", 7]);
});

test.each([...NODES, ...RUNTIMES.filter(({ name }) => name.startsWith("deno"))])(
  "cases and random graphs cross to and from the V8 of $name",
  async ({ path }) => {
    const { wrong, compared } = await report(path, "v8-native");
    expect(wrong).toEqual([]);
    expect(compared).toBeGreaterThan(1300);
  },
);
