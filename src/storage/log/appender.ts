import type { Buffer } from "node:buffer";
import { fstatSync, readSync, writeSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Queue } from "../../core/queue.ts";
import { attempt } from "../../values/properties.ts";
import { LogError, messageOf } from "./errors.ts";
import { type LogFile, writeAll } from "./file.ts";
import { joinRecords, type RecordPosition, SEAL } from "./records.ts";

/** Records are joined up to this size. A larger one is written alone. */
const MAX_JOINED_BYTES = 0x40_0000;

interface QueuedRecord {
  record: Buffer;
  resolve(position: RecordPosition): void;
  reject(error: LogError): void;
}

export function notWritten(reason: string, cause?: unknown): LogError {
  return new LogError("NOT_WRITTEN", `the record was not written: ${reason}`, cause === undefined ? {} : { cause });
}

/**
 * Says what another program has done to the file, if it is no longer the log of `expectedSize` bytes that we left. It is
 * synchronous, since the system has the answers cached and a trip through the thread pool would cost an append a tenth more.
 */
function foreignChangeTo({ descriptor }: LogFile, expectedSize: number): string | undefined {
  try {
    const { size, nlink } = fstatSync(descriptor);
    if (nlink === 0) return "the file was deleted or replaced while it was open";
    if (size > expectedSize) return "another program has written to the file";
    // Writing past the end of a file that was just emptied gives it the right size, but a start of zeros.
    const start = new Uint8Array(1);
    const isWhole = size === expectedSize && readSync(descriptor, start, 0, 1, 0) === 1 && start[0] !== 0;
    return isWhole ? undefined : "another program has truncated the file, as logrotate's copytruncate does";
  } catch (error) {
    return messageOf(error);
  }
}

/**
 * Writes records in order. Those that wait together form a batch, which has one write and one fsync, and succeeds or fails as a
 * whole.
 */
export class Appender {
  /** Where the durable records end. It is 0 until the file has been locked and checked. */
  end = 0;
  /** How many bytes of records have become durable. Unlike `end`, it stays as it is when the file is rewritten. */
  appendedBytes = 0;
  file: LogFile;
  readonly #waiting = new Queue<QueuedRecord>();
  /** Whether a seal follows the last record. */
  #isSealed = false;
  /** Fulfils when nothing waits any more. */
  #running: Promise<void> | undefined;
  /** Set once the file cannot be trusted until it is opened again. */
  #failure: LogError | undefined;
  readonly #sealsEach: boolean;

  /** With `sealsEach`, a seal follows every write, so that readers know at once that an acknowledged record stays. */
  constructor(file: LogFile, sealsEach: boolean) {
    this.#sealsEach = sealsEach;
    this.file = file;
  }

