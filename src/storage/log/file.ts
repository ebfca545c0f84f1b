import { Buffer } from "node:buffer";
import { type BigIntStats, fstatSync, readSync } from "node:fs";
import { constants, type FileHandle, open, realpath, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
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
  /** The same for every name that the file has. */
  identity(): string;
  /** Says how the file was changed by someone else, if it is not the log of `size` bytes that it was left as. */
  changeSince(size: number): string | undefined;
}

/** Where the file ends, the rest is zeros. */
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

/** Synchronous, since the answers are cached and a trip through the thread pool would cost an append a tenth more. */
function changeSince(fd: number, expectedSize: number): string | undefined {
  const { size, nlink } = fstatSync(fd);
  if (nlink === 0) return "the file was deleted or replaced while it was open";
  if (size > expectedSize) return "another program has written to the file";
  // Writing past the end of a file that was just emptied gives it the right size, but a start of zeros.
  const start = new Uint8Array(1);
  const isWhole = size === expectedSize && readSync(fd, start, 0, 1, 0) === 1 && start[0] !== 0;
  return isWhole ? undefined : "another program has truncated the file, as logrotate's copytruncate does";
}

function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}-${ino}`;
}

/**
 * A text by which to recognise, later, this file and the record that ends at `offset`.
 * A later file may get this one's identity, so it has the record's checksum too.
 */
export function stampOf(descriptor: number, offset: number): string {
  const before = new Uint8Array(CHECKSUM_BYTES);
  readSync(descriptor, before, 0, before.length, Math.max(offset - CHECKSUM_BYTES, 0));
  return `${identityOf(fstatSync(descriptor, { bigint: true }))} ${offset} ${before}`;
}

/** The identity of the file that is now at `path`, if there is one. */
export function identityAt(path: string | URL): Promise<string | undefined> {
  return ignoring(["ENOENT"], stat(path, { bigint: true }).then(identityOf));
}

/** Where an existing file is. Bun 1.3's `realpath` takes out a `.` or `..` by the text, so it is given none after a link or a file. */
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
    identity: () => identityOf(fstatSync(handle.fd, { bigint: true })),
    changeSince: (size) => changeSince(handle.fd, size),
  };
}

/** Closes the file of a reader that was dropped in the middle, for which Node would otherwise end the process. */
const dropped: FinalizationRegistry<FileHandle> = /* @__PURE__ */ new FinalizationRegistry(
  (handle) => void handle.close().catch(() => {}),
);

export async function openToRead(path: string | URL): Promise<LogFile> {
  const handle = await open(path, "r");
  const file = fileOf(handle);
  dropped.register(file, handle);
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

/** Creates a file with exactly `mode`, has `write` fill it, and syncs it. If that fails, no file is left. */
export async function writeNewFile(
  path: string,
  mode: number,
  write: (handle: FileHandle) => Promise<void>,
): Promise<void> {
  const handle = await open(path, "wx", mode);
  try {
    await handle.chmod(mode).catch(() => {});
    await write(handle);
    await handle.sync();
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  } finally {
    await handle.close();
  }
}

/** A short write is continued. */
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
