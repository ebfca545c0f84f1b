import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fingerprint } from "../../src/fingerprint.ts";
import { anyValue, TYPES as types } from "../support/any-value.mjs";
import { fromHex, goldenFingerprints } from "../support/bytes.mjs";
import { CASES, TYPES, wrongFingerprints } from "../support/fingerprint-cases.mjs";
import { plainFingerprint } from "../support/plain-fingerprint.mjs";

test("the form of a small value, worked out from the manual", () => {
  const form = fromHex("4f 02000000 7301000000 61 7301000000 62  6e 000000000000f03f  41 01000000 6c 00000000");
  expect(fingerprint({ b: [null], a: 1 })).toBe(createHash("sha256").update(form).digest("hex"));
});

test("both implementations give the golden values", () => {
  const golden = goldenFingerprints();
  expect(Object.keys(golden.values)).toEqual(Object.keys(CASES));
  expect(wrongFingerprints(fingerprint, golden)).toEqual([]);
  expect(wrongFingerprints((value) => plainFingerprint(value, TYPES), golden)).toEqual([]);
});

test("they agree on values of every kind", () => {
  const agree = (make) => fingerprint(make(), { types }) === plainFingerprint(make(), types);
  fc.assert(fc.property(anyValue({ carried: true }), agree), { seed: 1, numRuns: 1500 });
});

test("they agree on graphs, whatever is remembered on the way and in whichever order they were built", () => {
  const node = fc.record({ kind: fc.nat(3), isLarge: fc.boolean(), edges: fc.array(fc.nat(6), { maxLength: 3 }) });
  const build = (nodes, order) => {
    const objects = nodes.map(({ kind }) => [{}, [], new Map(), new Set()][kind]);
    nodes.forEach(({ kind, isLarge, edges }, at) => {
      const children = [...edges.map((edge) => objects[edge % nodes.length]), "x".repeat(isLarge ? 1000 : 0)];
      for (const [key, child] of order([...children.entries()])) {
        if (kind < 2) objects[at][kind === 0 ? `k${key}` : key] = child;
        else if (kind === 2) objects[at].set(key, child);
        else objects[at].add(child);
      }
    });
    return objects;
  };
  fc.assert(
    fc.property(fc.array(node, { minLength: 1, maxLength: 7 }), (nodes) => {
      const graph = build(nodes, (list) => list);
      const equals = [graph, build(nodes, (list) => list.reverse()), structuredClone(graph)];
      expect(equals.map((each) => fingerprint(each))).toEqual(Array(3).fill(plainFingerprint(graph)));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("they agree on cycles that close at every depth, and on repeats of a long string", () => {
  const chain = Array.from({ length: 40 }, () => []);
  chain.forEach((link, depth) => {
    link.push(chain[depth + 1] ?? [...chain], "€".repeat(20_000 + (depth % 2)));
  });
  expect(fingerprint(chain[0])).toBe(plainFingerprint(chain[0]));
});

test("they agree while the cache of keys fills up and starts again", () => {
  for (let i = 0; i < 2500; i++) {
    const rows = [
      { id: i, [`field${i}`]: 1 },
      { id: i, [`field${i - 1}`]: 1 },
    ];
    expect(fingerprint(rows)).toBe(plainFingerprint(rows));
  }
});
