// Checks the `from` option of a reader of records.

import { LogError } from "./errors.ts";
import { bytesAt, checksumBefore, type LogFile } from "./file.ts";
import { LOG_HEADER_BYTES, SEAL } from "./records.ts";
import { Scanner } from "./scanner.ts";

/**
 * The offsets at which recent readers have started or stopped. Without them, reading a log page by page would check all the
 * rest of it for each page. An entry counts only while the same file has the same checksum before the offset `end`.
 */
const knownStarts = new Map<number, { identity: string; end: number; checksum: number }>();
const MAX_KNOWN_STARTS = 256;

async function isKnownStart(file: LogFile, at: number): Promise<boolean> {
  const known = knownStarts.get(at);
  return known?.identity === file.identity && known.checksum === (await checksumBefore(file, known.end));
}

function rememberStart({ identity }: LogFile, at: number, end: number, checksum: number): void {
  knownStarts.delete(at);
  knownStarts.set(at, { identity, end, checksum });
  if (knownStarts.size > MAX_KNOWN_STARTS) knownStarts.delete(knownStarts.keys().next().value as number);
}

/** Call it when a reader stops. The next one may go on at the last record that this one was given, or after it. */
export function rememberStop(file: LogFile, { start, end, checksum }: Scanner): void {
  if (checksum !== undefined) for (const at of [start, end]) rememberStart(file, at, end, checksum);
}

/** Reads on until `isEnough`, or to the end of the records. Returns `false` if a bad record stopped it sooner. */
async function scanUntil(scanner: Scanner, isEnough: () => boolean | Promise<boolean>): Promise<boolean> {
  try {
    for await (const _ of scanner) if (await isEnough()) break;
    return true;
  } catch (error) {
    // An error at the offset 0 is about the header, and so about the whole file.
    if (error instanceof LogError && error.offset !== 0) return false;
    throw error;
  }
}

/**
 * Whether a record of this log starts at `from`. A valid checksum there is no proof, since a record's value may hold a copy of
 * another log. But such inner records stop where the outer one ends. So `from` is right if the records after it lead to the end
 * of the file, to a known start, or further than one record could reach. Otherwise the file is read from its start.
 */
async function isRecordStart(source: LogFile, from: number, maxBytes: number): Promise<boolean> {
  if (from < LOG_HEADER_BYTES || from > (await source.size())) return false;
  const after = new Scanner(source, maxBytes, from);
  const isProved = (): boolean | Promise<boolean> =>
    after.end >= from + maxBytes || (knownStarts.has(after.end) && isKnownStart(source, after.end));
  if (await isProved()) return true;
  const isUndamaged = await scanUntil(after, isProved);
  if (await isProved()) return true;
  const followsSeal = SEAL.equals(await bytesAt(source, from - SEAL.length, SEAL.length));
  if (isUndamaged && after.tornTail === undefined && !followsSeal) return true;
  const before = new Scanner(source, maxBytes, LOG_HEADER_BYTES);
  // If damage before `from` hides the answer, an intact record at `from` is taken as enough.
  if (!(await scanUntil(before, () => before.end >= from))) return after.end > from;
  return before.end === from || before.start === from;
}

/** Turns a user's `from` into an offset in the file. It must be 0, or be where a record starts or the next one will. */
export async function checkedOffset(file: LogFile, from: number, maxBytes: number): Promise<number> {
  if (from === 0) return 0;
  const scanner = new Scanner(file, maxBytes);
  await scanner.readHeader();
  const at = from - scanner.base;
  if (at === LOG_HEADER_BYTES) return at;
  if (await isRecordStart(file, at, maxBytes)) {
    rememberStart(file, at, at, await checksumBefore(file, at));
    return at;
  }
  const advice = "pass an offset or next that this file gave since it was last compacted";
  throw new LogError("BAD_OFFSET", `no record starts at the offset ${from}: ${advice}`, { offset: from });
}
