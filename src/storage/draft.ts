// The one way in which a file is replaced: a draft is written and synced beside it, and then renamed over it.

import { createHash, randomBytes } from "node:crypto";
import { renameSync, type Stats } from "node:fs";
import { type FileHandle, link, open, readdir, readlink, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileOf, ignoring, type LogFile, realPathTo, syncDirectoryOf } from "./log/file.ts";
import { type Holder, isProvablyGone, thisProcess } from "./log/holder.ts";

/** A draft's name says which process writes it: its machine, its pid and when it started. */
const DRAFT_NAME = /^\.clonewire-draft-(\w+)-(\d+)-(\d*)-\w+$/;
/** Nothing shows whether a writer on another machine is gone, so its draft is left over once it has not changed for this long. */
const ABANDONED_MS = 3_600_000;
/** Listing a folder with more entries than this would cost more than a small save, so it is done once a minute at most. */
const CROWDED_ENTRIES = 1000;
const CROWDED_PAUSE_MS = 60_000;

/** By crowded folder, the time until which it is not listed again. */
const crowdedUntil = new Map<string, number>();

function machineOf({ host, bootId, pidNamespace }: Holder): string {
  return createHash("sha256").update(`${host} ${bootId} ${pidNamespace}`).digest("hex").slice(0, 12);
}

/** Removes the drafts that killed processes have left in a folder. */
async function sweep(folder: string, self: Holder): Promise<void> {
  if (Date.now() < (crowdedUntil.get(folder) ?? 0)) return;
  const names = await readdir(folder);
  if (names.length > CROWDED_ENTRIES) crowdedUntil.set(folder, Date.now() + CROWDED_PAUSE_MS);
  for (const name of names) {
    const [, machine, pid, startTicks] = DRAFT_NAME.exec(name) ?? [];
    if (machine === undefined) continue;
    const path = join(folder, name);
    const isLeftOver =
      machine === machineOf(self)
        ? isProvablyGone({ ...self, pid: Number(pid), startTicks: startTicks || undefined }, self)
        : Date.now() - ((await ignoring(["ENOENT"], stat(path)))?.mtimeMs ?? 0) > ABANDONED_MS;
    if (isLeftOver) await rm(path, { force: true });
  }
}

/** Removes left-over drafts from the folder of `path`. It never rejects, since the caller's work does not depend on it. */
export const sweepBeside = (path: string): Promise<void> => sweep(dirname(path), thisProcess()).catch(() => {});

/**
 * Joins a relative `path` to `folder` without resolving `..`. After a symbolic link, that means the parent of the link's target,
 * which only the system knows. Windows resolves it by the text.
 */
function pathFrom(folder: string, path: string): string {
  if (process.platform === "win32") return resolve(folder, path) + (/[\\/]$/.test(path) ? sep : "");
  return isAbsolute(path) ? path : `${folder}/${path}`;
}

/** Where a file really is, or will be if `path` is a symbolic link to nothing yet. */
export async function targetOf(path: string): Promise<string> {
  // A path that ends in a separator names a folder, and so cannot be made as a file.
  const real = await ignoring(path.endsWith(sep) ? [] : ["ENOENT"], realPathTo(path));
  if (real !== undefined) return real;
  const folder = await realPathTo(dirname(path));
  const target = await ignoring(["ENOENT", "EINVAL"], readlink(path));
  return target === undefined ? join(folder, basename(path)) : targetOf(pathFrom(folder, target));
}

/** The pauses between tries to replace a file on Windows, which refuses while a reader or a virus scanner has it open. */
const RETRY_PAUSES_MS: readonly number[] = [1, 4, 15, 60, 250, 1000, 4000];

/** Gives a draft the owner and group of the file that it replaces, or refuses if that would change who may open it. */
async function keepAccess(handle: FileHandle, { uid, gid, mode }: Stats, path: string): Promise<void> {
  await handle
    .chown(uid, gid)
    .catch(() => handle.chown(-1, gid))
    .catch(() => {});
  const now = await handle.stat();
  const [owner, group, others] = [6, 3, 0].map((shift) => (mode >> shift) & 0o6);
  // Another group is harmless if the group has the rights of everyone, and another owner if the group has those of the owner.
  const isKept = (now.gid === gid || group === others) && (now.uid === uid || (group & owner) === owner);
  if (isKept) return;
  const message = `${JSON.stringify(path)} cannot be replaced by this user without changing who may open it: do that as its owner`;
  throw Object.assign(new Error(message), { code: "EPERM" });
}

/** A file that is being written, and that nobody sees under its final name until it is whole. */
export class Draft {
  readonly file: LogFile;
  readonly #path: string;
  readonly #target: string;

