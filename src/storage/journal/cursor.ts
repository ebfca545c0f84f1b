import { LogError } from "../log/errors.ts";

/** Where a reader of entries has got to. */
export interface Cursor {
  readonly id: string;
  /** The base of the file in which it was made, and the place of its record in that file. */
  readonly base: number;
  readonly start: number;
  /** Its record's position, which a compaction does not change, and that record's checksum. */
  readonly position: number;
  readonly checksum: number;
  /** How many entries of the record come after it. */
  readonly leftCount: number;
}

export function badCursor(reason: string): LogError {
  return new LogError("BAD_OFFSET", `${reason}: read this journal from its start`);
}

export function textOfCursor({ id, base, start, position, checksum, leftCount }: Cursor): string {
  return [id, ...[base, start, position, checksum, leftCount].map((number) => number.toString(36))].join(".");
}

export function cursorIn(text: string): Cursor {
  if (!/^[\da-f]{32}(\.[\da-z]{1,10}){5}$/.test(text)) throw badCursor("this is no cursor that readEntries gave");
  const [id, ...numbers] = text.split(".");
  const [base, start, position, checksum, leftCount] = numbers.map((digits) => Number.parseInt(digits, 36));
  return { id, base, start, position, checksum, leftCount };
}
