import type { Buffer } from "node:buffer";
import { damaged, LogError } from "./errors.ts";
import type { ByteSource } from "./file.ts";
import {
  HEADER_BYTES,
  Head,
  headAt,
  headerOf,
  isIntact,
  LOG_MAGIC,
  LogVersion,
  RECORD_HEAD_BYTES,
  RECORD_OVERHEAD_BYTES,
  recordSize,
  SEAL,
} from "./records.ts";
import { Window } from "./window.ts";

/** The end of a file that holds less than a whole record. */
export interface TornTail {
  /** Where the whole records end. */
  offset: number;
  /** How many bytes follow. */
  byteLength: number;
  /** The file beside the log that holds those bytes, if they were cut off. */
  savedTo?: string;
}

/**
 * Gives a log's records in order, through one reused window, and tells a torn tail from corruption. Each record is valid
 * until the next is asked for. Those appended after an iteration starts are not seen.
 */
export class Scanner implements AsyncIterable<Buffer> {
  /** `undefined` while the file has no whole header. */
  version: LogVersion | undefined;
  /** Where the last batch starts, of which the disk may lack parts that the cache shows. */
  batchStart = 0;
  /** Where the record returned last starts. */
  start = 0;
  /** Where it ends. 0 while the file has no whole header. */
  end = 0;
  readonly #window: Window;
  readonly #maxBytes: number;
  #isSealed = false;
  /** Whether the head that was looked at last is that of a joined record. */
  #isJoined = false;
  #hasRefreshed = false;

  /** `from` must be 0, or where a record starts. */
  constructor(source: ByteSource, maxBytes: number, from: number = 0) {
    this.#window = new Window(source, maxBytes);
    this.#maxBytes = maxBytes;
    this.end = from;
  }

  /** Each iteration goes on where the last one stopped, with the file as it is then. */
  [Symbol.asyncIterator](): AsyncIterator<Buffer, undefined> {
    this.#hasRefreshed = false;
    this.#window.forget();
    const resultOf = (value: Buffer | undefined): IteratorResult<Buffer, undefined> =>
      value ? { done: false, value } : { done: true, value };
    return {
      next: () => {
        const record = this.#buffered();
        return record === undefined ? this.#next().then(resultOf) : Promise.resolve(resultOf(record));
      },
    };
  }

