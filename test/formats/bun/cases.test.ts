import { describe, expect, test } from "vitest";
import { DataCloneError } from "../../../src/core/errors.ts";
import { DecodeError, serialize } from "../../../src/index.ts";
import { expectSameBytes } from "../../support/assertions.mjs";
import { dump, golden, goldenNames, thrown } from "../../support/bytes.mjs";
import { cases, causeCases, lossesOf, MISREAD_BY_OLD_BUN, optionsFor } from "../../support/cases.mjs";
import { snapshot } from "../../support/snapshot.mjs";
import { COPIERS, READERS, WALKERS } from "../../support/ways.mjs";

/** The cases that fill a pool with 65,535 entries take longer than all the others, so they are left to the slow run. */
const isDue = (name) => process.env.ALL_RUNTIMES !== undefined || !/pool-6553/.test(name);

describe.each([
  [13, cases],
  [14, cases],
  [15, causeCases],
  [16, causeCases],
])("version %i", (version, table) => {
  test("every file has a case", () => {
    const orphans = goldenNames(`v${version}`).filter((name) => !(name in table));
    expect(orphans).toEqual(version > 14 || "Float16Array" in globalThis ? [] : ["view-float16array"]);
  });

  describe.each(Object.keys(table).filter(isDue))("%s", (name) => {
    const bytes = golden(`v${version}/${name}`);

    test("is written", () => {
      for (const way of WALKERS) {
        const write = () => way.serialize(table[name](), { maxVersion: version, ...optionsFor(name) });
        if (version === 13 && name === MISREAD_BY_OLD_BUN) expect(thrown(write).code).toBe("UNSAFE_FOR_VERSION");
        else expectSameBytes(write(), bytes);
      }
    });

    test("is read", () => {
      const expected = snapshot(table[name](), lossesOf(name, version));
      for (const { name: way, deserialize, aliases } of READERS) {
        const value = deserialize(bytes);
        // A view of the input has the input for its store, which writing it again leaves behind.
        expect(snapshot(aliases ? WALKERS[0].deserialize(serialize(value, optionsFor(name))) : value), way).toBe(
          expected,
        );
      }
    });

    test("is TRUNCATED wherever it is cut", () => {
      const step = Math.ceil(bytes.length / (bytes.length > 5000 ? 5 : 200));
      for (let length = 0; length < bytes.length; length += step) {
        const [error, general] = WALKERS.map(({ deserialize }) => thrown(() => deserialize(bytes.subarray(0, length))));
        expect(error).toBeInstanceOf(DecodeError);
        expect(error.code).toBe("TRUNCATED");
        expect(error.offset).toBeLessThanOrEqual(length);
        expect(error.message).toBe(general.message);
      }
    });
  });
});

// Stored bytes copy shared memory and may miss a Buffer; other ways of copying do not.
const copied = Object.entries({ ...cases, ...causeCases }).filter(
  ([name]) => isDue(name) && !/unlisted|sharedarray|own-prop/.test(name),
);

test.each(copied)("%s is copied", (id, make) => {
  const expected = snapshot(make());
  for (const { name, copy } of COPIERS) {
    // Rich mode refuses what would lose its class or a key.
    if (name === "rich mode" && /class-instance|symbol-key/.test(id))
      expect(() => copy(make())).toThrow(DataCloneError);
    else expect(snapshot(copy(make(), optionsFor(id))), name).toBe(expected);
  }
});

test("the default is version 14 without a cause and 15 with one", () => {
  expect(Object.keys(cases).length).toBeGreaterThan(100);
  expect(dump(serialize(cases["error-shared"]()))).toBe(dump(golden("v14/error-shared")));
  expect(dump(serialize(cases["error-shared"](), { maxVersion: 16 }))).toBe(dump(golden("v14/error-shared")));
  expect(dump(serialize(causeCases["cause-chain"]()))).toBe(dump(golden("v15/cause-chain")));
});
