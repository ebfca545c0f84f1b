// A writer whose sync fails takes its last batch back. So a reader without the lock must find out which records will stay.
import { bytesAt, type LogFile, realPathTo } from "../log/file.ts";
import { mayBeHeld } from "../log/lock.ts";
import { checksumOf, Head, headAt, RECORD_HEAD_BYTES, SEAL } from "../log/records.ts";
import { Scanner } from "../log/scanner.ts";

/** Whether the last batch of a file stays, since its writer is gone and the next one keeps every whole record. */
async function isLeftForGood(file: LogFile, path: string | URL, end: number, checksum: number): Promise<boolean> {
  if (await realPathTo(path).then(mayBeHeld, () => true)) return false;
  // The writer may have been killed before its sync. Not every system syncs a file that is open only for reading.
  await file.sync().catch(() => {});
  return (await bytesAt(file, end - 4, 4)).readUInt32LE() === checksum;
}

/**
 * A place up to which the records from `from` on can no longer be undone: a seal or another batch follows them, or they
 * have no writer any more. It is `from` if there are no such records yet. It looks no further than it must to pass `wantedBytes`.
 */
export async function durableEnd(
  file: LogFile,
  path: string | URL,
  from: number,
  wantedBytes: number,
  maxBytes: number,
): Promise<number> {
  const sealStart = (await file.size()) - SEAL.length;
  if (sealStart >= from && (await bytesAt(file, sealStart, SEAL.length)).equals(SEAL)) return sealStart;
  const scanner = new Scanner(file, maxBytes, from);
  let checksum: number | undefined;
  try {
    for await (const record of scanner) {
      if (scanner.batchStart - from >= wantedBytes) return scanner.batchStart;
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
