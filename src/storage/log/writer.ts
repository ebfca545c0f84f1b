import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { open, stat } from "node:fs/promises";
import { type CodecOptions, merged } from "../../core/options.ts";
import { LOCKING, NEW_FILE } from "../../core/resolver.ts";
import { resolveWithCodec } from "../../formats/codec.ts";
import { RICH } from "../../rich/codec.ts";
import { sweepBeside, withDraft } from "../draft.ts";
import { Appender, notWritten } from "./appender.ts";
import { LogCopy } from "./copy.ts";
import { damaged, isUnreadable, messageOf } from "./errors.ts";
import {
  fileOf,
  identityAt,
  type LogFile,
  openToWrite,
  PRIVATE_MODE,
  realPathTo,
  syncDirectoryOf,
  writeAll,
} from "./file.ts";
import { acquireLock, type Lock } from "./lock.ts";
import {
  checksumOf,
  type Dropped,
  fileStartOf,
  headerOf,
  LogVersion,
  newOrigin,
  RecordCodec,
  type RecordPosition,
} from "./records.ts";
import { originOf, Scanner, type TornTail } from "./scanner.ts";

/** Options for `openLog` and `openJournal`. Without a `codec` they write in rich mode, and take its options. */
export interface OpenLogOptions extends CodecOptions {
  /** Vouches that the lock's holder is gone, where that cannot be proved. One that is seen to be alive still wins. */
  takeOver?: boolean;
  /** The permissions of a file that is new. Default `0o600`, which lets only its owner read and write it. */
  mode?: number;
}

/** The one writer of a log. */
export interface Log extends AsyncDisposable {
  /** What opening cut off the end of the file: an append that a crash left unfinished, or a damaged last record. It is saved first. */
  readonly tornTail: TornTail | undefined;
  /**
   * Captures `value` now and resolves once it is durable.
   *
   * @throws {LogError} `NOT_WRITTEN`, which is safe to retry, or `INDETERMINATE`: it may be in the file.
   */
  append(value: unknown): Promise<void>;
  /** Like `append`, and says where the record is. A reader can start there with `from`. */
  appendRecord(value: unknown): Promise<RecordPosition>;
  /** Finishes queued appends and releases the lock. May be repeated. */
  close(): Promise<void>;
}

/** What the journal and the tests add to opening. */
export interface OpenHooks {
  openFile?(path: string | URL, mode: number): Promise<LogFile>;
  /** Sees each record before anything in the file is changed. `record` is valid only during the call. */
  onRecord?(codec: RecordCodec, record: Buffer, offset: number): void;
  /** Gives a new file an origin, and seals every write, as `readEntries` needs. */
  isJournal?: boolean;
}

/** Copies a tail to a new file beside the log, as private as the log, and returns its path once it is durable. */
async function saveTail(file: LogFile, realPath: string, { offset, byteLength }: TornTail): Promise<string> {
  const path = `${realPath}.torn-${offset}-${randomUUID().slice(0, 8)}`;
  const chunk = Buffer.allocUnsafeSlow(Math.min(byteLength, 0x10_0000));
  await withDraft(path, (await stat(realPath)).mode, async (draft) => {
    for (let copied = 0, count = -1; count !== 0; copied += count) {
      count = await file.read(chunk, offset + copied);
      await writeAll(draft.file, chunk.subarray(0, count), copied);
    }
    await draft.finish();
    await draft.becomeTarget();
  });
  return path;
}

/** A record that only this codec cannot read, such as one of a class that is gone, is no reason not to append. */
function checkRecord(codec: RecordCodec, record: Buffer, offset: number): void {
  try {
    codec.read(record, offset);
  } catch (error) {
    if (!isUnreadable(error)) throw error;
  }
}

export class LogWriter implements Log {
  tornTail: TornTail | undefined = undefined;
  realPath = "";
  readonly codec: RecordCodec;
  readonly appender: Appender;
  /** Set while the file is closed so that it can be replaced. */
  isBeingReplaced = false;
  #lock: Lock | undefined;
  #base = 0;
  #closing: Promise<void> | undefined = undefined;

