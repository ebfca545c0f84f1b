// What Windows and some file systems refuse, played on any system.
import * as fs from "node:fs/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { load, save } from "../src/file.ts";
import { readLog } from "../src/log.ts";
import { salvage } from "../src/storage/log/salvage.ts";
import { logWith, tempPaths } from "./support/files.mjs";
import { drain } from "./support/iterables.mjs";

vi.mock("node:fs/promises", { spy: true });
const newPath = tempPaths();
const failureOf = (code) => Object.assign(new Error(code), { code });

test("a rename is tried again while a reader has the file open", async () => {
  const { platform } = process;
  Object.defineProperty(process, "platform", { value: "win32" });
  onTestFinished(() => void Object.defineProperty(process, "platform", { value: platform }));
  fs.rename.mockRejectedValueOnce(failureOf("EPERM")).mockRejectedValueOnce(failureOf("EBUSY"));
  const path = newPath();
  await save(path, 1);
  expect([await load(path), fs.rename.mock.calls.length]).toEqual([1, 3]);
});

test("salvage works without hard links", async () => {
  fs.link.mockRejectedValueOnce(failureOf("EISDIR"));
  const copy = newPath();
  await salvage((await logWith(newPath(), [1])).path, copy, () => {});
  expect(await drain(readLog(copy))).toEqual([1]);
});
