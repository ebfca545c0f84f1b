import { expect, test } from "vitest";
import { BUNS, NODES, report } from "../support/programs.mjs";

const EXPECTED = {
  namelessBlob: "abc",
  clonedNamelessBlob: true,
  slicedBlob: "abc",
  fileBlob: "// Copies",
  rawJSON: "UNCLONEABLE",
  quota: ["QuotaExceededError", 1, 2],
  exactQuota: "UNCLONEABLE",
  wasmMemory: [65_536, 7 * 65_536, 7 * 65_536, 7 * 65_536],
};

test.each([...NODES, ...BUNS])("the platform's own values on $name are kept or refused", async ({ name, path }) => {
  const results = await report(path, "platform-values");
  const names = name.startsWith("node@26") ? Object.keys(EXPECTED) : Object.keys(results);
  expect(results).toEqual(Object.fromEntries(names.map((each) => [each, EXPECTED[each]])));
});
