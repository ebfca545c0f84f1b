// A cursor, and where it leads in a journal's file, which may since have been compacted or put back from a backup.

import { LogError } from "../log/errors.ts";
import { type ByteSource, bytesAt, checksumBefore } from "../log/file.ts";
import {
  checksumOf,
  Head,
  headAt,
  type Origin,
  type PositionMark,
  RECORD_HEAD_BYTES,
  recordSize,
} from "../log/records.ts";
import { Scanner } from "../log/scanner.ts";

/** Where a reader of entries has got to. */
export interface Cursor {
  /** The journal's id. */
  readonly id: string;
  /** The base of the file in which it was made, and the offset of its record in that file. */
  readonly base: number;
  readonly offset: number;
  /** Its record's position, which a compaction does not change, and that record's checksum. */
  readonly position: number;
  readonly checksum: number;
  /** How many entries of the record come after it. */
  readonly leftCount: number;
}

function badCursor(reason: string): LogError {
  return new LogError("BAD_OFFSET", `${reason}: read this journal from its start`);
}

export function textOfCursor({ id, base, offset, position, checksum, leftCount }: Cursor): string {
  return [id, ...[base, offset, position, checksum, leftCount].map((number) => number.toString(36))].join(".");
}

export function cursorIn(text: string): Cursor {
  if (!/^[\da-f]{32}(\.[\da-z]{1,10}){5}$/.test(text)) throw badCursor("this is no cursor that readEntries gave");
  const [id, ...numbers] = text.split(".");
  const [base, offset, position, checksum, leftCount] = numbers.map((digits) => Number.parseInt(digits, 36));
  return { id, base, offset, position, checksum, leftCount };
}

/** Where a reader goes on in one file. */
export interface Unread {
  readonly origin: Origin;
  /** The offset and position of the first record with entries that the reader has not had. */
  readonly offset: number;
  readonly position: number;
  /** Whether a compaction has dropped unread entries before that record. */
  readonly hasMissed: boolean;
}

function notThisJournal(): LogError {
  return badCursor("the cursor is from another journal, or from one that has since been deleted or restored");
}

/**
 * Resolves a cursor whose record lies from `start` to `end`. Reading goes on in that record if it has entries left, or else after
 * it.
 */
function unreadAt(start: number, end: number, { position, leftCount }: Cursor, origin: Origin): Unread {
  const skipped = leftCount > 0 ? 0 : end - start;
  return { origin, offset: start + skipped, position: position + skipped, hasMissed: false };
}

/**
 * Resolves a cursor that was made in this very file. If the file was restored from a backup, the cursor may point at any bytes.
 * So only a head and a checksum are read, and not a record of whatever length they claim.
 */
async function unreadInSameFile(file: ByteSource, cursor: Cursor, origin: Origin): Promise<Unread> {
  const { offset: start, checksum } = cursor;
  const head = await bytesAt(file, start, RECORD_HEAD_BYTES);
  const end = start + recordSize(head, 0);
  const isRecord = [Head.Leading, Head.Joined].includes(headAt(head, 0)) && end <= (await file.size());
  if (!isRecord || (await checksumBefore(file, end)) !== checksum) throw notThisJournal();
  return unreadAt(start, end, cursor, origin);
}

/** Whether a reader has missed entries, given that its cursor lies in the run of dropped records that ends at `mark`. */
function hasMissedIn({ lastDropped }: PositionMark, { position, checksum, leftCount }: Cursor): boolean {
  if (lastDropped === undefined || position < lastDropped.position) return true;
  if (position > lastDropped.position || checksum !== lastDropped.checksum) throw notThisJournal();
  return leftCount > 0;
}

/**
 * Resolves a cursor from before a compaction, by scanning for its position. That is either the position of a record, or lies
 * among dropped records, or shows that the cursor belongs to another history.
 */
async function unreadInLaterFile(file: ByteSource, maxBytes: number, cursor: Cursor, origin: Origin): Promise<Unread> {
  const { position, checksum } = cursor;
  const scanner = new Scanner(file, maxBytes);
  let found: Unread | undefined;
  scanner.onMark = (mark): void => {
    if (found === undefined && mark.position > position)
      found = { origin, offset: scanner.end, position: mark.position, hasMissed: hasMissedIn(mark, cursor) };
  };
  for await (const record of scanner) {
    if (found !== undefined) break;
    if (scanner.nextPosition <= position) continue;
    if (scanner.position !== position || checksumOf(record) !== checksum) break;
    return unreadAt(scanner.start, scanner.end, cursor, origin);
  }
  if (found === undefined) throw notThisJournal();
  return found;
}

/** @throws {LogError} `BAD_OFFSET` unless the cursor belongs to the history of this file. */
export async function unreadAfter(
  file: ByteSource,
  origin: Origin | undefined,
  maxBytes: number,
  cursor: Cursor,
): Promise<Unread> {
  if (origin === undefined || cursor.id !== origin.id || cursor.base > origin.base) throw notThisJournal();
  return cursor.base === origin.base
    ? unreadInSameFile(file, cursor, origin)
    : unreadInLaterFile(file, maxBytes, cursor, origin);
}