  private constructor(appender: Appender, codec: RecordCodec) {
    this.appender = appender;
    this.codec = codec;
  }

  static async open(path: string | URL, given: OpenLogOptions, hooks: OpenHooks = {}): Promise<LogWriter> {
    const { openFile = openToWrite, onRecord = checkRecord, isJournal = false } = hooks;
    const options = resolveWithCodec(given, isJournal ? "openJournal" : "openLog", RICH, [LOCKING, NEW_FILE]);
    // A journal hands out the values that it reads, so they must not be views of memory that is reused.
    const codec = new RecordCodec(isJournal ? merged(options, { binary: "copy" as const }) : options);
    const file = await openFile(path, options.mode ?? PRIVATE_MODE);
    const log = new LogWriter(new Appender(file, isJournal), codec);
    try {
      // The lock is named after the real path, so that a symbolic link leads to the same one.
      log.realPath = await realPathTo(path);
      log.#lock = await acquireLock(log.realPath, file.identity, options.takeOver ?? false);
      // The lock's last holder may have compacted the file since we opened it.
      if ((await identityAt(log.realPath)) !== file.identity)
        return await log.close().then(() => LogWriter.open(path, options, hooks));
      await log.#recover((record, offset) => onRecord(codec, record, offset), isJournal);
      await sweepBeside(log.realPath);
      await syncDirectoryOf(log.realPath);
      return log;
    } catch (error) {
      // A failure to close must not hide the error that explains.
      await log.close().catch(() => {});
      throw error;
    }
  }

  get file(): LogFile {
    return this.appender.file;
  }

