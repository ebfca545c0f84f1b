import { constants, type FileHandle, open } from "node:fs/promises";
import { dirname } from "node:path";

/** What reading a log needs. */
export interface ByteSource {
  size(): Promise<number>;
  /** Returns the number of bytes read: 0 at the end. */
  read(target: Uint8Array, position: number): Promise<number>;
}

/** All that a log does to its file. Tests inject faults here. */
export interface LogFile extends ByteSource {
  /** Returns the number of bytes written, which may be fewer than given. */
  write(bytes: Uint8Array, position: number): Promise<number>;
  sync(): Promise<void>;
  truncate(length: number): Promise<void>;
  close(): Promise<void>;
}

export function sourceOf(bytes: Buffer): ByteSource {
  return { size: async () => bytes.length, read: async (target, position) => bytes.copy(target, 0, position) };
}

function fileOf(handle: FileHandle): LogFile {
  return {
    size: async () => (await handle.stat()).size,
    read: async (target, position) => (await handle.read(target, 0, target.length, position)).bytesRead,
    write: async (bytes, position) => (await handle.write(bytes, 0, bytes.length, position)).bytesWritten,
    sync: () => handle.sync(),
    truncate: (length) => handle.truncate(length),
    close: () => handle.close(),
  };
}

export async function openToRead(path: string | URL): Promise<LogFile> {
  return fileOf(await open(path, "r"));
}

/** Creates the file if it is missing, and changes nothing in it. */
export async function openToWrite(path: string | URL): Promise<LogFile> {
  return fileOf(await open(path, constants.O_RDWR | constants.O_CREAT));
}

/** A short write is continued. */
export async function writeAll(file: LogFile, bytes: Uint8Array, position: number): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    const count = await file.write(bytes.subarray(done), position + done);
    if (count === 0) throw new Error("the file system accepted no bytes");
    done += count;
  }
}

/** Makes a file's name durable, where the platform can sync a directory. */
export async function syncDirectoryOf(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const directory = await open(dirname(path), "r");
  try {
    await directory.sync();
  } catch (error) {
    if (!["EINVAL", "ENOTSUP"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  } finally {
    await directory.close();
  }
}
