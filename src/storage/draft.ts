// The one way in which a file is replaced: a draft is written and synced beside it, and then renamed over it.
import { createHash, randomBytes } from "node:crypto";
import { renameSync, type Stats } from "node:fs";
import { type FileHandle, link, open, readdir, readlink, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { fileOf, ignoring, type LogFile, syncDirectoryOf } from "./log/file.ts";
import { type Holder, isProvablyGone, thisProcess } from "./log/holder.ts";

/** A draft's name says which process writes it: its machine, its pid and when it started. */
const DRAFT_NAME = /^\.clonewire-draft-(\w+)-(\d+)-(\d*)-\w+$/;
/** A draft that nobody has written to for this long is left over, even if its writer cannot be shown to be gone. */
const ABANDONED_MS = 3_600_000;
/** Listing a folder with more entries than this would cost more than a small save, so it is done once a minute at most. */
const CROWDED_ENTRIES = 1000;
const CROWDED_PAUSE_MS = 60_000;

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
    const isGone =
      machine === machineOf(self) &&
      isProvablyGone({ ...self, pid: Number(pid), startTicks: startTicks || undefined }, self);
    const path = join(folder, name);
    if (isGone || Date.now() - (await stat(path)).mtimeMs > ABANDONED_MS) await rm(path, { force: true });
  }
}

/** Where a file really is, or will be if `path` is a symbolic link to nothing yet. */
export async function realPathOf(path: string): Promise<string> {
  const real = await ignoring(["ENOENT"], realpath(path));
  if (real !== undefined) return real;
  const folder = await realpath(dirname(path));
  const target = await ignoring(["ENOENT", "EINVAL"], readlink(path));
  return target === undefined ? join(folder, basename(path)) : realPathOf(resolve(folder, target));
}

/** Gives a draft the owner and group of the file that it replaces, or refuses if that would change who may open it. */
async function keepAccess(handle: FileHandle, { uid, gid, mode }: Stats, path: string): Promise<void> {
  await handle
    .chown(uid, gid)
    .catch(() => handle.chown(-1, gid))
    .catch(() => {});
  const now = await handle.stat();
  const [owner, group, others] = [6, 3, 0].map((shift) => (mode >> shift) & 0o6);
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

  /** Starts a draft for the real path `target`. It is as open as the file that is there, or else has `mode`. */
  static async create(target: string, mode: number): Promise<Draft> {
    const self = thisProcess();
    const model = await ignoring(["ENOENT"], stat(target));
    if (model?.isFile() === false) throw new TypeError(`${JSON.stringify(target)} is not a regular file`);
    await Draft.sweepBeside(target);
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

  /** Tidiness is no reason to fail, so this never rejects. */
  static sweepBeside(path: string): Promise<void> {
    return sweep(dirname(path), thisProcess()).catch(() => {});
  }

  /** Makes the content durable, and closes the file, since Windows renames none that is open. */
  async finish(): Promise<void> {
    await this.file.sync();
    await this.file.close();
  }

  /** Puts a finished draft in the target's place. */
  replaceTarget(): Promise<void> {
    return rename(this.#path, this.#target);
  }

  /** The same, for a caller that must switch over in the same turn. */
  replaceTargetSync(): void {
    renameSync(this.#path, this.#target);
  }

  /** Gives a finished draft the target's name, and fails with `EEXIST` if a file has that. */
  async becomeTarget(): Promise<void> {
    const isLinked = await ignoring(
      ["EPERM", "ENOTSUP"],
      link(this.#path, this.#target).then(() => true),
    );
    // Some file systems have no hard links.
    if (isLinked) await rm(this.#path);
    else await this.replaceTarget();
    await syncDirectoryOf(this.#target);
  }

  async discard(): Promise<void> {
    await this.file.close().catch(() => {});
    await rm(this.#path, { force: true }).catch(() => {});
  }
}

/** Replaces the file at `path`, in one step, with what `write` puts in a draft. */
export async function replaceFile(
  path: string,
  mode: number,
  write: (file: LogFile) => Promise<void>,
  signal?: AbortSignal,
): Promise<void> {
  const target = await realPathOf(path);
  const draft = await Draft.create(target, mode);
  try {
    await write(draft.file);
    await draft.finish();
    signal?.throwIfAborted();
    await draft.replaceTarget();
  } catch (error) {
    await draft.discard();
    throw error;
  }
  await syncDirectoryOf(target);
}
