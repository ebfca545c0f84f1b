// The walkers against the last release, which must read what they write, and against deep equality.
import assert from "node:assert";
import fc from "fast-check";
import { expect, test } from "vitest";
import { importRelease } from "../../../scripts/releases.ts";
import { createCodec } from "../../../src/rich.ts";
import { anyValue, TYPES } from "../../support/any-value.mjs";
import { outcomeOf } from "../../support/assertions.mjs";
import { graphs } from "../../support/graphs.mjs";
import { snapshot } from "../../support/snapshot.mjs";

const ours = createCodec({ types: TYPES });
const theirs = (await importRelease("rich")).createCodec({ types: TYPES });
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

/** Gives each part a place in a container of each kind, some of them behind getters that count their calls. */
function graphOf(parts, fillerLength, calls) {
  const memory = Uint8Array.from(times(64, Number));
  const behindGetters = (holder) =>
    parts.reduce(
      (object, part, i) =>
        Object.defineProperty(object, `k${i}`, { enumerable: true, get: () => calls.push(i) && part }),
      holder,
    );
  const root = new Map([["filler", times(fillerLength, (i) => (i % 7 ? i : { i, text: `t${i}` }))]]);
  const instance = behindGetters(new TYPES.Fields());
  return root
    .set(instance, new TYPES.Cell.class([parts, memory]))
    .set("literal", behindGetters({ before: 1.5, root, after: "text" }))
    .set("bare", behindGetters(Object.create(null)))
    .set(new Set([...parts, instance]), [memory.subarray(8, 24), new Uint16Array(memory.buffer, 16, 8)]);
}

test("classes, views and getters in one graph come back equal, whichever release writes and reads", () => {
  const fillers = fc.oneof(fc.nat(3), fc.integer({ min: 8000, max: 13_000 }));
  const property = fc.property(fc.array(anyValue({ carried: true }), { maxLength: 4 }), fillers, (makers, length) => {
    const calls = [];
    const value = graphOf(
      makers.map((make) => make()),
      length,
      calls,
    );
    const bytes = ours.serialize(value, { exact: true });
    expect(calls).toHaveLength(3 * makers.length);
    const older = theirs.serialize(value, { exact: true });
    expect(bytes.length).toBeLessThanOrEqual(older.length);
    for (const copy of [ours.deserialize(bytes), theirs.deserialize(bytes), ours.deserialize(older)]) {
      const entries = [...copy];
      assert.deepStrictEqual(entries, [...value]);
      expect([copy.get("literal").root === copy, entries[4][0].has(entries[1][0])]).toEqual([true, true]);
      expect(new Set([entries[1][1].content[1], ...entries[4][1]].map(({ buffer }) => buffer)).size).toBe(1);
    }
  });
  fc.assert(property, { seed: 35, numRuns: 60 });
});

test("any value is refused where the last release refuses it, and for the same reason", () => {
  const options = fc.record(
    { maxDepth: fc.integer({ min: 1, max: 4 }), tree: fc.boolean(), exact: fc.boolean(), stacks: fc.constant(false) },
    { requiredKeys: ["stacks"] },
  );
  const property = fc.property(anyValue({ carried: false }), options, (make, chosen) => {
    const value = make();
    const [now, before] = [ours, theirs].map((codec) =>
      outcomeOf(() => snapshot(theirs.deserialize(codec.serialize(value, chosen)))),
    );
    expect([now.code, now.path]).toEqual([before.code, before.path]);
    if (!chosen.tree) expect(now.result).toEqual(before.result);
  });
  fc.assert(property, { seed: 36, numRuns: 1500 });
});

test("cut and deep payloads give the value or the error that they give the last release", () => {
  const property = fc.property(
    graphs({ causes: true }),
    fc.nat(),
    fc.integer({ min: 1, max: 9 }),
    (value, cut, maxDepth) => {
      const bytes = theirs.serialize(value);
      for (const input of [bytes, bytes.subarray(0, cut % bytes.length)]) {
        const [now, before] = [ours, theirs].map((codec) =>
          outcomeOf(() => snapshot(codec.deserialize(input, { maxDepth }))),
        );
        expect([now.result, now.code]).toEqual([before.result, before.code]);
      }
    },
  );
  fc.assert(property, { seed: 37, numRuns: 300 });
});
