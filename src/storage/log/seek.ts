import { Buffer } from "node:buffer";
import { readSync } from "node:fs";
import { LogError } from "./errors.ts";
import { type ByteSource, bytesAt, type LogFile, markOf } from "./file.ts";
import { HEADER_BYTES, Head, headAt, RECORD_HEAD_BYTES, recordSize, SEAL } from "./records.ts";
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

async function followsSeal(source: ByteSource, offset: number): Promise<boolean> {
  return SEAL.equals(await bytesAt(source, offset - SEAL.length, SEAL.length));
}

/**
 * A checksum does not prove that a record starts at `from`, since a record may hold a copy of another log. But records
 * inside a record soon run into its end. So `from` is right if the records after it lead to the end of the file, to a known start, or
 * further than one record could reach. Only if they do not is the file read from its start.
 */
async function isBoundary(source: LogFile, from: number, maxBytes: number): Promise<boolean> {
  if (from < HEADER_BYTES || from > (await source.size())) return false;
  const after = new Scanner(source, maxBytes, from);
  const isAtStop = (): boolean => isStop(source, after.end);
  const damage = await scanTo(after, from + maxBytes, isAtStop);
  if (after.end >= from + maxBytes || isAtStop()) return true;
  if (damage === undefined && after.tornTail === undefined && !(await followsSeal(source, from))) return true;
  const before = new Scanner(source, maxBytes, HEADER_BYTES);
  // Where damage hides the answer, an intact record has to do.
  return (await scanTo(before, from)) === undefined ? before.end === from || before.start === from : after.end > from;
}

/** Where recent readers have stopped. Without these, reading a log page by page would check all the rest for each page. */
const stops = new Map<number, string>();
const MAX_STOPS = 256;

function isStop(file: LogFile, at: number): boolean {
  return stops.has(at) && stops.get(at) === markOf(file.descriptor, at);
}

function addStop(file: LogFile, at: number): void {
  stops.delete(at);
  stops.set(at, markOf(file.descriptor, at));
  if (stops.size > MAX_STOPS) stops.delete(stops.keys().next().value as number);
}

/** Call it when a reader stops. It may go on at the last record that it was given, or after that. */
export function noteStop(file: LogFile, { start, end }: Scanner): void {
  // The file may have been rewritten while the reader was held up.
  const head = Buffer.alloc(RECORD_HEAD_BYTES);
  if (start > 0) readSync(file.descriptor, head, 0, head.length, start);
  if (headAt(head, 0) !== Head.Invalid && start + recordSize(head, 0) === end)
    for (const at of [start, end]) addStop(file, at);
}

/** The place in the file of the offset `from`, which must be 0, or be where a record starts or the next one will. */
export async function placeOf(file: LogFile, from: number, maxBytes: number): Promise<number> {
  if (from === 0) return 0;
  const at = from - (await new Scanner(file, maxBytes).readBase());
  if (at === HEADER_BYTES) return at;
  if (isStop(file, at) || (await isBoundary(file, at, maxBytes))) {
    addStop(file, at);
    return at;
  }
  const advice = "pass an offset or next that this file gave since it was last compacted";
  throw new LogError("BAD_OFFSET", `no record starts at the offset ${from}: ${advice}`, { offset: from });
}
