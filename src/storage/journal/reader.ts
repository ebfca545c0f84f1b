import { Buffer } from "node:buffer";
import { type CodecOptions, merged } from "../../core/options.ts";
import { ENTRY_READING, LOG_READING, SIGNAL } from "../../core/resolver.ts";
import { resolveWithCodec } from "../../formats/codec.ts";
import { RICH } from "../../rich/codec.ts";
import { bytesAt, checksumBefore, ignoring, type LogFile, openToRead, realPathTo } from "../log/file.ts";
import { following } from "../log/follower.ts";
import { mayBeHeld } from "../log/lock.ts";
import { type ReadLogOptions, readRecords } from "../log/reader.ts";
import {
  Head,
  headAt,
  LOG_HEADER_BYTES,
  ORIGIN_MARK_BYTES,
  RECORD_HEAD_BYTES,
  RecordCodec,
  SEAL,
} from "../log/records.ts";
import { originOf, Scanner } from "../log/scanner.ts";
import { type Cursor, cursorIn, textOfCursor, type Unread, unreadAfter } from "./cursor.ts";
import { checkedRecord, type Entry, entriesOf } from "./entries.ts";
import { repairTranscript, type Transcript } from "./repair.ts";

/** Options for `readEntries`. Without a `codec` it takes those of rich mode. */
export interface ReadEntriesOptions extends CodecOptions {
  /** A `cursor` that an earlier reading gave. Reading goes on after its entry. */
  from?: string;
  /** With `true`, reading waits for later entries, and for a file that is not there yet. */
  follow?: boolean;
  /** Ends the reading, without an error. */
  signal?: AbortSignal;
}

/** An entry, and the cursor from which to go on after it. */
export interface EntryWithCursor<Input = unknown, Result = unknown> {
  entry: Entry<Input, Result>;
  cursor: string;
  /** Whether entries between this one and the reader's last, or else the journal's start, were compacted away. */
  afterGap: boolean;
}

/** A page starts small, since the caller may want only a few entries, and doubles up to the larger size. */
const FIRST_PAGE_BYTES = 0x4000;
const MAX_PAGE_BYTES = 0x10_0000;
const NO_TURNS: ReadonlySet<string> = /* @__PURE__ */ new Set();

/** Whether the batch that ends at `end` is final because its writer is gone. The next writer keeps every whole record. */
async function isLeftForGood(file: LogFile, path: string | URL, end: number, checksum: number): Promise<boolean> {
  if (await realPathTo(path).then(mayBeHeld, () => true)) return false;
  // The writer may have been killed before its sync. Not every system syncs a file that is open only for reading.
  await file.sync().catch(() => {});
  return (await checksumBefore(file, end)) === checksum;
}

/**
 * A writer whose sync fails takes its last batch back, so a reader without the lock must find out which records will stay.
 * This is an offset up to which the records from `from` on can no longer be undone: a seal or another batch follows them, or
 * they have no writer any more. It is `from` if there are none yet. The search stops once it has passed `wantedBytes`.
 */
async function durableEnd(
  file: LogFile,
  path: string | URL,
  from: number,
  wantedBytes: number,
  maxBytes: number,
): Promise<number> {
  const sealStart = (await file.size()) - SEAL.length;
  if (sealStart >= from && (await bytesAt(file, sealStart, SEAL.length)).equals(SEAL)) return sealStart;
  const scanner = new Scanner(file, maxBytes, from);
  try {
    for await (const _ of scanner) if (scanner.batchStart - from >= wantedBytes) return scanner.batchStart;
  } catch (error) {
    // The records before a fault are given first, and the next look meets it again.
    if (scanner.end > from) return scanner.end;
    throw error;
  }
  const { end, checksum, batchStart, isSealed, tornTail } = scanner;
  if (isSealed || checksum === undefined) return end;
  const hasNextBegun =
    tornTail !== undefined && headAt(await bytesAt(file, end, RECORD_HEAD_BYTES), 0) === Head.Leading;
  return hasNextBegun || (await isLeftForGood(file, path, end, checksum)) ? end : Math.max(batchStart, from);
}

