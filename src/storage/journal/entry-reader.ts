import type { Buffer } from "node:buffer";
import { type FSWatcher, watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type CodecOptions, merged } from "../../core/options.ts";
import { ENTRY_READING, SIGNAL } from "../../core/resolver.ts";
import { resolveWithCodec } from "../../formats/codec.ts";
import { RICH } from "../../rich/codec.ts";
import { LogError } from "../log/errors.ts";
import { ignoring, type LogFile, openToRead } from "../log/file.ts";
import type { Origin } from "../log/marks.ts";
import { checksumOf, HEADER_BYTES, RecordCodec } from "../log/records.ts";
import { originOf, Scanner } from "../log/scanner.ts";
import { badCursor, type Cursor, cursorIn, textOfCursor } from "./cursor.ts";
import { durableEnd } from "./durable.ts";
import { type Entry, entriesOf } from "./entries.ts";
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
}

/** Some file systems report no changes, and a file that is not there cannot be watched, so it is also looked at this often. */
const POLL_MS = 250;
const NO_TURNS: ReadonlySet<string> = /* @__PURE__ */ new Set();

const notThisJournal = (): LogError =>
  badCursor("the cursor is from another journal, or from one that has since been deleted or restored");

/** Goes through the files that one journal has, one after the other. */
class EntryReader {
  readonly #path: string | URL;
  readonly #codec: RecordCodec;
  /** The last record that was given or passed over. */
  #cursor: Cursor | undefined;
  /** Where the last look ended, so that the next need not find the cursor's place again. */
  #resume: { base: number; identity: string; end: number; shift: number; cursor: Cursor | undefined } | undefined;

  constructor(path: string | URL, codec: RecordCodec, cursor: Cursor | undefined) {
    this.#path = path;
    this.#codec = codec;
    this.#cursor = cursor;
  }

  /** The entries after the cursor that the journal has now, and that can no longer be undone. */
  async *look(mayWait: boolean): AsyncGenerator<EntryWithCursor, void> {
    // The file is open only while it is read, since Windows could not compact it otherwise.
    const file = await ignoring(mayWait ? ["ENOENT"] : [], openToRead(this.#path));
    if (file === undefined) return;
    try {
      yield* this.#entriesIn(file, mayWait);
    } finally {
      await file.close();
    }
  }

  async *#entriesIn(file: LogFile, mayWait: boolean): AsyncGenerator<EntryWithCursor, void> {
    const { maxBytes } = this.#codec;
    const origin = await originOf(file, maxBytes);
    const from = this.#cursor;
    if (origin === undefined && (mayWait || from === undefined)) return;
    if (origin === undefined || (from !== undefined && (from.id !== origin.id || from.base > origin.base)))
      throw notThisJournal();
    const size = await file.size();
    const scanner = await this.#scannerFor(file, origin);
    while (scanner.end < size) {
      const end = await durableEnd(file, this.#path, scanner.end, maxBytes);
      const before = scanner.end;
      if (end <= before) return;
      // The records are read again, now that they are known not to change.
      for await (const record of scanner) {
        if (scanner.start >= end) return;
        for (const each of await this.#take(record, scanner, origin)) yield each;
        if (scanner.end >= end) break;
      }
      this.#resume = {
        base: origin.base,
        identity: file.identity(),
        end: scanner.end,
        shift: scanner.shift,
        cursor: this.#cursor,
      };
      if (scanner.end === before) return;
    }
  }

  async #scannerFor(file: LogFile, { base }: Origin): Promise<Scanner> {
    const [resume, cursor] = [this.#resume, this.#cursor];
    const isResumed = resume?.base === base && resume.identity === file.identity() && resume.cursor === cursor;
    if (!isResumed && cursor?.base === base) return this.#scannerAt(file, cursor);
    if (isResumed && resume.end > (await file.size())) throw notThisJournal();
    return Object.assign(new Scanner(file, this.#codec.maxBytes, isResumed ? resume.end : HEADER_BYTES), {
      shift: isResumed ? resume.shift : 0,
    });
  }

  /** A scanner that goes on at the cursor's record, or after it if that has no entry left. */
  async #scannerAt(file: LogFile, { start, position, checksum, leftCount }: Cursor): Promise<Scanner> {
    const scanner = new Scanner(file, this.#codec.maxBytes, start);
    scanner.shift = position - start;
    const { value: record } = await scanner[Symbol.asyncIterator]().next();
    if (record === undefined || scanner.start !== start || checksumOf(record) !== checksum) throw notThisJournal();
    if (leftCount > 0) scanner.end = start;
    return scanner;
  }

  /** The entries of a record that come after the cursor. */
  async #take(record: Buffer, { start, shift }: Scanner, { id, base }: Origin): Promise<EntryWithCursor[]> {
    const from = this.#cursor;
    const here = { id, base, start, position: start + shift, checksum: checksumOf(record), leftCount: 0 };
    const isSame = from?.position === here.position;
    if (isSame && from.checksum !== here.checksum) throw notThisJournal();
    if (from !== undefined && here.position < from.position) return [];
    const read = isSame && from.leftCount === 0 ? undefined : await this.#codec.readInSlices(record, start);
    const all = read === undefined ? [] : entriesOf(checkedRecord(read.value, start, NO_TURNS));
    const entries = isSame ? all.slice(-from.leftCount) : all;
    this.#cursor = here;
    return entries.map((entry, i) => ({ entry, cursor: textOfCursor({ ...here, leftCount: entries.length - 1 - i }) }));
  }
}

/** Tells of changes to a file from now on. A watcher is only a way to hear sooner, so it may fail. */
function watcherOf(path: string | URL, onChange: () => void): FSWatcher | undefined {
  try {
    return watch(path, { persistent: false }, onChange).on("error", onChange);
  } catch {
    return undefined;
  }
}

/**
 * Streams a journal's entries in the order of recording. It takes no lock, and gives no entry that can still be undone.
 *
 * @throws {LogError} `BAD_OFFSET` for a cursor of another journal, or at a damaged record, after yielding all before it.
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
  let wasDamaged = false;
  while (!signal?.aborted) {
    const changed = new AbortController();
    const wake = (): void => changed.abort();
    const watcher = follow ? watcherOf(path, wake) : undefined;
    signal?.addEventListener("abort", wake);
    try {
      for await (const each of reader.look(follow)) {
        if (signal?.aborted) return;
        yield each as EntryWithCursor<Input, Result>;
      }
      wasDamaged = false;
      if (!follow) return;
      await sleep(POLL_MS, undefined, { signal: changed.signal }).catch(() => {});
    } catch (error) {
      // A writer at work can look like damage, so that has to be seen twice.
      if (wasDamaged || !(error instanceof LogError && error.code === "CORRUPT")) throw error;
      wasDamaged = true;
    } finally {
      watcher?.close();
      signal?.removeEventListener("abort", wake);
    }
  }
}
