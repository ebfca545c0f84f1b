import { describe, expect, test } from "vitest";
import { DecodeError, deserialize, serialize } from "../../src/index.ts";
import { dump, golden, goldenNames, thrown } from "../support/bytes.mjs";
import { cases, causeCases, lossesOf, MISREAD_BY_OLD_BUN } from "../support/cases.mjs";
import { snapshot } from "../support/snapshot.mjs";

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

  describe.each(Object.keys(table))("%s", (name) => {
    const bytes = golden(`v${version}/${name}`);

    test("is written", () => {
      const write = () => serialize(table[name](), { maxVersion: version });
      if (version === 13 && name === MISREAD_BY_OLD_BUN) expect(thrown(write).code).toBe("UNSAFE_FOR_VERSION");
      else expect(dump(write())).toBe(dump(bytes));
    });

    test("is read", () => {
      const losses = lossesOf(name, version);
      const expected = snapshot(table[name](), losses);
      expect(snapshot(deserialize(bytes))).toBe(expected);
    });

    test("is TRUNCATED wherever it is cut", () => {
      const step = Math.ceil(bytes.length / (bytes.length > 5000 ? 5 : 200));
      for (let length = 0; length < bytes.length; length += step) {
        const error = thrown(() => deserialize(bytes.subarray(0, length)));
        expect([error instanceof DecodeError, error.code, error.offset <= length]).toEqual([true, "TRUNCATED", true]);
      }
    });
  });
});

test("the default is version 14 without a cause and 15 with one", () => {
  expect(Object.keys(cases).length).toBeGreaterThan(100);
  expect(dump(serialize(cases["error-shared"]()))).toBe(dump(golden("v14/error-shared")));
  expect(dump(serialize(cases["error-shared"](), { maxVersion: 16 }))).toBe(dump(golden("v14/error-shared")));
  expect(dump(serialize(causeCases["cause-chain"]()))).toBe(dump(golden("v15/cause-chain")));
});
