import { describe, expect, test } from "vitest";
import { BUNS, NODES, report } from "../support/programs.mjs";

// Reading a KeyObject needs `process.getBuiltinModule`, which came in Node 20.16.
describe.each([...NODES.filter(({ name }) => name !== "node@20.15.0"), BUNS[0]])("Blobs and keys on $name", (ours) => {
  test.each(BUNS)("cross to and from stock $name", async (bun) => {
    const level = bun.name.startsWith("bun@1.3") ? 0 : /^node@2[0-3]/.test(ours.name) ? 1 : 2;
    const { made, got } = await report(ours.path, "host-ours", bun.path, String(level));
    expect(made[0].length).toBeGreaterThan(24);
    expect(got).toEqual(made);
  });
});