  async #readHeader(): Promise<void> {
    await this.#window.refresh();
    this.#hasRefreshed = true;
    const header = await this.#window.at(0, HEADER_BYTES);
    if (header.length === HEADER_BYTES && LOG_MAGIC.equals(header.subarray(0, LOG_MAGIC.length))) {
      const found = header.readUInt32LE(LOG_MAGIC.length);
      if (!(found in LogVersion))
        throw new LogError("UNSUPPORTED_VERSION", `expected log format 1 or 2, found ${found}: upgrade clonewire`, {
          offset: 0,
        });
      this.version = found;
      this.end ||= HEADER_BYTES;
      return;
    }
    // A creation that was interrupted leaves part of the header, or zeros in its place.
    const isStart = (version: LogVersion): boolean => header.equals(headerOf(version).subarray(0, header.length));
    const isZeros = this.#window.size <= HEADER_BYTES && header.every((byte) => byte === 0);
    if (!isZeros && !isStart(LogVersion.Single) && !isStart(LogVersion.Batched)) {
      throw new LogError("NOT_A_LOG", "the file does not start like a clonewire log: check the path", { offset: 0 });
    }
  }

  /** The torn tail, if there is one. It is known once all records are read. */
  get tornTail(): TornTail | undefined {
    return this.#window.size > this.end && !this.#isSealed
      ? { offset: this.end, byteLength: this.#window.size - this.end }
      : undefined;
  }

  /** The size of the record whose head is at `at`, or 0 if this log can have no such head. */
  #sizeAt(bytes: Buffer, at: number): number {
    const head = headAt(bytes, at);
    if (head === Head.Invalid || (head === Head.Joined && this.version === LogVersion.Single)) return 0;
    this.#isJoined = head === Head.Joined;
    return recordSize(bytes, at);
  }

  /** The next record if it is already in memory. */
  #buffered(): Buffer | undefined {
    const at = this.end - this.#window.start;
    const window = this.#window.bytes;
    const size = this.end > 0 && at >= 0 && at + RECORD_HEAD_BYTES <= window.length ? this.#sizeAt(window, at) : 0;
    if (size === 0 || at + size > window.length || size - RECORD_OVERHEAD_BYTES > this.#maxBytes) return undefined;
    const record = window.subarray(at, at + size);
    if (!isIntact(record)) return undefined;
    this.start = this.end;
    this.end += size;
    if (!this.#isJoined) this.batchStart = this.start;
    return record;
  }

  /** The next record, or `undefined` at the end or at a torn tail. */
  async #next(): Promise<Buffer | undefined> {
    if (!this.#hasRefreshed) await this.#readHeader();
    if (this.version === undefined) return undefined;
    // A live writer may roll back and rewrite the tail between two reads, so damage has to be seen twice.
    for (let attempt = 0; attempt < 2; attempt++) {
      const head = await this.#window.at(this.end, SEAL.length);
      this.#isSealed =
        this.version === LogVersion.Batched && this.end + SEAL.length === this.#window.size && head.equals(SEAL);
      if (head.length < RECORD_HEAD_BYTES || this.#isSealed) return undefined;
      const size = this.#sizeAt(head, 0);
      if (this.end + size > this.#window.size) return undefined;
      if (size - RECORD_OVERHEAD_BYTES > this.#maxBytes) {
        throw new LogError(
          "LIMIT",
          `the record at byte ${this.end} is over maxBytes (${this.#maxBytes}): raise that option`,
          { offset: this.end },
        );
      }
      await this.#window.at(this.end, size);
      const record = this.#buffered();
      if (record !== undefined) return record;
      if (!(await this.#wasSynced(size))) return undefined;
      this.#window.forget();
    }
    throw damaged(this.end);
  }

  /** Whether what follows the bad record shows that it was once synced. `size` is 0 if its head is bad too. */
  async #wasSynced(size: number): Promise<boolean> {
    if (this.version === LogVersion.Single)
      return size > 0 ? this.end + size < this.#window.size : this.#hasLeadingRecordFrom(this.end + 1);
    const sealStart = this.#window.size - SEAL.length;
    if (sealStart > this.end && (await this.#window.at(sealStart, SEAL.length)).equals(SEAL)) return true;
    return this.#hasLeadingRecordFrom(this.end + Math.max(size, 1));
  }

  /** Reads again the last batch. */
  lastBatch(): Promise<Buffer> {
    return this.#window.at(this.batchStart, this.end - this.batchStart);
  }

  async #hasLeadingRecordFrom(offset: number): Promise<boolean> {
    // Many valid heads with bad bodies would make this quadratic. They are no unfinished append either.
    let budget = 2 * (this.#window.size - offset);
    for (let at = offset; at + RECORD_OVERHEAD_BYTES < this.#window.size; ) {
      const bytes = await this.#window.at(at, RECORD_HEAD_BYTES, true);
      let size = 0;
      for (let i = 0; size === 0 && i + RECORD_HEAD_BYTES <= bytes.length; i++, at++) {
        if (
          at + bytes.readUInt32LE(i) + RECORD_OVERHEAD_BYTES <= this.#window.size &&
          headAt(bytes, i) === Head.Leading
        )
          size = recordSize(bytes, i);
      }
      if (size === 0) continue;
      budget -= size;
      if (budget < 0 || size - RECORD_OVERHEAD_BYTES > this.#maxBytes) return true;
      const record = await this.#window.at(at - 1, size);
      if (record.length === size && isIntact(record)) return true;
    }
    return false;
  }
}
