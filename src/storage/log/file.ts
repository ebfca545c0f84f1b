import { Buffer } from "node:buffer";
import { type BigIntStats, fstatSync } from "node:fs";
import { constants, type FileHandle, open, realpath, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { quietly } from "../../bytes/streams.ts";
import { CHECKSUM_BYTES } from "./records.ts";

/** What reading a log needs. */
export interface ByteSource {
  size(): Promise<number>;
  /** Returns the number of bytes read: 0 at the end. */
  read(target: Uint8Array, offset: number): Promise<number>;
}

/** All that a log does to its file. Tests inject faults here. */
export interface LogFile extends ByteSource {
  /** Returns the number of bytes written, which may be fewer than given. */
  write(bytes: Uint8Array, offset: number): Promise<number>;
  sync(): Promise<void>;
  truncate(length: number): Promise<void>;
  close(): Promise<void>;
  readonly descriptor: number;
  /** The file's device and inode, which are the same under every name that it has. */
  readonly identity: string;
}

/** `length` bytes from `offset`. Those past the end of the file are zeros. */
export async function bytesAt(source: ByteSource, offset: number, length: number): Promise<Buffer> {
  const bytes = Buffer.alloc(length);
  await source.read(bytes, offset);
  return bytes;
}

/** The checksum of the record that ends at `end`. */
export async function checksumBefore(source: ByteSource, end: number): Promise<number> {
  return (await bytesAt(source, end - CHECKSUM_BYTES, CHECKSUM_BYTES)).readUInt32LE();
}

export function sourceOf(bytes: Buffer): ByteSource {
  return { size: async () => bytes.length, read: async (target, offset) => bytes.copy(target, 0, offset) };
}

export function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}-${ino}`;
}

/** The identity of the file that is now at `path`, if there is one. */
export function identityAt(path: string | URL): Promise<string | undefined> {
  return ignoring(["ENOENT"], stat(path, { bigint: true }).then(identityOf));
}

/**
 * The real path of an existing file. Bun 1.3's `realpath` removes `.` and `..` from the text, which is wrong after a symbolic
 * link, so a path with those is resolved one part at a time.
 */
export async function realPathTo(path: string | URL): Promise<string> {
  if (typeof path !== "string" || process.platform === "win32" || !/(^|\/)\.\.?(\/|$)/.test(path))
    return realpath(path);
  await stat(path);
  if (dirname(path) === path) return realpath(path);
  return realpath(join(await realPathTo(dirname(path)), basename(path)));
}

export function fileOf(handle: FileHandle): LogFile {
  return {
    size: async () => (await handle.stat()).size,
    read: async (target, offset) => (await handle.read(target, 0, target.length, offset)).bytesRead,
    write: async (bytes, offset) => (await handle.write(bytes, 0, bytes.length, offset)).bytesWritten,
    sync: () => handle.sync(),
    truncate: (length) => handle.truncate(length),
    close: () => handle.close(),
    descriptor: handle.fd,
    identity: identityOf(fstatSync(handle.fd, { bigint: true })),
  };
}

/** Closes the file of a reader that was dropped in the middle. Node would end the process if it found that still open. */
const dropped: FinalizationRegistry<() => void> = /* @__PURE__ */ new FinalizationRegistry((close) => close());

/** The file also closes when `signal` fires or the result is garbage collected, since a reader may never be resumed. */
export async function openToRead(path: string | URL, signal?: AbortSignal): Promise<LogFile> {
  const handle = await open(path, "r");
  // These functions must not refer to `file`, or a signal that lives on would keep it from being collected.
  function close(): Promise<void> {
    signal?.removeEventListener("abort", abandon);
    return handle.close();
  }
  const abandon = (): void => quietly(close);
  signal?.addEventListener("abort", abandon);
  const file = { ...fileOf(handle), close };
  dropped.register(file, abandon);
  return file;
}

export const PRIVATE_MODE = 0o600;

/** Opens a file and changes nothing in it, or creates it with exactly `mode`, whatever the umask. */
export async function openToWrite(path: string | URL, mode: number): Promise<LogFile> {
  const isNew = (await identityAt(path)) === undefined;
  const handle = await open(path, constants.O_RDWR | constants.O_CREAT, mode);
  // A file system without permissions refuses this. The file then has no more than `mode` allows.
  if (isNew) await handle.chmod(mode).catch(() => {});
  return fileOf(handle);
}

/** Writes all of `bytes`, even if the system takes only some at a time. */
export async function writeAll(file: LogFile, bytes: Uint8Array, offset: number): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    const count = await file.write(bytes.subarray(done), offset + done);
    if (count === 0) throw new Error("the file system accepted no bytes");
    done += count;
  }
}

/** Makes a file's name durable, where the platform can sync a directory and this user may read it. */
export async function syncDirectoryOf(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const directory = await ignoring(["EACCES"], open(dirname(path), "r"));
  if (directory !== undefined) await ignoring(["EINVAL", "ENOTSUP"], directory.sync()).finally(() => directory.close());
}

/** Resolves to `undefined` if `action` fails with one of `codes`. */
export async function ignoring<T>(codes: readonly string[], action: Promise<T>): Promise<T | undefined> {
  try {
    return await action;
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}
