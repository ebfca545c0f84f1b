import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { openLog } from "../../src/log.ts";
import { openToWrite } from "../../src/storage/log/file.ts";

/** Returns a function that gives new paths in a folder that goes when the file's tests end. */
export function tempPaths() {
  const folder = mkdtempSync(join(tmpdir(), "clonewire-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  let count = 0;
  return () => join(folder, `file-${count++}`);
}

/** Appends `values` to the log at `path`: the first alone, and the rest as one batch. */
export async function logWith(path, values, options) {
  const log = await openLog(path, options);
  const positions = await Promise.all(values.map((value) => log.appendRecord(value)));
  await log.close();
  return { path, positions };
}

/** A real file whose next operations can be made to go wrong. `calls` lists what was asked of it. */
export function faultyFile() {
  const plans = { write: [], sync: [], truncate: [], close: [] };
  const calls = [];
  async function openFile(path) {
    const file = await openToWrite(path);
    const wrap =
      (name) =>
      async (...args) => {
        calls.push(name);
        const plan = plans[name].shift();
        if (plan === "half") return file.write(args[0].subarray(0, args[0].length >> 1), args[1]);
        if (plan === undefined || name === "close") {
          const result = await file[name](...args);
          if (plan === undefined) return result;
        }
        throw Object.assign(new Error(`${plan}: injected`), { code: plan });
      };
    return { ...file, ...Object.fromEntries(Object.keys(plans).map((name) => [name, wrap(name)])) };
  }
  /** Each step is "half", for a short write, or an error code. */
  const plan = (steps) => {
    for (const [name, list] of Object.entries(steps)) plans[name].push(...list);
  };
  return { openFile, plan, calls };
}

export const failure = (promise) =>
  promise.then(
    () => Promise.reject(new Error("expected a rejection")),
    (error) => error,
  );

/** A log of version 1 as it is once a writer has opened and closed it: of version 2, and sealed. */
export const upgraded = (bytes) =>
  Buffer.concat([bytes.subarray(0, 8), Buffer.of(2), bytes.subarray(9), Buffer.from("\0\0\0\0CWSYNCED")]);
