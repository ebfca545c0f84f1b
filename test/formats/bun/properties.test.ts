import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decode } from "../../../src/formats/bun/decode/payload.ts";
import { deserialize, serialize } from "../../../src/index.ts";
import { fromHex, toHex } from "../../support/bytes.mjs";
import { graphs, sampleGraphs } from "../../support/graphs.mjs";
import { BUN, child } from "../../support/programs.mjs";
import { snapshot } from "../../support/snapshot.mjs";

const holds = (causes, check) => fc.assert(fc.property(graphs({ causes }), check), { seed: 15, numRuns: 500 });
const versionOf = (bytes) => bytes[bytes[0] === 0xff ? 5 : 0];

test.each([15, 16])("a round trip keeps values and identity at maxVersion %i", (maxVersion) => {
  holds(true, (value) => {
    expect(snapshot(deserialize(serialize(value, { maxVersion })))).toBe(snapshot(value));
  });
});

test("the version is 15 exactly when a cause is encoded", () => {
  const seen = new Set();
  holds(true, (value) => {
    const expected = /^ *cause: /m.test(snapshot(value)) ? 15 : 14;
    seen.add(expected);
    expect(versionOf(serialize(value))).toBe(expected);
  });
  expect(seen.size).toBe(2);
});

test("maxVersion 14 omits causes and nothing else", () => {
  holds(true, (value) => {
    expect(snapshot(deserialize(serialize(value, { maxVersion: 14 })))).toBe(snapshot(value, { causes: false }));
  });
});

/** Node 20's own cannot read back a cause that leads to its Error, so such values are passed over. */
function nativeCopy(value) {
  try {
    return structuredClone(value);
  } catch {
    return fc.pre(false);
  }
}

test.each([false, true])("the result agrees with structuredClone (causes: %s)", (causes) => {
  holds(causes, (value) => {
    expect(snapshot(deserialize(serialize(value, { envelope: false })))).toBe(snapshot(nativeCopy(value)));
  });
});

test("a run of numbers is read as it is one by one", () => {
  const element = fc.oneof(fc.double(), fc.integer(), fc.nat(1), { arbitrary: fc.constant("a"), weight: 1 });
  const property = fc.property(fc.oneof(fc.array(element), fc.sparseArray(element)), (array) => {
    const bytes = serialize([array, array.length]);
    expect(deserialize(bytes)).toStrictEqual(decode(bytes, {}, undefined, false));
    expect(deserialize(bytes)[0]).toStrictEqual(array);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test("Bun reads our bytes, and we read Bun's", () => {
  const values = sampleGraphs();
  const input = JSON.stringify(values.map((value) => toHex(serialize(value))));
  const { read, written } = JSON.parse(execFileSync(BUN, [child("bun-codec")], { input, maxBuffer: 1e8 }));
  expect(read).toEqual(values.map((value) => snapshot(value)));
  expect(written).toHaveLength(values.length);
  written.forEach(([hex, expected], i) => {
    const value = deserialize(fromHex(hex));
    expect(snapshot(value)).toBe(expected);
    expect(toHex(serialize(value))).toBe(toHex(serialize(values[i])));
  });
});
