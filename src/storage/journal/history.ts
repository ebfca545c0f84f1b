// Finds a cursor's place in a journal's file, which may since have been compacted, or put back from a backup.
import type { LogError } from "../log/errors.ts";
import { type ByteSource, bytesAt } from "../log/file.ts";
import { FIRST_POSITIONS, type Origin, type PositionMark } from "../log/marks.ts";
import { CHECKSUM_BYTES, checksumOf, Head, headAt, RECORD_HEAD_BYTES, recordSize } from "../log/records.ts";
import { Scanner } from "../log/scanner.ts";
import { badCursor, type Cursor } from "./cursor.ts";

/** Where a reader goes on in one file. */
export interface Bookmark {
  readonly origin: Origin;
  /** The place from which the records have entries that the reader has not had, and what makes that place a position. */
  readonly unreadFrom: number;
  readonly shift: number;
  /** Whether entries before that place, which it has not had either, are gone. */
  readonly hasMissed: boolean;
}

function notThisJournal(): LogError {
  return badCursor("the cursor is from another journal, or from one that has since been deleted or restored");
}

/** Whether records were dropped between the position `end`, at which one ended, and the next at `position`. */
export function hasGap(end: number | undefined, position: number): boolean {
  return end === undefined ? !FIRST_POSITIONS.includes(position) : position !== end;
}

/** For a cursor that was made in this very file. One of another history may name any bytes, so this reads no more than it must. */
async function bookmarkInFile(file: ByteSource, cursor: Cursor, origin: Origin): Promise<Bookmark> {
  const { start, position, checksum, leftCount } = cursor;
  const head = await bytesAt(file, start, RECORD_HEAD_BYTES);
  const end = start + recordSize(head, 0);
  const isRecord = [Head.Leading, Head.Joined].includes(headAt(head, 0)) && end <= (await file.size());
  if (!isRecord || (await bytesAt(file, end - CHECKSUM_BYTES, CHECKSUM_BYTES)).readUInt32LE() !== checksum)
    throw notThisJournal();
  return { origin, unreadFrom: leftCount > 0 ? start : end, shift: position - start, hasMissed: false };
}

/** Whether a reader has missed entries, given that its cursor lies in the run of dropped records that ends at `mark`. */
function hasMissedIn({ lastDropped }: PositionMark, { position, checksum, leftCount }: Cursor): boolean {
  if (lastDropped === undefined || position < lastDropped.position) return true;
  if (position > lastDropped.position || checksum !== lastDropped.checksum) throw notThisJournal();
  return leftCount > 0;
}

/** For a cursor of an earlier file. Its position is that of a record, lies in a run of dropped ones, or is not of this history. */
async function bookmarkAfterMove(
  file: ByteSource,
  maxBytes: number,
  cursor: Cursor,
  origin: Origin,
): Promise<Bookmark> {
  const { position, checksum, leftCount } = cursor;
  const scanner = new Scanner(file, maxBytes);
  let found: Bookmark | undefined;
  scanner.onMark = (mark): void => {
    if (found === undefined && mark.position > position)
      found = { origin, unreadFrom: scanner.end, shift: scanner.shift, hasMissed: hasMissedIn(mark, cursor) };
  };
  for await (const record of scanner) {
    const { start, end, shift } = scanner;
    if (found !== undefined) break;
    if (end + shift <= position) continue;
    if (start + shift !== position || checksumOf(record) !== checksum) break;
    return { origin, unreadFrom: leftCount > 0 ? start : end, shift, hasMissed: false };
  }
  if (found === undefined) throw notThisJournal();
  return found;
}

/** @throws {LogError} `BAD_OFFSET` unless the cursor belongs to the history of this file. */
export async function bookmarkFor(
  file: ByteSource,
  origin: Origin | undefined,
  maxBytes: number,
  cursor: Cursor,
): Promise<Bookmark> {
  if (origin === undefined || cursor.id !== origin.id || cursor.base > origin.base) throw notThisJournal();
  return cursor.base === origin.base
    ? bookmarkInFile(file, cursor, origin)
    : bookmarkAfterMove(file, maxBytes, cursor, origin);
}
