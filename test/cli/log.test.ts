import { spawn, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { logWith, tempPaths } from "../support/files.mjs";
import { ROOT } from "../support/programs.mjs";

const newPath = tempPaths();
const BIN = `${ROOT}dist/bin.js`;
const run = (...args) => spawnSync(process.execPath, [BIN, ...args], { encoding: "utf8" });

test.each([
  ["0", ""],
  ["2", "2\n3\n"],
  ["9", "1\n2\n3\n"],
])("show --tail %s, of a log and of a stream", async (count, stdout) => {
  const [lines, stream] = [`${newPath()}.jsonl`, newPath()];
  writeFileSync(lines, "1\n2\n3\n");
  run("convert", lines, "-o", stream);
  for (const path of [(await logWith(newPath(), [1, 2, 3])).path, stream])
    expect(run("show", path, "--tail", count)).toMatchObject({ status: 0, stdout, stderr: "" });
});

test("show --follow prints later records", async () => {
  const { path } = await logWith(newPath(), [1, 2]);
  const follower = spawn(process.execPath, [BIN, "show", path, "--follow", "--tail", "1", "--json"]);
  onTestFinished(() => void follower.kill());
  const lines = createInterface({ input: follower.stdout })[Symbol.asyncIterator]();
  expect((await lines.next()).value).toBe("2");
  await logWith(path, [{ later: true }]);
  expect((await lines.next()).value).toBe('{"later":true}');
});

test("salvage copies what a damaged log still holds", async () => {
  const { path, positions } = await logWith(newPath(), [0, 1, 2]);
  const { offset, next } = positions[1];
  writeFileSync(path, readFileSync(path).fill(7, next - 1, next));
  expect(run("show", path)).toMatchObject({ status: 1, stderr: expect.stringContaining("clonewire salvage") });
  expect(run("show", path, "--tail", "5")).toMatchObject({ status: 1, stdout: "0\n" });
  const copy = newPath();
  expect(run("salvage", path, copy)).toMatchObject({
    status: 4,
    stdout: "copied 2 records, with 1 gap\n",
    stderr: `clonewire: gap of ${next - offset} bytes at byte ${offset}, after 1 intact record\n`,
  });
  expect(run("show", copy).stdout).toBe("0\n2\n");
  expect(run("salvage", copy, newPath())).toMatchObject({ status: 0, stdout: "copied 2 records, with 0 gaps\n" });
  expect(run("salvage", path, copy)).toMatchObject({ status: 3, stderr: expect.stringContaining("exists already") });
  writeFileSync(copy, readFileSync(copy).fill(0x58, 1, 2));
  expect(run("show", copy)).toMatchObject({ status: 1, stderr: expect.stringContaining("clonewire salvage") });
});

test.each(["show --follow", "show log --tail x", "salvage log", "inspect log --follow"])(
  "%s is a usage error",
  (line) => {
    expect(run(...line.split(" ")).status).toBe(2);
  },
);
