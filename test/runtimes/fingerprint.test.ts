import { expect, test } from "vitest";
import { NODES, report } from "../support/programs.mjs";

test("fingerprints are equal exactly when the newest Node's isDeepStrictEqual says so", async () => {
  const { equal, different } = await report(NODES.at(-1).path, "fingerprint-rule", "5000");
  expect(Math.min(equal, different)).toBeGreaterThan(5000);
});
