import { expect, test } from "vitest";
import { RUNTIMES, report } from "../support/programs.mjs";

test.each(RUNTIMES)("the built package passes the golden set on $name", async ({ path }) => {
  const { count, ...problems } = await report(path, "golden");
  expect(problems).toEqual({ failed: [], missing: [], fingerprints: [] });
  expect(count).toBeGreaterThan(800);
});
