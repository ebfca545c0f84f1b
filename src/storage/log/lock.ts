// A lock is a directory with one uniquely named file in it, which describes the process that holds the lock. A writer prepares
// such a directory, its candidate, and renames it into place. That fails while the lock has a file in it. A stale lock is cleared
// by deleting that file by its name, so a slow contender can never remove the lock of a quicker one.
//
// The holder also listens on a socket, its beacon. The kernel stops that from answering however the holder ends, so it shows
// whether the holder is alive even in another container or thread. It lies beside the directory, since every entry in there
// counts as a holder. The directory, file and socket are open to those who may open the log, and to nobody else.

import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, mkdir, open, readdir, readFile, rename, rm, rmdir, stat } from "node:fs/promises";
import { connect, createServer, type Socket } from "node:net";
import { basename, dirname, join } from "node:path";
import { attempt, isObject } from "../../values/properties.ts";
import { LogError } from "./errors.ts";
import { ignoring } from "./file.ts";
import { type Holder, isProvablyGone, isProvablyRunning, sharesKernel, thisProcess } from "./holder.ts";

const OCCUPIED: readonly string[] = ["ENOTEMPTY", "EEXIST", ...(process.platform === "win32" ? ["EPERM"] : [])];
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
/** Each retry follows a release or a takeover by someone else. */
const MAX_ATTEMPTS = 20;

type Release = () => Promise<void>;

const beaconName = (holderName: string): string => `.clonewire-${holderName.slice(-12)}.sock`;

/** A socket's path must fit in about this many bytes. */
const MAX_ADDRESS_BYTES = 100;

async function listenOn(path: string): Promise<Release> {
  const visitors = new Set<Socket>();
  // It is left to the client to hang up. If we did so at once, Bun 1.3 could report the connection as refused, and us as gone.
  const server = createServer((socket) => {
    visitors.add(socket);
    socket.on("error", () => {}).on("close", () => visitors.delete(socket));
    socket.resume().unref();
  });
  // Without `exclusive`, a cluster's primary would listen on behalf of all its workers.
  await once(server.listen({ path, exclusive: true }), "listening");
  server.unref();
  return () =>
    new Promise((resolve) => {
      server.close(() => resolve());
      for (const socket of visitors) socket.destroy();
    });
}

/**
 * A path to the socket `name` in `folder` that is short enough for an address, if there is one. On Linux, a folder with a long
 * path is reached through a descriptor, which `release` closes.
 */
async function addressIn(folder: string, name: string): Promise<{ path: string; release: Release } | undefined> {
  const path = join(folder, name);
  if (process.platform === "win32") return undefined;
  if (Buffer.byteLength(path) <= MAX_ADDRESS_BYTES) return { path, release: async () => {} };
  if (process.platform !== "linux") return undefined;
  const handle = await open(folder, "r");
  return { path: `/proc/self/fd/${handle.fd}/${name}`, release: () => handle.close() };
}

/** The name on which a beacon listens before it is renamed. It is no longer than the final one, so it fits wherever that does. */
const firstNameOf = (name: string): string => name.replace(/\.sock$/, ".new");

async function removeBeacon(folder: string, name: string): Promise<void> {
  for (const each of [name, firstNameOf(name)]) await rm(join(folder, each), { force: true });
}

/** Listens on a socket in `folder`. Returns `undefined` where the platform or the file system has none. */
async function startBeacon(folder: string, name: string, mode: number): Promise<Release | undefined> {
  const address = await addressIn(folder, firstNameOf(name));
  const stop = address && (await listenOn(address.path).catch(address.release));
  if (!stop) return undefined;
  const release: Release = () => removeBeacon(folder, name).finally(stop).finally(address.release);
  await chmod(join(folder, firstNameOf(name)), mode).catch(() => {});
  // A runtime that exits deletes the name that it listened on. A renamed socket stays, and then proves that its holder is gone.
  return rename(join(folder, firstNameOf(name)), join(folder, name)).then(
    () => release,
    () => release().then(() => undefined),
  );
}

/** The state of a beacon of this kernel, or `undefined` if that cannot be told. */
async function askBeacon(folder: string, name: string): Promise<"answers" | "dead" | "missing" | undefined> {
  const address = await addressIn(folder, name);
  if (address === undefined) return undefined;
  const socket = connect(address.path);
  try {
    await once(socket, "connect");
    return "answers";
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // Runtimes differ in their code for a socket that is there but dead, so the folder is asked too.
    if (!existsSync(join(folder, name))) return "missing";
    // Other systems also refuse a connection when a live listener has too many waiting.
    return process.platform === "linux" && (code === "ECONNREFUSED" || code === "ENOENT") ? "dead" : undefined;
  } finally {
    socket.destroy();
    await address.release();
  }
}

async function removeIfEmpty(lock: string): Promise<void> {
  await ignoring([...OCCUPIED, "ENOENT"], rmdir(lock));
}

async function removeHolder(folder: string, name: string): Promise<void> {
  await rm(join(folder, name), { force: true });
  await removeBeacon(dirname(folder), beaconName(name));
}

/** The file is synced, since a lock that is empty after a power cut could never be proved stale. */
async function writeHolder(path: string, holder: Holder, mode: number): Promise<void> {
  const handle = await open(path, "wx", mode);
  try {
    await handle.chmod(mode).catch(() => {});
    await handle.writeFile(JSON.stringify(holder));
    await handle.sync();
  } finally {
    await handle.close();
  }
}

