import { Buffer } from "node:buffer";
import { type CodecOptions, merged } from "../../core/options.ts";
import { ENTRY_READING, SIGNAL } from "../../core/resolver.ts";
import { resolveWithCodec } from "../../formats/codec.ts";
import { RICH } from "../../rich/codec.ts";
import { ignoring, type LogFile, openToRead } from "../log/file.ts";
import { following } from "../log/follower.ts";
import { checksumOf, HEADER_BYTES, RecordCodec } from "../log/records.ts";
import { originOf, Scanner } from "../log/scanner.ts";
import { type Cursor, cursorIn, textOfCursor } from "./cursor.ts";
import { durableEnd } from "./durable.ts";
import { type Entry, entriesOf } from "./entries.ts";
import { type Bookmark, bookmarkFor, hasGap } from "./history.ts";
import { checkedRecord } from "./turns.ts";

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

/** A copy of a record, and the cursor after its last entry. */
interface Copied {
  readonly record: Buffer;
  readonly cursor: Cursor;
  readonly followsGap: boolean;
}

/**
 * Goes through the files that one journal has, a page of records at a time. A follower has the file open only while it copies
 * a page, so one that is slow or has been dropped holds nothing. A single pass keeps its file, so that no compaction cuts it short.
 */
class EntryReader {
  readonly #path: string | URL;
  readonly #codec: RecordCodec;
  /** The last record that was taken. It alone says where the reader is. */
  #cursor: Cursor | undefined;
  /** The place of a cursor that is not of this file, which takes a scan to find. */
  #found: { readonly cursor: Cursor; readonly fileName: string; readonly bookmark: Bookmark } | undefined;
  /** Whether entries are gone that the reader has yet to be told of. */
  #hasMissed = false;
  /** Where the file of this base ended when the look began. A look goes no further, so that it ends beside a busy writer. */
  #limit: { readonly base: number; readonly size: number } | undefined;

  constructor(path: string | URL, codec: RecordCodec, cursor: Cursor | undefined) {
    this.#path = path;
    this.#codec = codec;
    this.#cursor = cursor;
  }

  /** The entries after the cursor that the journal has now, and that can no longer be undone. */
  async *look(mayWait: boolean, signal: AbortSignal | undefined): AsyncGenerator<EntryWithCursor, void> {
    // Windows cannot replace a file that is open, so a slow reader would make a compaction fail.
    const kept = mayWait || process.platform === "win32" ? undefined : await openToRead(this.#path);
    const close = async (): Promise<void> => kept?.close().catch(() => {});
    if (kept !== undefined) signal?.addEventListener("abort", close);
    this.#limit = undefined;
    try {
      for (let pageBytes = FIRST_PAGE_BYTES; ; pageBytes = Math.min(2 * pageBytes, MAX_PAGE_BYTES)) {
        const page = await (kept ? this.#copyPage(kept, pageBytes, false) : this.#openAndCopyPage(pageBytes, mayWait));
        if (page.length === 0) return;
        for (const copied of page) for (const each of await this.#take(copied)) yield each;
      }
    } finally {
      signal?.removeEventListener("abort", close);
      await close();
    }
  }

  async #openAndCopyPage(pageBytes: number, mayWait: boolean): Promise<Copied[]> {
    const file = await ignoring(mayWait ? ["ENOENT"] : [], openToRead(this.#path));
    return file === undefined ? [] : this.#copyPage(file, pageBytes, mayWait).finally(file.close);
  }

  async #bookmarkIn(file: LogFile, mayWait: boolean): Promise<Bookmark | undefined> {
    const [cursor, found, { maxBytes }] = [this.#cursor, this.#found, this.#codec];
    const origin = await originOf(file, maxBytes);
    if (cursor === undefined) return origin && { origin, unreadFrom: HEADER_BYTES, shift: 0, hasMissed: false };
    if (origin === undefined && mayWait) return undefined;
    const fileName = `${file.identity()} ${origin?.id} ${origin?.base}`;
    if (found?.cursor === cursor && found.fileName === fileName) return found.bookmark;
    const bookmark = await bookmarkFor(file, origin, maxBytes, cursor);
    this.#found = cursor.base === origin?.base ? undefined : { cursor, fileName, bookmark };
    return bookmark;
  }

  async #copyPage(file: LogFile, pageBytes: number, mayWait: boolean): Promise<Copied[]> {
    const { maxBytes } = this.#codec;
    const bookmark = await this.#bookmarkIn(file, mayWait);
    if (bookmark === undefined) return [];
    const { origin, unreadFrom, shift, hasMissed } = bookmark;
    if (this.#limit?.base !== origin.base) this.#limit = { base: origin.base, size: await file.size() };
    if (unreadFrom >= this.#limit.size) return [];
    // The records are read after this is known, since until then they may change.
    const end = await durableEnd(file, this.#path, unreadFrom, pageBytes, maxBytes);
    const scanner = new Scanner(file, maxBytes, unreadFrom);
    const page: Copied[] = [];
    let lastEnd = this.#cursor && unreadFrom + shift;
    scanner.shift = shift;
    try {
      for await (const record of end > unreadFrom ? scanner : []) {
        const { start } = scanner;
        if (start >= end) break;
        const position = start + scanner.shift;
        const cursor = {
          id: origin.id,
          base: origin.base,
          start,
          position,
          checksum: checksumOf(record),
          leftCount: 0,
        };
        const followsGap = hasGap(lastEnd, position) || (hasMissed && page.length === 0);
        page.push({ record: Buffer.from(record), cursor, followsGap });
        lastEnd = position + record.length;
        if (scanner.end >= Math.min(end, unreadFrom + pageBytes)) break;
      }
    } catch (error) {
      // The records before a fault are given first, and the next page meets it again.
      if (page.length === 0) throw error;
    }
    return page;
  }

  /** The entries of a record that come after the cursor. */
  async #take({ record, cursor, followsGap }: Copied): Promise<EntryWithCursor[]> {
    const from = this.#cursor;
    const { value } = await this.#codec.readInSlices(record, cursor.start);
    const all = entriesOf(checkedRecord(value, cursor.start, NO_TURNS));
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
  const reader = new EntryReader(
    path,
    new RecordCodec(merged(resolved, { binary: "copy" as const })),
    from === undefined ? undefined : cursorIn(from),
  );
  yield* following(path, resolved, () => reader.look(follow, signal) as AsyncGenerator<EntryWithCursor<Input, Result>>);
}
