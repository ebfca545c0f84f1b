import { randomUUID } from "node:crypto";
import { mkdir, open, readdir, readFile, rename, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { LogError } from "../errors.ts";
import { type Holder, isProvablyGone, thisProcess } from "./holder.ts";

// A lock is a directory holding one file, uniquely named, that describes its holder. It is taken by renaming a
// prepared directory into place, which fails while a file is in there. It is cleared by deleting that one name, so
// a slow contender can never remove the lock of a quicker one.

const OCCUPIED: readonly string[] = ["ENOTEMPTY", "EEXIST"];
/** Each retry follows a release or a takeover by someone else. */
const MAX_ATTEMPTS = 20;

/** Resolves to `undefined` if `action` fails with one of `codes`. */
async function unless<T>(codes: readonly string[], action: Promise<T>): Promise<T | undefined> {
  try {
    return await action;
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

async function clear(lock: string, name: string): Promise<void> {
  await rm(join(lock, name), { force: true });
  await unless([...OCCUPIED, "ENOENT"], rmdir(lock));
}

function parseHolder(text: string): Holder | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

function refusal(lock: string, holder: Holder | undefined): LogError {
  const who = holder === undefined ? "an unknown process" : `process ${holder.pid} on ${JSON.stringify(holder.host)}`;
  return new LogError(
    "LOCKED",
    `the log is held by ${who}. Close it there, or if that process is gone, delete ${JSON.stringify(lock)}`,
  );
}

async function clearIfStale(lock: string, self: Holder): Promise<void> {
  for (const name of (await unless(["ENOENT"], readdir(lock))) ?? []) {
    const text = await unless(["ENOENT"], readFile(join(lock, name), "utf8"));
    if (text === undefined) continue;
    const holder = parseHolder(text);
    if (holder === undefined || !isProvablyGone(holder, self)) throw refusal(lock, holder);
    await clear(lock, name);
  }
}

/** Synced, since a lock that is empty after a power cut could never be proved stale. */
async function describe(path: string, self: Holder): Promise<void> {
  const file = await open(path, "wx");
  try {
    await file.writeFile(JSON.stringify(self));
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Takes the lock of the log at `realPath`, and returns the function that releases it. */
export async function acquireLock(realPath: string): Promise<() => Promise<void>> {
  const lock = `${realPath}.lock`;
  const name = randomUUID();
  const draft = `${lock}-${name}`;
  const self = thisProcess();
  await mkdir(draft);
  try {
    await describe(join(draft, name), self);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      await clearIfStale(lock, self);
      if (
        await unless(
          OCCUPIED,
          rename(draft, lock).then(() => true),
        )
      )
        return () => clear(lock, name);
    }
    throw refusal(lock, undefined);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
