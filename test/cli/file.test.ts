import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { load, save } from "../../src/file.ts";
import { deserialize } from "../../src/index.ts";
import { tempPaths } from "../support/files.mjs";
import { ROOT } from "../support/programs.mjs";

const newPath = tempPaths();
const run = (...args) => spawnSync(process.execPath, [`${ROOT}dist/bin.js`, ...args], { encoding: "utf8" });

test("a saved file is shown, converted both ways, and refused once it is cut", async () => {
  const [path, payload, again] = [newPath(), newPath(), newPath()];
  const value = new Map([[1n, "x".repeat(2e6)]]);
  await save(path, value, { compress: true });
  expect(run("convert", path, "--format", "bun", "-o", payload).status).toBe(0);
  expect(run("convert", payload, "--format", "file", "-o", again).status).toBe(0);
  expect([deserialize(readFileSync(payload)), await load(again)]).toEqual([value, value]);
  await save(path, new Set([1]));
  expect(run("show", path).stdout).toBe("Set(1) { 1 }\n");
  writeFileSync(path, readFileSync(path).subarray(0, -1));
  expect(run("show", path)).toMatchObject({ status: 1, stderr: expect.stringContaining("the file is cut short") });
});