/** Whether records were dropped before `position`, given that the reader's last one ended at the position `end`. */
function hasGap(end: number | undefined, position: number): boolean {
  if (end !== undefined) return position !== end;
  // A journal's first record follows the header, and the mark of its origin if it was made with one.
  return position !== LOG_HEADER_BYTES && position !== LOG_HEADER_BYTES + ORIGIN_MARK_BYTES;
}

/** A copy of a record, and the cursor after its last entry. */
interface CopiedRecord {
  readonly record: Buffer;
  readonly cursor: Cursor;
  readonly followsGap: boolean;
}

/**
 * Reads a journal by copying a page of records at a time, and finds its place again if a compaction has replaced the file. A
 * follower has the file open only while it copies, so a slow or dropped one holds no descriptor. A reader that does not follow
 * keeps its file open, so that a compaction takes no entries from it.
 */
class EntryReader {
  readonly #path: string | URL;
  readonly #codec: RecordCodec;
  readonly #follows: boolean;
  #pageBytes = FIRST_PAGE_BYTES;
  /** The cursor after the last record that was decoded. Each page is found from it anew, since the file may have changed. */
  #cursor: Cursor | undefined;
  /** Where the cursor leads in a compacted file. That takes a scan to find, which an idle follower must not repeat at each look. */
  #found: { readonly cursor: Cursor; readonly fileName: string; readonly unread: Unread } | undefined;
  /** Set if a gap came before a turn without calls. That has no entry to carry `afterGap`, so the next entry does. */
  #hasMissed = false;
  /** The file's size when the look began. A look goes no further, or a busy writer could keep it from ever ending. */
  #limit: { readonly base: number; readonly size: number } | undefined;

  constructor(path: string | URL, codec: RecordCodec, follows: boolean, cursor: Cursor | undefined) {
    this.#path = path;
    this.#codec = codec;
    this.#follows = follows;
    this.#cursor = cursor;
  }

