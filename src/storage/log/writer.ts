import { realpath } from "node:fs/promises";
import { checkOptions } from "../../bun/format.ts";
import { type CodecOptions, choiceOption } from "../../core/options.ts";
import { Appender, notWritten } from "./appender.ts";
import { messageOf } from "./errors.ts";
import { type LogFile, openToWrite, syncDirectoryOf, writeAll } from "./file.ts";
import { acquireLock } from "./lock.ts";
import { headerOf, LogVersion, RecordCodec } from "./records.ts";
import { Scanner, type TornTail } from "./scanner.ts";
import { saveTail } from "./torn-tail.ts";

/** Options for `openLog` and `openJournal`. */
export interface OpenLogOptions extends CodecOptions {
  /** Vouches that the lock's holder is gone, where that cannot be proved. One that is seen to be alive still wins. */
  takeOver?: boolean;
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
  /** Finishes queued appends and releases the lock. May be repeated. */
  close(): Promise<void>;
}

/** What the journal and the tests add to opening. */
export interface OpenHooks {
  openFile?(path: string | URL): Promise<LogFile>;
  /** Sees each record before anything in the file is changed. `record` is valid only during the call. */
  onRecord?(value: unknown, record: Buffer, offset: number): void;
}

export class LogWriter implements Log {
  tornTail: TornTail | undefined = undefined;
  readonly #file: LogFile;
  readonly #codec: RecordCodec;
  #unlock: (() => Promise<void>) | undefined;
  #appender: Appender | undefined;
  #closing: Promise<void> | undefined = undefined;

  private constructor(file: LogFile, codec: RecordCodec) {
    this.#file = file;
    this.#codec = codec;
  }

  static async open(path: string | URL, options: OpenLogOptions, hooks: OpenHooks = {}): Promise<LogWriter> {
    checkOptions(options);
    const codec = new RecordCodec(options);
    const takeOver = choiceOption("takeOver", options.takeOver, [false, true]);
    const log = new LogWriter(await (hooks.openFile ?? openToWrite)(path), codec);
    try {
      // The real path, so that a symbolic link leads to the same lock.
      const realPath = await realpath(path);
      log.#unlock = await acquireLock(realPath, log.#file.identity(), takeOver);
      await log.#recover(realPath, hooks);
      await syncDirectoryOf(realPath);
      return log;
    } catch (error) {
      // The first failure is the one that explains.
      await log.close().catch(() => {});
      throw error;
    }
  }

  async #recover(realPath: string, { onRecord }: OpenHooks): Promise<void> {
    const file = this.#file;
    const scanner = new Scanner(file, this.#codec.maxBytes);
    for await (const record of scanner) {
      const value = scanner.decode(record, this.#codec);
      onRecord?.(value, record, scanner.start);
    }
    const { tornTail, batchStart, version = LogVersion.Single } = scanner;
    const last = batchStart === 0 ? headerOf(version) : await scanner.lastBatch();
    if (tornTail !== undefined) {
      this.tornTail = { ...tornTail, savedTo: await saveTail(file, realPath, tornTail) };
      await file.truncate(scanner.end);
    }
    // After a failed fsync, the cache can show records that the disk lacks. Writing them again puts them there.
    await writeAll(file, last, batchStart);
    await file.sync();
    this.#appender = new Appender(file, version, batchStart + last.length);
    if (version === LogVersion.Batched) await this.#appender.seal();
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
  commit(record: Buffer): Promise<void> {
    if (this.#closing !== undefined) return Promise.reject(notWritten("the log is closed"));
    return (this.#appender as Appender).append(record);
  }

  async append(value: unknown): Promise<void> {
    return this.commit(this.prepare(value));
  }

  close(): Promise<void> {
    if (this.#closing !== undefined) return this.#closing.catch(() => {});
    this.#closing = Promise.resolve(this.#appender?.finish())
      .then(() => this.#file.close())
      .finally(() => this.#unlock?.());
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