  /** Checks every record, cuts off a torn tail, and makes the rest durable. */
  async #recover(onRecord: (record: Buffer, offset: number) => void, isJournal: boolean): Promise<void> {
    const { file } = this;
    const scanner = new Scanner(file, this.codec.maxBytes);
    for await (const record of scanner) onRecord(record, scanner.start);
    const { tornTail, batchStart, version } = scanner;
    const last = batchStart === 0 ? fileStartOf(isJournal ? newOrigin() : undefined) : await scanner.lastBatch();
    this.#base = scanner.base;
    if (tornTail !== undefined) {
      this.tornTail = { ...tornTail, savedTo: await saveTail(file, this.realPath, tornTail) };
      await file.truncate(scanner.end);
    }
    // After a failed fsync, the cache can show records that the disk lacks. Writing them again puts them there.
    await writeAll(file, last, batchStart);
    await file.sync();
    // A log of version 1 is upgraded. Its new header must be durable first, since a seal or a batch is damage in version 1.
    if (version === LogVersion.Single && batchStart > 0) {
      await writeAll(file, headerOf(LogVersion.Batched), 0);
      await file.sync();
    }
    this.appender.end = batchStart + last.length;
    await this.appender.seal();
  }

  /**
   * Replaces the file, in one step, with a copy that lacks the records at the offsets in `dropped`. The caller must append
   * nothing meanwhile. `onMoved` is called at the very moment of the change, with the new offset of each record by its old one.
   */
  async rewrite(dropped: ReadonlySet<number>, onMoved: (moves: ReadonlyMap<number, number>) => void): Promise<void> {
    await this.appender.whenIdle();
    await withDraft(this.realPath, PRIVATE_MODE, async (draft) => {
      const { newEnd, moves } = await this.#copyKept(draft.file, dropped);
      await draft.finish();
      const switchOver = (): void => {
        this.appender.moveTo(draft.file, newEnd);
        onMoved(moves);
      };
      // Windows renames no file over one that is open.
      this.isBeingReplaced = true;
      try {
        await this.file.close();
        await this.#lock?.cover(draft.file.identity, () => draft.replaceTarget(switchOver));
      } finally {
        await this.#reopen();
      }
    });
    await syncDirectoryOf(this.realPath).catch((cause: unknown) => {
      throw this.appender.distrust(`a power cut may bring the old file back (${messageOf(cause)})`, cause);
    });
  }

  /** Opens the appender's file again: the new one after a replacement, or the old one if that has failed. */
  async #reopen(): Promise<void> {
    const { identity } = this.file;
    try {
      this.appender.file = fileOf(await open(this.realPath, "r+"));
      if (this.file.identity !== identity) throw new Error("another program has replaced it");
    } catch (cause) {
      throw this.appender.distrust(`the file could not be opened again (${messageOf(cause)})`, cause);
    }
    this.isBeingReplaced = false;
  }

  /** The records up to `end`, which are durable, each with its offset. One is valid until the next is asked for. */
  async *records(
    end: number,
    scanner: Scanner = new Scanner(this.file, this.codec.maxBytes),
  ): AsyncGenerator<[Buffer, number], void> {
    for await (const record of scanner) {
      if (scanner.start >= end) return;
      yield [record, scanner.start];
      if (scanner.end === end) return;
    }
    // Damage to the last record looks like a torn tail, but this writer knows that the record was durable.
    if (scanner.end < end) throw damaged(scanner.end);
  }

  async #copyKept(
    file: LogFile,
    dropped: ReadonlySet<number>,
  ): Promise<{ newEnd: number; moves: Map<number, number> }> {
    const scanner = new Scanner(this.file, this.codec.maxBytes);
    const { id, base } = (await originOf(this.file, this.codec.maxBytes)) ?? newOrigin();
    const copy = new LogCopy(file, { id, base: base + this.appender.end }, LogVersion.Compacted);
    const moves = new Map<number, number>();
    // The record just before the scanner's position, if this compaction or an earlier one has dropped it.
    let lastDropped: Dropped | undefined;
    scanner.onMark = (mark): void => {
      lastDropped = mark.lastDropped;
    };
    for await (const [record, start] of this.records(this.appender.end, scanner)) {
      const { position } = scanner;
      if (dropped.has(start)) {
        lastDropped = { position, checksum: checksumOf(record) };
        continue;
      }
      copy.goTo({ position, lastDropped });
      lastDropped = undefined;
      moves.set(start, copy.end);
      await copy.add(record);
    }
    copy.goTo({ position: scanner.nextPosition, lastDropped });
    await copy.finish();
    return { newEnd: copy.end, moves };
  }

  /** Encodes a record and decodes it again, so that nothing is written that would make the next opening fail. */
  prepare(value: unknown, isValid?: (readBack: unknown) => boolean): Buffer {
    try {
      const record = this.codec.encode(value);
      const readBack = this.codec.decode(record);
      if (isValid?.(readBack) === false) throw new TypeError("the codec does not give it back in the same shape");
      return record;
    } catch (cause) {
      throw notWritten(messageOf(cause), cause);
    }
  }

  /** Queues a prepared record and resolves once it is durable. */
  commit(record: Buffer): Promise<RecordPosition> {
    if (this.#closing !== undefined) return Promise.reject(notWritten("the log is closed"));
    return this.appender.append(record);
  }

  async append(value: unknown): Promise<void> {
    await this.commit(this.prepare(value));
  }

  async appendRecord(value: unknown): Promise<RecordPosition> {
    const { offset, next } = await this.commit(this.prepare(value));
    return { offset: this.#base + offset, next: this.#base + next };
  }

  close(): Promise<void> {
    if (this.#closing !== undefined) return this.#closing.catch(() => {});
    this.#closing = this.appender
      .finish()
      .then(() => this.file.close())
      .finally(() => this.#lock?.release());
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/**
 * Opens a log for appending, creating it if need be. Checks every record, and cuts off a torn tail (see `tornTail`).
 *
 * @throws {LogError} if the log is locked, damaged or not a log. The file is left as it was.
 */
export function openLog(path: string | URL, options: OpenLogOptions = {}): Promise<Log> {
  return LogWriter.open(path, options);
}
