import { LogError } from "./errors.ts";
import type { ByteSource } from "./file.ts";
import { HEADER_BYTES, SEAL } from "./records.ts";
import { Scanner } from "./scanner.ts";

/** Reads on until `limit`. Returns the damage that stopped it sooner, if any did. */
async function scanTo(scanner: Scanner, limit: number): Promise<LogError | undefined> {
  try {
    if (scanner.end < limit) for await (const _ of scanner) if (scanner.end >= limit) break;
    return undefined;
  } catch (error) {
    if (error instanceof LogError && error.offset !== 0) return error;
    throw error;
  }
}

async function followsSeal(source: ByteSource, offset: number): Promise<boolean> {
  const before = new Uint8Array(SEAL.length);
  await source.read(before, offset - SEAL.length);
  return SEAL.equals(before);
}

/**
 * A checksum does not prove that a record starts at `from`, since a record may hold a copy of another log. But records
 * inside a record soon run into its end. So `from` is right if the records after it lead to the end of the file, or
 * further than one record could reach. Only if they do not is the file read from its start.
 */
async function isBoundary(source: ByteSource, from: number, maxBytes: number): Promise<boolean> {
  if (from < HEADER_BYTES || from > (await source.size())) return false;
  const after = new Scanner(source, maxBytes, from);
  const damage = await scanTo(after, from + maxBytes);
  if (after.end >= from + maxBytes) return true;
  if (damage === undefined && after.tornTail === undefined && !(await followsSeal(source, from))) return true;
  const before = new Scanner(source, maxBytes, HEADER_BYTES);
  // Where damage hides the answer, an intact record has to do.
  return (await scanTo(before, from)) === undefined ? before.end === from : after.end > from;
}

/** Throws unless `from` is 0, or is where a record starts or the next one will. */
export async function checkStart(source: ByteSource, from: number, maxBytes: number): Promise<void> {
  if (from === 0 || from === HEADER_BYTES || (await isBoundary(source, from, maxBytes))) return;
  const advice = "pass an offset or next that this file gave since it was last compacted";
  throw new LogError("BAD_OFFSET", `no record starts at byte ${from}: ${advice}`, { offset: from });
}
