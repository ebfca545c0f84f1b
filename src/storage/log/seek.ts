import { Buffer } from "node:buffer";
import { readSync } from "node:fs";
import { LogError } from "./errors.ts";
import { type ByteSource, type LogFile, markOf } from "./file.ts";
import { HEADER_BYTES, Head, headAt, RECORD_HEAD_BYTES, recordSize, SEAL } from "./records.ts";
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

/** Where recent readers have stopped. Without these, reading a log page by page would check all the rest for each page. */
const stops = new Set<string>();
const MAX_STOPS = 256;

/** Call it when a reader stops. It may go on at the last record that it was given, or after that. */
export function noteStop(file: LogFile, { start, end }: Scanner): void {
  if (stops.size >= MAX_STOPS) stops.clear();
  // The file may have been rewritten while the reader was held up.
  const head = Buffer.alloc(RECORD_HEAD_BYTES);
  if (start > 0) readSync(file.descriptor, head, 0, head.length, start);
  if (headAt(head, 0) !== Head.Invalid && start + recordSize(head, 0) === end)
    stops.add(markOf(file.descriptor, start)).add(markOf(file.descriptor, end));
}

/** Throws unless `from` is 0, or is where a record starts or the next one will. */
export async function checkStart(file: LogFile, from: number, maxBytes: number): Promise<void> {
  if (from === 0 || from === HEADER_BYTES || stops.has(markOf(file.descriptor, from))) return;
  if (await isBoundary(file, from, maxBytes)) return;
  const advice = "pass an offset or next that this file gave since it was last compacted";
  throw new LogError("BAD_OFFSET", `no record starts at byte ${from}: ${advice}`, { offset: from });
}
