// No test can cut the power, so these watch what is synced, and what the folder holds at that moment.
import { appendFileSync, existsSync, fstatSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { save } from "../../src/file.ts";
import { openLog } from "../../src/log.ts";
import { logWith, tempPaths } from "../support/files.mjs";

const newPath = tempPaths();

/** At each sync, notes the inode of what is synced and what `look` returns. */
async function watchSyncs(look) {
  const handle = await open(import.meta.filename);
  await handle.close();
  const prototype = Object.getPrototypeOf(handle);
  const [{ sync }, syncs] = [prototype, []];
  const spy = vi.spyOn(prototype, "sync").mockImplementation(function () {
    syncs.push([fstatSync(this.fd).ino, look()]);
    return sync.call(this);
  });
  onTestFinished(() => spy.mockRestore());
  return syncs;
}

test.skipIf(process.platform === "win32")(
  "save syncs the file before it has its name, and the folder after",
  async () => {
    const path = newPath();
    const syncs = await watchSyncs(() => existsSync(path));
    await save(path, 1);
    expect(syncs).toEqual([
      [statSync(path).ino, false],
      [statSync(dirname(path)).ino, true],
    ]);
  },
);

test("the copy of a torn tail is synced before the tail is cut", async () => {
  const { path } = await logWith(newPath(), [1]);
  appendFileSync(path, "torn");
  const { size } = statSync(path);
  const syncs = await watchSyncs(() => statSync(path).size);
  const log = await openLog(path);
  await log.close();
  expect(syncs).toContainEqual([statSync(log.tornTail.savedTo).ino, size]);
});
