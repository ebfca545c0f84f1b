import { randomUUID } from "node:crypto";
import { chmod, mkdir, open, readdir, readFile, rename, rm, rmdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { askBeacon, claimFile, type Release, removeBeacon, startBeacon } from "./beacon.ts";
import { LogError } from "./errors.ts";
import { ignoring } from "./file.ts";
import { type Holder, isProvablyGone, isProvablyRunning, sharesKernel, thisProcess } from "./holder.ts";

// A lock is a directory holding one file, uniquely named, that describes its holder. It is taken by renaming a
// prepared directory into place, which fails while a file is in there. It is cleared by deleting that one name, so
// a slow contender can never remove the lock of a quicker one. The holder's beacon is beside the directory, since
// everything in there counts as a holder. All three are open to those who may open the log, and to nobody else.

const OCCUPIED: readonly string[] = ["ENOTEMPTY", "EEXIST", ...(process.platform === "win32" ? ["EPERM"] : [])];
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
/** Each retry follows a release or a takeover by someone else. */
const MAX_ATTEMPTS = 20;

const beaconName = (holderName: string): string => `.clonewire-${holderName.slice(-12)}.sock`;

async function removeIfEmpty(lock: string): Promise<void> {
  await ignoring([...OCCUPIED, "ENOENT"], rmdir(lock));
}

async function removeHolder(folder: string, name: string): Promise<void> {
  await rm(join(folder, name), { force: true });
  await removeBeacon(dirname(folder), beaconName(name));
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
    `the log is held by ${who}. Close it there, or if that process is gone, pass takeOver: true or delete ${JSON.stringify(lock)}`,
  );
}

function explainedDenial(lock: string, error: NodeJS.ErrnoException): unknown {
  if (error.code !== "EACCES" && error.code !== "EPERM") return error;
  const advice = `if its process is gone, that user or root must delete ${JSON.stringify(lock)}`;
  return new LogError("LOCKED", `the log's lock belongs to another user, and this one may not clear it: ${advice}`, {
    cause: error,
  });
}

/** `undefined` if it can be proved neither way. */
async function isAlive(
  folder: string,
  name: string,
  holder: Holder | undefined,
  self: Holder,
): Promise<boolean | undefined> {
  if (holder === undefined) return undefined;
  const beacon =
    holder.hasBeacon && sharesKernel(holder, self) ? await askBeacon(dirname(folder), beaconName(name)) : undefined;
  if (beacon === "answers") return true;
  if (beacon === "dead" || isProvablyGone(holder, self)) return false;
  // Someone has deleted the socket, which says nothing about its owner.
  return (beacon === "missing" && isProvablyRunning(holder, self)) || undefined;
}

async function clearIfStale(lock: string, self: Holder, takeOver: boolean): Promise<void> {
  for (const name of (await ignoring(["ENOENT"], readdir(lock))) ?? []) {
    const text = await ignoring(["ENOENT"], readFile(join(lock, name), "utf8"));
    if (text === undefined) continue;
    const holder = parseHolder(text);
    if ((await isAlive(lock, name, holder, self)) ?? !takeOver) throw refusal(lock, holder);
    await removeHolder(lock, name);
  }
  // Windows does not rename onto a directory, even an empty one.
  await removeIfEmpty(lock);
}

/** Removes what contenders left who were killed while they prepared their lock. */
async function sweepDrafts(lock: string, self: Holder, spareDraft: string): Promise<void> {
  const prefix = `${basename(lock)}-`;
  for (const entry of await readdir(dirname(lock))) {
    const name = entry.slice(prefix.length);
    if (!entry.startsWith(prefix) || !UUID.test(name)) continue;
    const draft = join(dirname(lock), entry);
    const holder = parseHolder((await ignoring(["ENOENT"], readFile(join(draft, name), "utf8"))) ?? "");
    if (holder !== undefined && (await isAlive(draft, name, holder, self)) !== false) continue;
    // The draft is moved away first: its owner may only be slow, and must not get to rename an emptied directory into place.
    await ignoring(["ENOENT"], rename(draft, spareDraft));
    await removeHolder(spareDraft, name);
    await rm(spareDraft, { recursive: true, force: true });
  }
}

/** The file is synced, since a lock that is empty after a power cut could never be proved stale. */
async function writeHolder(path: string, self: Holder, mode: number): Promise<void> {
  const file = await open(path, "wx", mode);
  try {
    await file.chmod(mode).catch(() => {});
    await file.writeFile(JSON.stringify(self));
    await file.sync();
  } finally {
    await file.close();
  }
}

async function lockName(lock: string, mode: number, takeOver: boolean): Promise<Release> {
  const name = randomUUID();
  const draft = `${lock}-${name}`;
  // Whoever may read the log may also look into the directory.
  const folderMode = mode | ((mode & 0o444) >> 2) | 0o700;
  await mkdir(draft, folderMode);
  await chmod(draft, folderMode).catch(() => {});
  const stopBeacon = await startBeacon(dirname(lock), beaconName(name), mode).catch(() => undefined);
  const self: Holder = { ...thisProcess(), hasBeacon: stopBeacon !== undefined };
  const release: Release = async () => {
    await removeHolder(lock, name)
      .then(() => removeIfEmpty(lock))
      .finally(stopBeacon);
  };
  try {
    await writeHolder(join(draft, name), self, mode);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      await clearIfStale(lock, self, takeOver).catch((error: NodeJS.ErrnoException) =>
        Promise.reject(explainedDenial(lock, error)),
      );
      const taking = rename(draft, lock).then(() => true);
      if (!(await ignoring(OCCUPIED, taking))) continue;
      // Tidiness is no reason to fail.
      await sweepDrafts(lock, self, draft).catch(() => {});
      return release;
    }
    throw refusal(lock, undefined);
  } catch (error) {
    await stopBeacon?.();
    await rm(draft, { recursive: true, force: true });
    // The draft is gone if the winner has swept it away.
    throw (error as NodeJS.ErrnoException).code === "ENOENT" ? refusal(lock, undefined) : error;
  }
}

/** Whether the log at `realPath` may have a writer. This changes nothing. */
export async function mayBeHeld(realPath: string): Promise<boolean> {
  const lock = `${realPath}.lock`;
  try {
    for (const name of await readdir(lock))
      if ((await isAlive(lock, name, parseHolder(await readFile(join(lock, name), "utf8")), thisProcess())) !== false)
        return true;
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ENOENT";
  }
}

export interface Lock {
  /** Runs `replace`, which puts the file with this identity in the log's place. The lock covers that file from before it. */
  cover(identity: string, replace: () => Promise<void>): Promise<void>;
  release: Release;
}

async function claim(identity: string): Promise<Release> {
  const release = await claimFile(identity);
  if (release !== undefined) return release;
  throw new LogError(
    "LOCKED",
    "the log is open for writing under another name, after a rename or through a hard link. Close it there",
  );
}

/** Takes the lock of the log at `realPath`, under that name and any other. */
export async function acquireLock(realPath: string, identity: string, takeOver: boolean): Promise<Lock> {
  const releaseName = await lockName(`${realPath}.lock`, (await stat(realPath)).mode & 0o666, takeOver);
  let releaseFile = await claim(identity).catch((error: unknown) => releaseName().then(() => Promise.reject(error)));
  return {
    async cover(newIdentity: string, replace: () => Promise<void>): Promise<void> {
      let unwanted = await claim(newIdentity);
      try {
        await replace();
        [releaseFile, unwanted] = [unwanted, releaseFile];
      } finally {
        await unwanted();
      }
    },
    release: () => releaseFile().finally(releaseName),
  };
}