  /** The entries after the cursor that the journal has now, and that can no longer be undone. */
  async *look(signal: AbortSignal | undefined): AsyncGenerator<EntryWithCursor, void> {
    // Windows cannot replace a file that is open, so there a slow reader would make a compaction fail.
    const kept = this.#follows || process.platform === "win32" ? undefined : await openToRead(this.#path, signal);
    this.#limit = undefined;
    try {
      for (;;) {
        const page = await (kept ? this.#copyPage(kept) : this.#openAndCopyPage());
        if (page.length === 0) return;
        this.#pageBytes = Math.min(2 * this.#pageBytes, MAX_PAGE_BYTES);
        for (const copied of page) for (const each of await this.#take(copied)) yield each;
      }
    } finally {
      await kept?.close().catch(() => {});
    }
  }

  async #openAndCopyPage(): Promise<CopiedRecord[]> {
    const file = await ignoring(this.#follows ? ["ENOENT"] : [], openToRead(this.#path));
    return file === undefined ? [] : this.#copyPage(file).finally(file.close);
  }

  async #unreadIn(file: LogFile): Promise<Unread | undefined> {
    const [cursor, found, { maxBytes }] = [this.#cursor, this.#found, this.#codec];
    const origin = await originOf(file, maxBytes);
    if (cursor === undefined)
      return origin && { origin, offset: LOG_HEADER_BYTES, position: LOG_HEADER_BYTES, hasMissed: false };
    if (origin === undefined && this.#follows) return undefined;
    const fileName = `${file.identity} ${origin?.id} ${origin?.base}`;
    if (found?.cursor === cursor && found.fileName === fileName) return found.unread;
    const unread = await unreadAfter(file, origin, maxBytes, cursor);
    this.#found = cursor.base === origin?.base ? undefined : { cursor, fileName, unread };
    return unread;
  }

  async #copyPage(file: LogFile): Promise<CopiedRecord[]> {
    const { maxBytes } = this.#codec;
    const unread = await this.#unreadIn(file);
    if (unread === undefined) return [];
    const { origin, offset: from, hasMissed } = unread;
    if (this.#limit?.base !== origin.base) this.#limit = { base: origin.base, size: await file.size() };
    if (from >= this.#limit.size) return [];
    // The records are copied only after they are known to be durable, since until then their writer may replace them.
    const end = await durableEnd(file, this.#path, from, this.#pageBytes, maxBytes);
    const scanner = new Scanner(file, maxBytes, from, unread.position);
    const page: CopiedRecord[] = [];
    let lastEnd = this.#cursor && unread.position;
    try {
      for await (const record of end > from ? scanner : []) {
        const { start: offset, position, checksum = 0 } = scanner;
        if (offset >= end) break;
        const cursor = { id: origin.id, base: origin.base, offset, position, checksum, leftCount: 0 };
        const followsGap = hasGap(lastEnd, position) || (hasMissed && page.length === 0);
        page.push({ record: Buffer.from(record), cursor, followsGap });
        lastEnd = scanner.nextPosition;
        if (scanner.end >= Math.min(end, from + this.#pageBytes)) break;
      }
    } catch (error) {
      // The records before a fault are given first, and the next page meets it again.
      if (page.length === 0) throw error;
    }
    return page;
  }

  /** The entries of a record that come after the cursor. */
  async #take({ record, cursor, followsGap }: CopiedRecord): Promise<EntryWithCursor[]> {
    const from = this.#cursor;
    const { value } = await this.#codec.readInSlices(record, cursor.offset);
    const all = entriesOf(checkedRecord(value, cursor.offset, NO_TURNS));
    const entries = from?.position === cursor.position ? all.slice(-from.leftCount) : all;
    const afterGap = this.#hasMissed || followsGap;
    this.#cursor = cursor;
    this.#hasMissed = afterGap && entries.length === 0;
    return entries.map((entry, i) => ({
      entry,
      cursor: textOfCursor({ ...cursor, leftCount: entries.length - 1 - i }),
      afterGap: afterGap && i === 0,
    }));
  }
}

/**
 * Streams a journal's entries in the order of recording. It takes no lock, and gives no entry that can still be undone.
 *
 * @throws {LogError} `BAD_OFFSET` for a cursor of another history, or at a damaged record, after yielding all before it.
 */
export async function* readEntries<Input = unknown, Result = unknown>(
  path: string | URL,
  options: ReadEntriesOptions = {},
): AsyncGenerator<EntryWithCursor<Input, Result>, void, undefined> {
  const resolved = resolveWithCodec(options, "readEntries", RICH, [ENTRY_READING, SIGNAL]);
  const { from, follow = false, signal } = resolved;
  const codec = new RecordCodec(merged(resolved, { binary: "copy" as const }));
  const reader = new EntryReader(path, codec, follow, from === undefined ? undefined : cursorIn(from));
  yield* following(path, resolved, () => reader.look(signal) as AsyncGenerator<EntryWithCursor<Input, Result>>);
}

/** Options for `readJournal`. */
export type ReadJournalOptions = Omit<ReadLogOptions, "from" | "follow" | "signal">;

/** Reads what `replay` would return. It takes no lock and changes nothing, so it works beside the journal's writer. */
export async function readJournal<Input = unknown, Result = unknown>(
  path: string | URL,
  options: ReadJournalOptions = {},
): Promise<Transcript<Input, Result>> {
  const whole = resolveWithCodec(options, "readJournal", RICH, [LOG_READING]);
  const turns = new Set<string>();
  const entries: Entry[][] = [];
  for await (const { value, offset } of readRecords(path, whole)) {
    const record = checkedRecord(value, offset, turns);
    if (record.type === "turn") turns.add(record.turn);
    entries.push(entriesOf(record));
  }
  return repairTranscript(entries.flat()) as Transcript<Input, Result>;
}
