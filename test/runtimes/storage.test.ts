import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { BUNS, ROOT } from "../support/programs.mjs";

// Bun's runner takes over imports of vitest, so the same files run there.
test.each(BUNS)("the log and journal tests pass on $name", ({ path }) => {
  const { status, stderr } = spawnSync(path, ["test", "--timeout", "60000", "./test/storage/"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  expect(stderr).toMatch(/ [1-9]\d+ pass\n 0 fail/);
  expect(status).toBe(0);
});
