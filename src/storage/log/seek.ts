// Checks the `from` option of a reader of records.

import { Buffer } from "node:buffer";
import { readSync } from "node:fs";
import { LogError } from "./errors.ts";
import { bytesAt, type LogFile, stampOf } from "./file.ts";
import { Head, headAt, LOG_HEADER_BYTES, RECORD_HEAD_BYTES, recordSize, SEAL } from "./records.ts";
import { Scanner } from "./scanner.ts";

/** Reads on until `limit`. Returns the damage that stopped it sooner, if any did. */
async function scanTo(scanner: Scanner, limit: number, isEnough?: () => boolean): Promise<LogError | undefined> {
  try {
    if (scanner.end < limit) for await (const _ of scanner) if (scanner.end >= limit || isEnough?.()) break;
    return undefined;
  } catch (error) {
    if (error instanceof LogError && error.offset !== 0) return error;
    throw error;
  }
}

/**
 * A checksum does not prove that a record starts at `from`, since a record may hold a copy of another log. But records
 * inside a record soon run into its end. So `from` is right if the records after it lead to the end of the file, to a known start, or
 * further than one record could reach. Only if they do not is the file read from its start.
 */
async function isRecordStart(source: LogFile, from: number, maxBytes: number): Promise<boolean> {
  if (from < LOG_HEADER_BYTES || from > (await source.size())) return false;
  const after = new Scanner(source, maxBytes, from);
  const isAtKnownStart = (): boolean => isKnownStart(source, after.end);
  const damage = await scanTo(after, from + maxBytes, isAtKnownStart);
  if (after.end >= from + maxBytes || isAtKnownStart()) return true;
  const followsSeal = SEAL.equals(await bytesAt(source, from - SEAL.length, SEAL.length));
  if (damage === undefined && after.tornTail === undefined && !followsSeal) return true;
  const before = new Scanner(source, maxBytes, LOG_HEADER_BYTES);
  // Where damage hides the answer, an intact record has to do.
  return (await scanTo(before, from)) === undefined ? before.end === from || before.start === from : after.end > from;
}

/**
 * A cache of the offsets at which recent readers have started or stopped, each with the stamp of its file. Without it,
 * reading a log page by page would check all the rest for each page.
 */
const knownStarts = new Map<number, string>();
const MAX_KNOWN_STARTS = 256;

function isKnownStart(file: LogFile, at: number): boolean {
  return knownStarts.has(at) && knownStarts.get(at) === stampOf(file.descriptor, at);
}

function rememberStart(file: LogFile, at: number): void {
  knownStarts.delete(at);
  knownStarts.set(at, stampOf(file.descriptor, at));
  if (knownStarts.size > MAX_KNOWN_STARTS) knownStarts.delete(knownStarts.keys().next().value as number);
}

/** Call it when a reader stops. It may go on at the last record that it was given, or after that. */
export function rememberStop(file: LogFile, { start, end }: Scanner): void {
  // The file may have been rewritten while the reader was held up.
  const head = Buffer.alloc(RECORD_HEAD_BYTES);
  if (start > 0) readSync(file.descriptor, head, 0, head.length, start);
  if (headAt(head, 0) !== Head.Invalid && start + recordSize(head, 0) === end)
    for (const at of [start, end]) rememberStart(file, at);
}

/** `from` without the file's base. It must be 0, or be where a record starts or the next one will. */
export async function checkedOffset(file: LogFile, from: number, maxBytes: number): Promise<number> {
  if (from === 0) return 0;
  const at = from - (await new Scanner(file, maxBytes).readBase());
  if (at === LOG_HEADER_BYTES) return at;
  if (isKnownStart(file, at) || (await isRecordStart(file, at, maxBytes))) {
    rememberStart(file, at);
    return at;
  }
  const advice = "pass an offset or next that this file gave since it was last compacted";
  throw new LogError("BAD_OFFSET", `no record starts at the offset ${from}: ${advice}`, { offset: from });
}
