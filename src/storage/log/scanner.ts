import type { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { damaged, LogError } from "./errors.ts";
import type { ByteSource } from "./file.ts";
import {
  beginsHeader,
  checksumOf,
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
  /** The checksum of the record returned last. */
  checksum: number | undefined;
  /** What the mark after the header says, in a file that has one. */
  origin: Origin | undefined;
  /** The position of the next record. It is right only if the scan began at the file's start, or was given a `position`. */
  nextPosition: number;
  /** Whether a seal follows the last record. It is known once all records are read. */
  isSealed = false;
  /** Called for each mark that gives a position, once `end` is past that mark. */
  onMark: ((mark: PositionMark) => void) | undefined;
  readonly #window: FileWindow;
  readonly #maxBytes: number;

  /** `from` must be 0, or where a record starts. */
  constructor(source: ByteSource, maxBytes: number, from: number = 0, position: number = from) {
    this.#window = new FileWindow(source, maxBytes);
    this.#maxBytes = maxBytes;
    this.end = from;
    this.nextPosition = position;
  }

  /** Each iteration goes on where the last one stopped, with the file as it is then. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer, void> {
    const window = this.#window;
    await this.readHeader();
    if (this.version === undefined) return;
    let lastDamageAt: number | undefined;
    for (;;) {
      const { end } = this;
      // Most records are in memory already, and are not worth an `await`.
      if (!window.holds(end, SEAL.length)) await window.at(end, SEAL.length);
      this.isSealed =
        this.version !== LogVersion.Single && end + SEAL.length === window.size && (await window.has(end, SEAL));
      if (this.isSealed || !window.holds(end, RECORD_HEAD_BYTES)) return;
      const at = end - window.start;
      const head = this.#headAt(at);
      const size = head === Head.Invalid ? 0 : recordSize(window.bytes, at);
      if (end + size > window.size) return;
      this.#checkLimit(head, size);
      if (!window.holds(end, size)) {
        await window.at(end, size);
        continue;
      }
      const record = window.bytes.subarray(at, at + size);
      if (size > 0 && isIntact(record)) {
        this.#stepOver(record, head);
        if (head !== Head.Mark) yield record;
        continue;
      }
      if (!(await this.#wasSynced(size))) return;
      // A writer may have taken back a batch and written another between our reads, so damage must be seen twice.
      if (lastDamageAt === end) throw damaged(end);
      lastDamageAt = end;
      await window.refresh();
    }
  }

  /** Sets `version` and `origin` from the file as it is now. */
  async readHeader(): Promise<void> {
    await this.#window.refresh();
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

  /** The kind of the head at the index `at` of the window. A kind that this version of the format lacks is invalid. */
  #headAt(at: number): Head {
    const head = headAt(this.#window.bytes, at);
    if (head === Head.Joined && this.version === LogVersion.Single) return Head.Invalid;
    return head === Head.Mark && (this.version as LogVersion) < LogVersion.Marked ? Head.Invalid : head;
  }

  /** `maxBytes` limits the user's values, so a small limit does not refuse the log's own marks. */
  #checkLimit(head: Head, size: number): void {
    if (size - RECORD_OVERHEAD_BYTES <= this.#maxBytes || (head === Head.Mark && size <= ORIGIN_MARK_BYTES)) return;
    const message = `the record at byte ${this.end} is over maxBytes (${this.#maxBytes}): raise that option`;
    throw new LogError("LIMIT", message, { offset: this.end });
  }

  #stepOver(record: Buffer, head: Head): void {
    const mark = head === Head.Mark ? positionIn(record) : undefined;
    if (head !== Head.Mark) {
      this.start = this.end;
      this.checksum = checksumOf(record);
    } else if (mark === undefined && record.length !== ORIGIN_MARK_BYTES) throw damaged(this.end);
    // A mark is synced before anything follows it, so it too starts a batch.
    if (head !== Head.Joined) this.batchStart = this.end;
    this.end += record.length;
    this.nextPosition = mark?.position ?? this.nextPosition + record.length;
    if (mark !== undefined) this.onMark?.(mark);
  }

  /**
   * Whether the bad record at `end` was once synced, which makes it damage and not a torn tail. A later batch or a seal proves
   * that. `size` is 0 if the record's head is bad too.
   */
  async #wasSynced(size: number): Promise<boolean> {
    if (this.version === LogVersion.Single)
      return size > 0 ? this.end + size < this.#window.size : this.#hasLeadingRecordFrom(this.end + 1);
    const sealStart = this.#window.size - SEAL.length;
    if (sealStart > this.end && (await this.#window.has(sealStart, SEAL))) return true;
    return this.#hasLeadingRecordFrom(this.end + Math.max(size, 1));
  }

  lastBatch(): Promise<Buffer> {
    return this.#window.at(this.batchStart, this.end - this.batchStart);
  }

  async #hasLeadingRecordFrom(offset: number): Promise<boolean> {
    // Checking many valid heads with bad bodies would take quadratic time. No crash leaves those, so they count as damage.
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

/** Which journal a file belongs to. It is `undefined` while the file has neither a mark nor a record. */
export async function originOf(source: ByteSource, maxBytes: number): Promise<Origin | undefined> {
  const scanner = new Scanner(source, maxBytes);
  await scanner.readHeader();
  if (scanner.origin !== undefined) return scanner.origin;
  // A journal from before version 3 has no mark, so the hash of its first record serves as its id.
  for await (const record of scanner)
    return (
      scanner.origin ?? { id: createHash("sha256").update(recordPayload(record)).digest("hex").slice(0, 32), base: 0 }
    );
  return undefined;
}