  /** Resolves once the record is durable. */
  append(record: Buffer): Promise<RecordPosition> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ record, resolve, reject });
      this.#running ??= this.#run();
    });
  }

  /** Waits for all that is queued. It throws if the file cannot be trusted. */
  async whenIdle(): Promise<void> {
    await this.#running;
    const refusal = this.#refusal();
    if (refusal !== undefined) throw refusal;
  }

  /** Goes on in another file, which must end in a seal. Nothing may be queued. */
  moveTo(file: LogFile, end: number): void {
    this.file = file;
    this.end = end;
    this.#isSealed = true;
  }

  /** Refuses all later appends, and returns the error that says why. */
  distrust(reason: string, cause: unknown): LogError {
    return this.#fail(new LogError("INDETERMINATE", `${reason}; close and reopen the log`, { cause }));
  }

  /** Waits for all that is queued, and leaves a durable seal after it. */
  async finish(): Promise<void> {
    // Opening has failed, so the file may be another writer's or no log at all.
    if (this.end === 0) return;
    await this.#running;
    if (!this.#isSealed && this.#refusal() === undefined) await this.seal();
    if (this.#isSealed && this.#failure === undefined) await this.file.sync().catch(() => {});
  }

  async #run(): Promise<void> {
    while (this.#waiting.length > 0) {
      const batch = this.#takeBatch();
      let offset = this.end;
      const error = await this.#write(batch.map(({ record }) => record));
      for (const { record, resolve, reject } of batch) {
        if (error === undefined) resolve({ offset, next: offset + record.length });
        else reject(error);
        offset += record.length;
      }
      // Waiting one turn of the event loop lets the callers that were just answered append again, so that they share the next
      // batch too.
      await (batch.length > 1 || this.#waiting.length > 0 ? nextTurn() : undefined);
    }
    this.#running = undefined;
  }

  #takeBatch(): QueuedRecord[] {
    const batch: QueuedRecord[] = [];
    for (let byteLength = 0, next = this.#waiting.first; next !== undefined; next = this.#waiting.first) {
      byteLength += next.record.length;
      if (batch.length > 0 && byteLength > MAX_JOINED_BYTES) break;
      batch.push(this.#waiting.shift() as QueuedRecord);
    }
    return batch;
  }

  /** Why nothing may be written to the file, if that is so. */
  #refusal(): LogError | undefined {
    if (this.#failure !== undefined)
      return notWritten("an earlier append left the log failed; close and reopen it", this.#failure);
    const change = foreignChangeTo(this.file, this.end + (this.#isSealed ? SEAL.length : 0));
    return change === undefined ? undefined : this.#fail(notWritten(`${change}; close and reopen the log`));
  }

  /** Returns the error that every record of the batch gets, if there is one. */
  async #write(records: Buffer[]): Promise<LogError | undefined> {
    const refusal = this.#refusal();
    if (refusal !== undefined) return refusal;
    const bytes = joinRecords(records);
    try {
      // The batch overwrites the seal. If that stayed in the middle, a power cut could lose it and keep the records after it.
      this.#isSealed = false;
      await writeAll(this.file, bytes, this.end);
      await this.file.sync();
    } catch (error) {
      return this.#rollBack(error);
    }
    const race = foreignChangeTo(this.file, this.end + bytes.length);
    if (race !== undefined) return this.#fail(this.#indeterminate(race));
    this.end += bytes.length;
    this.appendedBytes += bytes.length;
    if (records.length > 1 || (this.#sealsEach && !this.#sealAtOnce())) await this.seal();
    return undefined;
  }

  /**
   * Tries to write the seal synchronously, and returns whether that worked. So few bytes only go to the system's cache, which is
   * quicker than a trip through the thread pool.
   */
  #sealAtOnce(): boolean {
    this.#isSealed = attempt(() => writeSync(this.file.descriptor, SEAL, 0, SEAL.length, this.end)) === SEAL.length;
    return this.#isSealed;
  }

  /**
   * Writes the seal, so that damage to the last batch is not taken for an unfinished write. The records are durable without it,
   * so a failure only removes what was written of the seal.
   */
  async seal(): Promise<void> {
    try {
      await writeAll(this.file, SEAL, this.end);
      this.#isSealed = true;
    } catch (cause) {
      await this.file.truncate(this.end).catch(() => this.#fail(notWritten(messageOf(cause), cause)));
    }
  }

  #fail(error: LogError): LogError {
    this.#failure = error;
    return error;
  }

  #indeterminate(reason: string, cause?: unknown): LogError {
    const message = `the record may or may not be in the file (${reason}); close and reopen the log to find out`;
    return new LogError("INDETERMINATE", message, { offset: this.end, ...(cause !== undefined && { cause }) });
  }

  /**
   * Cuts a failed batch off the file. A failed fsync is never just repeated, since the system may have dropped the data and would
   * then report success.
   */
  async #rollBack(error: unknown): Promise<LogError> {
    try {
      await this.file.truncate(this.end);
      await this.file.sync();
    } catch (second) {
      return this.#fail(
        this.#indeterminate(`${messageOf(error)}, then ${messageOf(second)}`, new AggregateError([error, second])),
      );
    }
    await this.seal();
    return notWritten(`${messageOf(error)}; it is safe to retry`, error);
  }
}
