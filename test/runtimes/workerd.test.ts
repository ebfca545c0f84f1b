import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { tempPaths } from "../support/files.mjs";
import { ROOT, WORKERD } from "../support/programs.mjs";

const newPath = tempPaths();
const WORKER = `
  import * as core from "clonewire";
  import * as rich from "clonewire/rich";
  import { checkFeatures } from "./test/support/feature-checks.mjs";
  export default { test: async () => console.log("missing:", JSON.stringify(await checkFeatures(core, rich))) };`;
const CONFIG = `
  using Workerd = import "/workerd/workerd.capnp";
  const config :Workerd.Config = (services = [(name = "main", worker = (
    modules = [(name = "worker", esModule = embed "worker.js")], compatibilityDate = "2025-01-01"))]);`;

test("the features work in workerd", () => {
  const cwd = newPath();
  mkdirSync(cwd);
  buildSync({
    stdin: { contents: WORKER, resolveDir: ROOT },
    bundle: true,
    format: "esm",
    outfile: `${cwd}/worker.js`,
  });
  writeFileSync(`${cwd}/config.capnp`, CONFIG);
  const workerd = `${ROOT}.runtimes/${WORKERD}/node_modules/.bin/workerd`;
  const { stdout, stderr } = spawnSync(workerd, ["test", "config.capnp"], { cwd, encoding: "utf8" });
  expect(stdout + stderr).toContain("missing: []");
});
