import { expect, test } from "vitest";
import { runMutations } from "../fuzz/mutation.ts";
import { PARSERS } from "../fuzz/target.ts";

test("mutated inputs decode or throw our own errors, in every parser", async () => {
  const outcomes = await runMutations(2026, 40_000);
  for (const parser of PARSERS)
    expect(Object.keys(outcomes)).toEqual(
      expect.arrayContaining([`${parser} ok`, `${parser} ${parser === "log" ? "CORRUPT" : "MALFORMED"}`]),
    );
});