function parseHolder(text: string): Holder | undefined {
  const holder = attempt(() => JSON.parse(text));
  return isObject(holder) ? (holder as Holder) : undefined;
}

function heldError(lock: string, holder: Holder | undefined): LogError {
  const who = holder === undefined ? "an unknown process" : `process ${holder.pid} on ${JSON.stringify(holder.host)}`;
  return new LogError(
    "LOCKED",
    `the log is held by ${who}. Close it there, or if that process is gone, pass takeOver: true or delete ${JSON.stringify(lock)}`,
  );
}

function explainDenial(lock: string, error: NodeJS.ErrnoException): never {
  if (error.code !== "EACCES" && error.code !== "EPERM") throw error;
  const advice = `if its process is gone, that user or root must delete ${JSON.stringify(lock)}`;
  throw new LogError("LOCKED", `the log's lock belongs to another user, and this one may not clear it: ${advice}`, {
    cause: error,
  });
}

/** Whether the holder with the file `name` in `folder` is alive, or `undefined` if that can be proved neither way. */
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
    if ((await isAlive(lock, name, holder, self)) ?? !takeOver) throw heldError(lock, holder);
    await removeHolder(lock, name);
  }
  // Windows does not rename onto a directory, even an empty one.
  await removeIfEmpty(lock);
}

/** Removes the candidates of processes that were killed while they prepared them. `spare` is a free name to move them to. */
async function sweepCandidates(lock: string, self: Holder, spare: string): Promise<void> {
  const prefix = `${basename(lock)}-`;
  for (const entry of await readdir(dirname(lock))) {
    const name = entry.slice(prefix.length);
    if (!entry.startsWith(prefix) || !UUID.test(name)) continue;
    const candidate = join(dirname(lock), entry);
    const holder = parseHolder((await ignoring(["ENOENT"], readFile(join(candidate, name), "utf8"))) ?? "");
    if (holder !== undefined && (await isAlive(candidate, name, holder, self)) !== false) continue;
    // The candidate is moved away first: its owner may only be slow, and must not get to rename an emptied directory into place.
    await ignoring(["ENOENT"], rename(candidate, spare));
    await removeHolder(spare, name);
    await rm(spare, { recursive: true, force: true });
  }
}

async function lockName(lock: string, mode: number, takeOver: boolean): Promise<Release> {
  const name = randomUUID();
  const candidate = `${lock}-${name}`;
  // Whoever may read the log may also look into the directory.
  const folderMode = mode | ((mode & 0o444) >> 2) | 0o700;
  await mkdir(candidate, folderMode);
  await chmod(candidate, folderMode).catch(() => {});
  const stopBeacon = await startBeacon(dirname(lock), beaconName(name), mode).catch(() => undefined);
  const self: Holder = { ...thisProcess(), hasBeacon: stopBeacon !== undefined };
  const release: Release = () =>
    removeHolder(lock, name)
      .then(() => removeIfEmpty(lock))
      .finally(stopBeacon);
  try {
    await writeHolder(join(candidate, name), self, mode);
    for (let tries = 0; tries < MAX_ATTEMPTS; tries++) {
      await clearIfStale(lock, self, takeOver).catch((error: NodeJS.ErrnoException) => explainDenial(lock, error));
      const taking = rename(candidate, lock).then(() => true);
      if (!(await ignoring(OCCUPIED, taking))) continue;
      // The lock is ours, so a failure to clean up after others does not matter.
      await sweepCandidates(lock, self, candidate).catch(() => {});
      return release;
    }
    throw heldError(lock, undefined);
  } catch (error) {
    await stopBeacon?.();
    await rm(candidate, { recursive: true, force: true });
    // ENOENT means that another process has taken the lock and swept our candidate away.
    throw (error as NodeJS.ErrnoException).code === "ENOENT" ? heldError(lock, undefined) : error;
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
  /** Runs `replace`, which puts the file with this identity in the log's place. Both files are locked while it runs. */
  cover(identity: string, replace: () => Promise<void>): Promise<void>;
  release: Release;
}

/**
 * Locks a file under all its names, by listening on a socket that is named after its identity. Such a socket is in no folder and
 * disappears with its owner. Only Linux and Windows have them.
 */
async function claimFile(identity: string): Promise<Release> {
  const prefix = process.platform === "linux" ? "\0" : process.platform === "win32" ? "\\\\.\\pipe\\" : undefined;
  const nothing: Release = async () => {};
  if (prefix === undefined) return nothing;
  // Runtimes differ in whether they pad a name to the address's full length, so it has that length.
  return listenOn(`${prefix}clonewire-log-${identity}-`.padEnd(107, "0")).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EADDRINUSE") return nothing;
    const message = "the log is open for writing under another name, after a rename or through a hard link";
    throw new LogError("LOCKED", `${message}. Close it there`);
  });
}

/** Takes the lock of the log at `realPath`, under that name and any other. */
export async function acquireLock(realPath: string, identity: string, takeOver: boolean): Promise<Lock> {
  const releaseName = await lockName(`${realPath}.lock`, (await stat(realPath)).mode & 0o666, takeOver);
  let releaseFile = await claimFile(identity).catch((error: unknown) =>
    releaseName().then(() => Promise.reject(error)),
  );
  return {
    async cover(newIdentity: string, replace: () => Promise<void>): Promise<void> {
      let unwanted = await claimFile(newIdentity);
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
