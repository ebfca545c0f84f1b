import { realpath, rename, rm } from "node:fs/promises";
import type { Codec, CodecOptions } from "../../core/options.ts";
import { LOCKING, NEW_FILE } from "../../core/resolver.ts";
import { resolveWithCodec } from "../../formats/codec.ts";
import { RICH } from "../../rich/codec.ts";
import { Appender, notWritten } from "./appender.ts";
import { LogCopy } from "./copy.ts";
import { damaged, isUnreadable, messageOf } from "./errors.ts";
import { createLike, identityAt, type LogFile, openToWrite, PRIVATE_MODE, syncDirectoryOf, writeAll } from "./file.ts";
import { acquireLock, type Lock } from "./lock.ts";
import { headerOf, LogVersion, RecordCodec, type RecordPosition } from "./records.ts";
import { Scanner, type TornTail } from "./scanner.ts";
import { saveTail } from "./torn-tail.ts";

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
  onRecord?(record: Buffer, offset: number): void;
}

/** How a log is to be rewritten. */
export interface Rewrite {
  /** Whether to keep a record, which would then be at `newOffset`. `record` is valid only until this has answered. */
  keeps(record: Buffer, offset: number, newOffset: number): Promise<boolean>;
  /** Called at the very moment at which the new file takes the old one's place in this writer. */
  onMoved(): void;
}

/** Where a rewritten log is made. Only the lock's holder uses this name, so one that is found at opening is left over. */
const draftOf = (realPath: string): string => `${realPath}.clonewire-draft`;

export function openingOptionsOf(options: OpenLogOptions, taker: string): OpenLogOptions & { codec: Codec } {
  return resolveWithCodec(options, taker, RICH, [LOCKING, NEW_FILE]);
}

export class LogWriter implements Log {
  tornTail: TornTail | undefined = undefined;
  file: LogFile;
  realPath = "";
  readonly #codec: RecordCodec;
  #lock: Lock | undefined;
  #appender!: Appender;
  #closing: Promise<void> | undefined = undefined;

  private constructor(file: LogFile, codec: RecordCodec) {
    this.file = file;
    this.#codec = codec;
  }

  static async open(path: string | URL, given: OpenLogOptions, hooks: OpenHooks = {}): Promise<LogWriter> {
    const options = openingOptionsOf(given, "openLog");
    const codec = new RecordCodec(options);
    const { takeOver = false } = options;
    const log = new LogWriter(await (hooks.openFile ?? openToWrite)(path, options.mode ?? PRIVATE_MODE), codec);
    try {
      // The real path, so that a symbolic link leads to the same lock.
      log.realPath = await realpath(path);
      log.#lock = await acquireLock(log.realPath, log.file.identity(), takeOver);
      // The lock's last holder may have compacted the file since we opened it.
      if ((await identityAt(log.realPath)) !== log.file.identity())
        return await log.close().then(() => LogWriter.open(path, options, hooks));
      await log.#recover(hooks.onRecord ?? ((record, offset) => log.#check(record, offset)));
      await rm(draftOf(log.realPath), { force: true }).catch(() => {});
      await syncDirectoryOf(log.realPath);
      return log;
    } catch (error) {
      // The first failure is the one that explains.
      await log.close().catch(() => {});
      throw error;
    }
  }

  /** A record that only this codec cannot read, such as one of a class that is gone, is no reason not to append. */
  #check(record: Buffer, offset: number): void {
    try {
      this.#codec.read(record, offset);
    } catch (error) {
      if (!isUnreadable(error)) throw error;
    }
  }

  async #recover(onRecord: (record: Buffer, offset: number) => void): Promise<void> {
    const { file } = this;
    const scanner = new Scanner(file, this.#codec.maxBytes);
    for await (const record of scanner) onRecord(record, scanner.start);
    const { tornTail, batchStart, version } = scanner;
    const last = batchStart === 0 ? headerOf(LogVersion.Batched) : await scanner.lastBatch();
    if (tornTail !== undefined) {
      this.tornTail = { ...tornTail, savedTo: await saveTail(file, this.realPath, tornTail) };
      await file.truncate(scanner.end);
    }
    // After a failed fsync, the cache can show records that the disk lacks. Writing them again puts them there.
    await writeAll(file, last, batchStart);
    await file.sync();
    // The header must be durable before a seal or batch is written, which a reader of version 1 would misjudge.
    if (version === LogVersion.Single) {
      await writeAll(file, headerOf(LogVersion.Batched), 0);
      await file.sync();
    }
    this.#appender = new Appender(file, batchStart + last.length);
    await this.#appender.seal();
  }

  /** Where the durable records end. */
  get end(): number {
    return this.#appender.end;
  }

  /** Replaces the file, in one step, with a copy of some of its records. The caller must append nothing meanwhile. */
  async rewrite(rewrite: Rewrite): Promise<void> {
    await this.#appender.whenIdle();
    const { file: old, realPath } = this;
    const draft = await createLike(draftOf(realPath), realPath);
    const copy = new LogCopy(draft);
    try {
      await this.#copyKept(copy, rewrite);
      await this.#lock?.cover(draft.identity(), () => rename(draftOf(realPath), realPath));
    } catch (error) {
      await Promise.allSettled([draft.close(), rm(draftOf(realPath), { force: true })]);
      throw error;
    }
    this.file = draft;
    this.#appender.moveTo(draft, copy.end);
    rewrite.onMoved();
    await old.close().catch(() => {});
    await syncDirectoryOf(realPath).catch((cause: unknown) => {
      throw this.#appender.distrust(`a power cut may bring the old file back (${messageOf(cause)})`, cause);
    });
  }

  async #copyKept(copy: LogCopy, { keeps }: Rewrite): Promise<void> {
    const scanner = new Scanner(this.file, this.#codec.maxBytes);
    for await (const record of scanner) if (await keeps(record, scanner.start, copy.end)) await copy.add(record);
    // Damage to the last record looks like a torn tail, but this writer knows that the record was durable.
    if (scanner.end !== this.end) throw damaged(scanner.end);
    await copy.finish();
  }

  /** Encodes a record, and reads it back: the writer accepts nothing that its own reopening would refuse. */
  prepare(value: unknown, isValid?: (readBack: unknown) => boolean): Buffer {
    try {
      const record = this.#codec.encode(value);
      const readBack = this.#codec.decode(record);
      if (isValid?.(readBack) === false) throw new TypeError("the codec does not give it back in the same shape");
      return record;
    } catch (cause) {
      throw notWritten(messageOf(cause), cause);
    }
  }

  /** Queues a prepared record and resolves once it is durable. */
  commit(record: Buffer): Promise<RecordPosition> {
    if (this.#closing !== undefined) return Promise.reject(notWritten("the log is closed"));
    return this.#appender.append(record);
  }

  async append(value: unknown): Promise<void> {
    await this.commit(this.prepare(value));
  }

  async appendRecord(value: unknown): Promise<RecordPosition> {
    return this.commit(this.prepare(value));
  }

  close(): Promise<void> {
    if (this.#closing !== undefined) return this.#closing.catch(() => {});
    // There is no appender yet if opening has failed.
    this.#closing = Promise.resolve(this.#appender?.finish())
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
