// A writer whose sync fails takes its last batch back. So a reader without the lock must find out which records will stay.
import { Buffer } from "node:buffer";
import { realpath } from "node:fs/promises";
import type { LogFile } from "../log/file.ts";
import { mayBeHeld } from "../log/lock.ts";
import { checksumOf, Head, headAt, RECORD_HEAD_BYTES } from "../log/records.ts";
import { Scanner } from "../log/scanner.ts";

/** How far ahead to look in one go. */
const STRETCH_BYTES = 0x40_0000;

async function bytesAt(file: LogFile, position: number, length: number): Promise<Buffer> {
  const bytes = Buffer.alloc(length);
  await file.read(bytes, position);
  return bytes;
}

/** Whether the last batch of a file stays, since its writer is gone and the next one keeps every whole record. */
async function isLeftForGood(file: LogFile, path: string | URL, end: number, checksum: number): Promise<boolean> {
  if (await realpath(path).then(mayBeHeld, () => true)) return false;
  // The writer may have been killed before its sync. Not every system syncs a file that is open only for reading.
  await file.sync().catch(() => {});
  return (await bytesAt(file, end - 4, 4)).readUInt32LE() === checksum;
}

/**
 * A place up to which the records from `from` on can no longer be undone: a seal or another batch follows them, or they
 * have no writer any more. It is `from` if there are no such records yet.
 */
export async function durableEnd(file: LogFile, path: string | URL, from: number, maxBytes: number): Promise<number> {
  const scanner = new Scanner(file, maxBytes, from);
  let checksum: number | undefined;
  try {
    for await (const record of scanner) {
      if (scanner.batchStart - from >= STRETCH_BYTES) return scanner.batchStart;
      checksum = checksumOf(record);
    }
  } catch (error) {
    // The records before a fault are given first, and the next look meets it again.
    if (scanner.end > from) return scanner.end;
    throw error;
  }
  const { end, batchStart, isSealed, tornTail } = scanner;
  if (isSealed || checksum === undefined) return end;
  const hasNextBegun =
    tornTail !== undefined && headAt(await bytesAt(file, end, RECORD_HEAD_BYTES), 0) === Head.Leading;
  return hasNextBegun || (await isLeftForGood(file, path, end, checksum)) ? end : Math.max(batchStart, from);
}