  private constructor(file: LogFile, path: string, target: string) {
    this.file = file;
    this.#path = path;
    this.#target = target;
  }

  /** Starts a draft for the real path `target`. It gets the permissions of the file that is there, or else `mode`. */
  static async create(target: string, mode: number): Promise<Draft> {
    const self = thisProcess();
    const model = await ignoring(["ENOENT"], stat(target));
    if (model?.isFile() === false) throw new TypeError(`${JSON.stringify(target)} is not a regular file`);
    await sweepBeside(target);
    const name = `.clonewire-draft-${machineOf(self)}-${self.pid}-${self.startTicks ?? ""}-${randomBytes(6).toString("hex")}`;
    const path = join(dirname(target), name);
    const handle = await open(path, "wx+", 0o600);
    const draft = new Draft(fileOf(handle), path, target);
    try {
      if (model !== undefined) await keepAccess(handle, model, target);
      // A file system without permissions refuses this.
      await handle.chmod((model?.mode ?? mode) & 0o777).catch(() => {});
      return draft;
    } catch (error) {
      await draft.discard();
      throw error;
    }
  }

  /** Makes the content durable, and closes the file, since Windows renames none that is open. */
  async finish(): Promise<void> {
    await this.file.sync();
    await this.file.close();
  }

  /**
   * Renames a finished draft over the target. With `onReplaced` the rename is synchronous, so that no other code sees the new
   * file before that callback has run.
   */
  async replaceTarget(onReplaced?: () => void): Promise<void> {
    const replace = async (): Promise<true> => {
      if (onReplaced === undefined) await rename(this.#path, this.#target);
      else renameSync(this.#path, this.#target);
      onReplaced?.();
      return true;
    };
    for (const pause of process.platform === "win32" ? RETRY_PAUSES_MS : []) {
      if (await ignoring(["EPERM", "EACCES", "EBUSY"], replace())) return;
      await sleep(pause);
    }
    await replace();
  }

  /** Gives a finished draft the target's name, and fails with `EEXIST` if a file has that. */
  async becomeTarget(): Promise<void> {
    const isLinked = await ignoring(
      ["EPERM", "ENOTSUP", "ENOSYS", "EISDIR"],
      link(this.#path, this.#target).then(() => true),
    );
    // Unlike a rename, a link never overwrites. Some file systems have no links, for which Windows has the code EISDIR.
    if (isLinked) await rm(this.#path);
    else await this.replaceTarget();
    await syncDirectoryOf(this.#target);
  }

  async discard(): Promise<void> {
    await this.file.close().catch(() => {});
    await rm(this.#path, { force: true }).catch(() => {});
  }
}

/** Starts a draft for the real path `target`, and gives it to `use`. If that fails, the draft is removed. */
export async function withDraft<T>(target: string, mode: number, use: (draft: Draft) => Promise<T>): Promise<T> {
  const draft = await Draft.create(target, mode);
  try {
    return await use(draft);
  } catch (error) {
    await draft.discard();
    throw error;
  }
}

/** For each real path, a promise that fulfils once all the replacements of that file that were asked for are over. */
const lastReplacements = new Map<string, Promise<unknown>>();
/** Real paths are looked up one at a time, so that calls which name one file in different ways still keep their order. */
let lastLookup: Promise<unknown> = Promise.resolve();

/** Waits for `promise`, but rejects as soon as `signal` fires. */
function unlessAborted(promise: Promise<unknown> | undefined, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const onAbort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", onAbort);
    Promise.resolve(promise).then(() => resolve(signal?.removeEventListener("abort", onAbort)));
  });
}

type FillDraft = (file: LogFile) => Promise<void>;

/** Replaces the file at `path`, in one step, with what `write` puts in a draft. Calls for one file take effect in their order. */
export async function replaceFile(path: string, mode: number, write: FillDraft, signal?: AbortSignal): Promise<void> {
  const absolute = pathFrom(isAbsolute(path) ? path : process.cwd(), path);
  const lookup = lastLookup.then(() => targetOf(absolute));
  lastLookup = lookup.catch(() => {});
  const target = await lookup;
  async function replace(draft: Draft): Promise<void> {
    await write(draft.file);
    await draft.finish();
    signal?.throwIfAborted();
    await draft.replaceTarget();
    await syncDirectoryOf(target);
  }
  const earlier = lastReplacements.get(target);
  const replacing = unlessAborted(earlier, signal).then(() => withDraft(target, mode, replace));
  const over: Promise<unknown> = Promise.allSettled([earlier, replacing]).then(
    () => lastReplacements.get(target) === over && lastReplacements.delete(target),
  );
  lastReplacements.set(target, over);
  await replacing;
}
