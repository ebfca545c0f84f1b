import type { Buffer } from "node:buffer";
import { damaged, LogError } from "./errors.ts";
import type { ByteSource } from "./file.ts";
import type { Origin, PositionMark } from "./marks.ts";
import { ORIGIN_MARK_BYTES, originFrom, originIn, positionIn } from "./marks.ts";
import {
  HEADER_BYTES,
  Head,
  headAt,
  headerOf,
  isIntact,
  LOG_MAGIC,
  LOG_VERSIONS,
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
  /** What the mark after the header says, in a file that has one. */
  origin: Origin | undefined;
  /** What is added to a place in the file to give its position. It is right only if the scan began at the start, or was told it. */
  shift = 0;
  /** Hears of each mark that gives a position, once `end` and `shift` are past it. */
  onMark: ((mark: PositionMark) => void) | undefined;
  readonly #window: Window;
  readonly #maxBytes: number;
  #isSealed = false;
  /** What the head that was looked at last has said. */
  #head = Head.Invalid;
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
        const record = this.#hasRefreshed ? this.#buffered() : undefined;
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
        throw new LogError("UNSUPPORTED_VERSION", `expected log format 1 to 4, found ${found}: upgrade clonewire`, {
          offset: 0,
        });
      this.version = found;
      this.end ||= HEADER_BYTES;
      if (found >= LogVersion.Marked) this.origin = originIn(await this.#window.at(HEADER_BYTES, ORIGIN_MARK_BYTES));
      return;
    }
    // A creation that was interrupted leaves part of the header, or zeros in place of that and a journal's first mark.
    const isStart = (version: LogVersion): boolean => header.equals(headerOf(version).subarray(0, header.length));
    const { size } = this.#window;
    const isZeros =
      size <= HEADER_BYTES + ORIGIN_MARK_BYTES && (await this.#window.at(0, size)).every((byte) => byte === 0);
    if (!isZeros && !LOG_VERSIONS.some(isStart)) {
      throw new LogError("NOT_A_LOG", "the file does not start like a clonewire log: check the path", { offset: 0 });
    }
  }

  /** Reads only the header, and returns what is added to a place in the file to give its offset. */
  async readBase(): Promise<number> {
    await this.#readHeader();
    return this.base;
  }

  get base(): number {
    return this.origin?.base ?? 0;
  }

  /** Whether a seal follows the last record. It is known once all records are read. */
  get isSealed(): boolean {
    return this.#isSealed;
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
    if (head === Head.Mark && (this.version as LogVersion) < LogVersion.Marked) return 0;
    this.#head = head;
    return recordSize(bytes, at);
  }

  /** The next record that holds a value, if it is already in memory. */
  #buffered(): Buffer | undefined {
    for (let record = this.#bufferedAny(); record !== undefined; record = this.#bufferedAny()) {
      if (this.#head === Head.Mark) this.#passMark(record);
      else {
        this.start = this.end;
        this.end += record.length;
        if (this.#head === Head.Leading) this.batchStart = this.start;
        return record;
      }
    }
    return undefined;
  }

  /** A mark is synced before anything follows it, so it ends a batch. */
  #passMark(record: Buffer): void {
    const mark = positionIn(record);
    if (mark === undefined && record.length !== ORIGIN_MARK_BYTES) throw damaged(this.end);
    this.batchStart = this.end;
    this.end += record.length;
    if (mark === undefined) return;
    this.shift = mark.position - this.end;
    this.onMark?.(mark);
  }

  #bufferedAny(): Buffer | undefined {
    const at = this.end - this.#window.start;
    const window = this.#window.bytes;
    const size = this.end > 0 && at >= 0 && at + RECORD_HEAD_BYTES <= window.length ? this.#sizeAt(window, at) : 0;
    if (size === 0 || at + size > window.length || this.#isTooLarge(size)) return undefined;
    const record = window.subarray(at, at + size);
    return isIntact(record) ? record : undefined;
  }

  #isTooLarge(size: number): boolean {
    return size - RECORD_OVERHEAD_BYTES > this.#maxBytes && !(this.#head === Head.Mark && size <= ORIGIN_MARK_BYTES);
  }

  /** The next record, or `undefined` at the end or at a torn tail. */
  async #next(): Promise<Buffer | undefined> {
    if (!this.#hasRefreshed) await this.#readHeader();
    if (this.version === undefined) return undefined;
    // A live writer may roll back and rewrite the tail between two reads, so damage has to be seen twice.
    for (let attempt = 0; attempt < 2; attempt++) {
      const head = await this.#window.at(this.end, SEAL.length);
      this.#isSealed =
        this.version !== LogVersion.Single && this.end + SEAL.length === this.#window.size && head.equals(SEAL);
      if (head.length < RECORD_HEAD_BYTES || this.#isSealed) return undefined;
      const size = this.#sizeAt(head, 0);
      if (this.end + size > this.#window.size) return undefined;
      if (this.#isTooLarge(size)) {
        throw new LogError(
          "LIMIT",
          `the record at byte ${this.end} is over maxBytes (${this.#maxBytes}): raise that option`,
          { offset: this.end },
        );
      }
      const { end } = this;
      await this.#window.at(end, size);
      const record = this.#buffered();
      if (record !== undefined) return record;
      if (this.end > end) return this.#next();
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

/** Which journal a file is. It is `undefined` while that has neither a mark nor a record. */
export async function originOf(source: ByteSource, maxBytes: number): Promise<Origin | undefined> {
  const scanner = new Scanner(source, maxBytes);
  await scanner.readBase();
  if (scanner.origin !== undefined) return scanner.origin;
  for await (const record of scanner) return scanner.origin ?? originFrom(record);
  return undefined;
}
