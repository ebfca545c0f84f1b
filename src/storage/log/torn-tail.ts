import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { open, rm, stat } from "node:fs/promises";
import { type LogFile, syncDirectoryOf } from "./file.ts";
import type { TornTail } from "./scanner.ts";

const CHUNK_BYTES = 0x10_0000;

/** Copies a tail to a new file beside the log, as private as the log, and returns its path once it is durable. */
export async function saveTail(file: LogFile, realPath: string, { offset, byteLength }: TornTail): Promise<string> {
  const path = `${realPath}.torn-${offset}-${randomUUID().slice(0, 8)}`;
  const mode = (await stat(realPath)).mode & 0o777;
  const copy = await open(path, "wx", mode);
  try {
    await copy.chmod(mode).catch(() => {});
    const chunk = Buffer.allocUnsafeSlow(Math.min(byteLength, CHUNK_BYTES));
    for (let at = offset; ; ) {
      const count = await file.read(chunk, at);
      if (count === 0) break;
      await copy.writeFile(chunk.subarray(0, count));
      at += count;
    }
    await copy.sync();
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  } finally {
    await copy.close();
  }
  await syncDirectoryOf(path);
  return path;
}
