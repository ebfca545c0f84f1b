import { expect, test } from "vitest";
import { runAmplifications } from "../fuzz/amplification.ts";
import { runMutations } from "../fuzz/mutation.ts";
import { PARSERS } from "../fuzz/target.ts";

test("mutated inputs decode or throw our own errors, in every parser", async () => {
  const outcomes = await runMutations(2026, 40_000);
  for (const parser of PARSERS)
    expect(Object.keys(outcomes)).toEqual(
      expect.arrayContaining([`${parser} ok`, `${parser} ${parser === "log" ? "CORRUPT" : "MALFORMED"}`]),
    );
});

test("tokens that use earlier data again and again stay within the reader's budget", () => {
  expect(Object.keys(runAmplifications(2026, 200))).toEqual(expect.arrayContaining(["ok", "LIMIT", "MALFORMED"]));
});
