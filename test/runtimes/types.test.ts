import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { ROOT } from "../support/programs.mjs";

test("Serializable and Received take and refuse what their entry points do", () => {
  const flags =
    "--strict --noEmit --skipLibCheck --allowImportingTsExtensions --target es2024 --module preserve --lib esnext,dom,dom.iterable,dom.asynciterable --types node";
  const { stdout, status } = spawnSync(`${ROOT}node_modules/.bin/tsc`, [...flags.split(" "), "test/types.check.ts"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  expect([stdout, status]).toEqual(["", 0]);
});
