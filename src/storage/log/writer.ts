import { realpath } from "node:fs/promises";
import type { CodecOptions } from "../../core/options.ts";
import { LogError, messageOf } from "../errors.ts";
import { type LogFile, openToWrite, syncDirectoryOf, writeAll } from "./file.ts";
import { acquireLock } from "./lock.ts";
import { FILE_HEADER, RecordCodec } from "./records.ts";
import { Scanner, type TornTail } from "./scanner.ts";

/** The one writer of a log. */
export interface Log {
  /** What opening cut off the end of the file: an append that a crash left unfinished, or a damaged last record. */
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

function notWritten(reason: string, cause?: unknown): LogError {
  return new LogError("NOT_WRITTEN", `the record was not written: ${reason}`, cause === undefined ? {} : { cause });
}

export class LogWriter implements Log {
  tornTail: TornTail | undefined = undefined;
  readonly #file: LogFile;
  readonly #codec: RecordCodec;
  #unlock: (() => Promise<void>) | undefined = undefined;
  /** Where the last acknowledged record ends. */
  #end = 0;
  /** Fulfils when the last queued append is over. */
  #queue: Promise<unknown> = Promise.resolve();
  #failure: LogError | undefined = undefined;
  #closing: Promise<void> | undefined = undefined;

  private constructor(file: LogFile, codec: RecordCodec) {
    this.#file = file;
    this.#codec = codec;
  }

  static async open(path: string | URL, options: CodecOptions, hooks: OpenHooks = {}): Promise<LogWriter> {
    const settings = new RecordCodec(options);
    const log = new LogWriter(await (hooks.openFile ?? openToWrite)(path), settings);
    try {
      // The real path, so that a symbolic link leads to the same lock.
      const realPath = await realpath(path);
      log.#unlock = await acquireLock(realPath);
      await log.#recover(hooks);
      await syncDirectoryOf(realPath);
      return log;
    } catch (error) {
      // The first failure is the one that explains.
      await log.close().catch(() => {});
      throw error;
    }
  }

  async #recover({ onRecord }: OpenHooks): Promise<void> {
    const file = this.#file;
    const scanner = new Scanner(file, this.#codec.maxBytes);
    await scanner.begin();
    for (
      let record = await scanner.next();
      record !== undefined;
      record = scanner.buffered() ?? (await scanner.next())
    ) {
      const value = scanner.decode(record, this.#codec);
      onRecord?.(value, record, scanner.start);
    }
    this.tornTail = scanner.tornTail;
    const last = scanner.start === 0 ? FILE_HEADER : await scanner.lastRecord();
    if (this.tornTail !== undefined) await file.truncate(scanner.end);
    // After a failed fsync, the cache can show a record that the disk lacks. Writing it again puts it there.
    await writeAll(file, last, scanner.start);
    await file.sync();
    this.#end = scanner.start + last.length;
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
    const done = this.#queue.then(() => this.#write(record));
    this.#queue = done.catch(() => {});
    // A promise of its own, so that a failure nobody awaits is still reported as unhandled.
    return done.then();
  }

  async append(value: unknown): Promise<void> {
    return this.commit(this.prepare(value));
  }

  async #write(record: Buffer): Promise<void> {
    if (this.#failure !== undefined)
      throw notWritten("an earlier append left the log failed; close and reopen it", this.#failure);
    try {
      await writeAll(this.#file, record, this.#end);
      await this.#file.sync();
    } catch (error) {
      throw await this.#rollBack(error);
    }
    this.#end += record.length;
  }

  /** A failed fsync is never just repeated: the system may have dropped the data, and would then report success. */
  async #rollBack(error: unknown): Promise<LogError> {
    try {
      await this.#file.truncate(this.#end);
      await this.#file.sync();
      return notWritten(`${messageOf(error)}; it is safe to retry`, error);
    } catch (second) {
      const message = `the record may or may not be in the file (${messageOf(error)}, then ${messageOf(second)}); close and reopen the log to find out`;
      this.#failure = new LogError("INDETERMINATE", message, {
        cause: new AggregateError([error, second]),
        offset: this.#end,
      });
      return this.#failure;
    }
  }

  close(): Promise<void> {
    if (this.#closing !== undefined) return this.#closing.catch(() => {});
    this.#closing = this.#queue.then(() => this.#file.close()).finally(() => this.#unlock?.());
    return this.#closing;
  }
}

/**
 * Opens a log for appending, creating it if need be. Checks every record, and cuts off a torn tail (see `tornTail`).
 *
 * @throws {LogError} if the log is locked, damaged or not a log. The file is left as it was.
 */
export function openLog(path: string | URL, options: CodecOptions = {}): Promise<Log> {
  return LogWriter.open(path, options);
}
