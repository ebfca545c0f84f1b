import type { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { damaged, LogError } from "./errors.ts";
import type { ByteSource } from "./file.ts";
import {
  beginsHeader,
  Head,
  headAt,
  isIntact,
  LOG_HEADER_BYTES,
  LOG_MAGIC,
  LogVersion,
  ORIGIN_MARK_BYTES,
  type Origin,
  originIn,
  type PositionMark,
  positionIn,
  RECORD_HEAD_BYTES,
  RECORD_OVERHEAD_BYTES,
  recordPayload,
  recordSize,
  SEAL,
} from "./records.ts";
import { FileWindow } from "./window.ts";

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
  /** Where the last batch starts. If its sync failed, the system's cache may show parts of it that the disk lacks. */
  batchStart = 0;
  /** Where the record returned last starts. */
  start = 0;
  /** Where it ends. 0 while the file has no whole header. */
  end = 0;
  /** What the mark after the header says, in a file that has one. */
  origin: Origin | undefined;
  /** The position of the next record. It is right only if the scan began at the start, or was told it. */
  nextPosition: number;
  /** Whether a seal follows the last record. It is known once all records are read. */
  isSealed = false;
  /** Hears of each mark that gives a position, once `end` is past it. */
  onMark: ((mark: PositionMark) => void) | undefined;
  readonly #window: FileWindow;
  readonly #maxBytes: number;
  /** What the head that was looked at last has said. */
  #head = Head.Invalid;
  #hasRefreshed = false;

  /** `from` must be 0, or where a record starts. */
  constructor(source: ByteSource, maxBytes: number, from: number = 0, position: number = from) {
    this.#window = new FileWindow(source, maxBytes);
    this.#maxBytes = maxBytes;
    this.end = from;
    this.nextPosition = position;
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
    const header = await this.#window.at(0, LOG_HEADER_BYTES);
    if (header.length === LOG_HEADER_BYTES && LOG_MAGIC.equals(header.subarray(0, LOG_MAGIC.length))) {
      const found = header.readUInt32LE(LOG_MAGIC.length);
      if (!(found in LogVersion))
        throw new LogError("UNSUPPORTED_VERSION", `expected log format 1 to 4, found ${found}: upgrade clonewire`, {
          offset: 0,
        });
      this.version = found;
      if (this.end === 0) this.end = this.nextPosition = LOG_HEADER_BYTES;
      if (found >= LogVersion.Marked)
        this.origin = originIn(await this.#window.at(LOG_HEADER_BYTES, ORIGIN_MARK_BYTES));
      return;
    }
    // A creation that was interrupted leaves part of the header, or zeros in place of that and a journal's first mark.
    const { size } = this.#window;
    const isZeros =
      size <= LOG_HEADER_BYTES + ORIGIN_MARK_BYTES && (await this.#window.at(0, size)).every((byte) => byte === 0);
    if (!isZeros && !beginsHeader(header)) {
      throw new LogError("NOT_A_LOG", "the file does not start like a clonewire log: check the path", { offset: 0 });
    }
  }

  /** Reads only the header, and returns the file's base. */
  async readBase(): Promise<number> {
    await this.#readHeader();
    return this.base;
  }

  get base(): number {
    return this.origin?.base ?? 0;
  }

  /** The position of the record returned last. */
  get position(): number {
    return this.nextPosition - (this.end - this.start);
  }

  /** The torn tail, if there is one. It is known once all records are read. */
  get tornTail(): TornTail | undefined {
    return this.#window.size > this.end && !this.isSealed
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
    for (;;) {
      const at = this.end - this.#window.start;
      const { bytes } = this.#window;
      const size = this.end > 0 && at >= 0 && at + RECORD_HEAD_BYTES <= bytes.length ? this.#sizeAt(bytes, at) : 0;
      if (size === 0 || at + size > bytes.length || this.#isTooLarge(size)) return undefined;
      const record = bytes.subarray(at, at + size);
      if (!isIntact(record)) return undefined;
      const isMark = this.#head === Head.Mark;
      const mark = isMark ? positionIn(record) : undefined;
      if (isMark && mark === undefined && size !== ORIGIN_MARK_BYTES) throw damaged(this.end);
      // A mark is synced before anything follows it, so it too starts a batch.
      if (this.#head !== Head.Joined) this.batchStart = this.end;
      if (!isMark) this.start = this.end;
      this.end += size;
      this.nextPosition = mark?.position ?? this.nextPosition + size;
      if (!isMark) return record;
      if (mark !== undefined) this.onMark?.(mark);
    }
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
      this.isSealed =
        this.version !== LogVersion.Single && this.end + SEAL.length === this.#window.size && head.equals(SEAL);
      if (head.length < RECORD_HEAD_BYTES || this.isSealed) return undefined;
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
    if (sealStart > this.end && (await this.#window.has(sealStart, SEAL))) return true;
    return this.#hasLeadingRecordFrom(this.end + Math.max(size, 1));
  }

  /** Reads the last batch again. */
  lastBatch(): Promise<Buffer> {
    return this.#window.at(this.batchStart, this.end - this.batchStart);
  }

  async #hasLeadingRecordFrom(offset: number): Promise<boolean> {
    // Many valid heads with bad bodies would make this quadratic. They are no unfinished append either.
    let budget = 2 * (this.#window.size - offset);
    const isLeading = (bytes: Buffer, at: number): boolean => headAt(bytes, at) === Head.Leading;
    for (let at = offset; ; at++) {
      at = await this.#window.findHead(at, isLeading);
      if (at >= this.#window.size) return false;
      const size = recordSize(this.#window.bytes, at - this.#window.start);
      budget -= size;
      if (budget < 0 || size - RECORD_OVERHEAD_BYTES > this.#maxBytes) return true;
      const record = await this.#window.at(at, size);
      if (record.length === size && isIntact(record)) return true;
    }
  }
}

/** Which journal a file is. It is `undefined` while that has neither a mark nor a record. */
export async function originOf(source: ByteSource, maxBytes: number): Promise<Origin | undefined> {
  const scanner = new Scanner(source, maxBytes);
  await scanner.readBase();
  if (scanner.origin !== undefined) return scanner.origin;
  // A file without marks is known by its first record.
  for await (const record of scanner)
    return (
      scanner.origin ?? { id: createHash("sha256").update(recordPayload(record)).digest("hex").slice(0, 32), base: 0 }
    );
  return undefined;
}
