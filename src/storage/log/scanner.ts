import { Buffer } from "node:buffer";
import { LogError } from "../errors.ts";
import type { ByteSource } from "./file.ts";
import {
  FILE_HEADER,
  isIntact,
  LOG_MAGIC,
  LOG_VERSION,
  RECORD_HEAD_BYTES,
  RECORD_OVERHEAD_BYTES,
  type RecordCodec,
  recordSize,
  undecodable,
} from "./records.ts";

/** The end of a file that holds less than a whole record. */
export interface TornTail {
  /** Where the whole records end. */
  offset: number;
  /** How many bytes follow. */
  byteLength: number;
}

const WINDOW_BYTES = 0x4_0000;

/** Reads a log's records in order, through one reused window, and tells a torn tail from corruption. */
export class Scanner {
  /** Where the record returned last starts. */
  start = 0;
  /** Where it ends. 0 while the file has no whole header. */
  end = 0;
  readonly #source: ByteSource;
  readonly #maxBytes: number;
  #size = 0;
  #memory = Buffer.allocUnsafeSlow(WINDOW_BYTES);
  #window = this.#memory.subarray(0, 0);
  #windowStart = 0;

  constructor(source: ByteSource, maxBytes: number) {
    this.#source = source;
    this.#maxBytes = maxBytes;
  }

  /** Checks the header. Records appended after this are not seen. */
  async begin(): Promise<void> {
    this.#size = await this.#source.size();
    const header = await this.#bytesAt(0, FILE_HEADER.length);
    if (header.equals(FILE_HEADER.subarray(0, header.length))) {
      if (header.length === FILE_HEADER.length) this.end = header.length;
    } else if (header.length === FILE_HEADER.length && LOG_MAGIC.equals(header.subarray(0, LOG_MAGIC.length))) {
      const found = header.readUInt32LE(LOG_MAGIC.length);
      throw new LogError(
        "UNSUPPORTED_VERSION",
        `expected log format ${LOG_VERSION}, found ${found}: upgrade clonewire`,
        { offset: 0 },
      );
    } else
      throw new LogError("NOT_A_LOG", "the file does not start like a clonewire log: check the path", { offset: 0 });
  }

  /** Once `next` has returned `undefined`. */
  get tornTail(): TornTail | undefined {
    return this.#size > this.end ? { offset: this.end, byteLength: this.#size - this.end } : undefined;
  }

  /** The next record if it is already in memory, which saves an `await`. Valid until the scanner is used again. */
  buffered(): Buffer | undefined {
    const at = this.end - this.#windowStart;
    const window = this.#window;
    const size = this.end > 0 && at >= 0 && at + RECORD_HEAD_BYTES <= window.length ? recordSize(window, at) : 0;
    if (size === 0 || at + size > window.length || size - RECORD_OVERHEAD_BYTES > this.#maxBytes) return undefined;
    const record = window.subarray(at, at + size);
    if (!isIntact(record)) return undefined;
    this.start = this.end;
    this.end += size;
    return record;
  }

  /** The next record, or `undefined` at the end or at a torn tail. Valid until the scanner is used again. */
  async next(): Promise<Buffer | undefined> {
    if (this.end === 0) return undefined;
    // A live writer may roll back and rewrite the tail between two reads, so damage has to be seen twice.
    for (let attempt = 0; attempt < 2; attempt++) {
      const head = await this.#bytesAt(this.end, RECORD_HEAD_BYTES);
      if (head.length < RECORD_HEAD_BYTES) return undefined;
      const size = recordSize(head, 0);
      if (this.end + size > this.#size) return undefined;
      if (size - RECORD_OVERHEAD_BYTES > this.#maxBytes) {
        throw new LogError(
          "LIMIT",
          `the record at byte ${this.end} is over maxBytes (${this.#maxBytes}): raise that option`,
          { offset: this.end },
        );
      }
      await this.#bytesAt(this.end, size);
      const record = this.buffered();
      if (record !== undefined) return record;
      if (size > 0 ? this.end + size >= this.#size : !(await this.#hasRecordAfter(this.end))) return undefined;
      this.#window = this.#memory.subarray(0, 0);
    }
    const advice = "the records before it can be read; restore the file, or cut it there to give up the rest";
    throw new LogError("CORRUPT", `the record at byte ${this.end} is damaged: ${advice}`, { offset: this.end });
  }

  /** Reads again the record returned last. */
  lastRecord(): Promise<Buffer> {
    return this.#bytesAt(this.start, this.end - this.start);
  }

  /** The value of the record returned last. */
  decode(record: Buffer, codec: RecordCodec): unknown {
    try {
      return codec.decode(record);
    } catch (cause) {
      throw undecodable(cause, this.start);
    }
  }

  async #hasRecordAfter(offset: number): Promise<boolean> {
    // Many valid heads with bad bodies would make this quadratic. They are no unfinished append either.
    let budget = 2 * (this.#size - offset);
    for (let at = offset + 1; at + RECORD_OVERHEAD_BYTES < this.#size; ) {
      const bytes = await this.#bytesAt(at, RECORD_HEAD_BYTES, true);
      let size = 0;
      for (let i = 0; size === 0 && i + RECORD_HEAD_BYTES <= bytes.length; i++, at++) {
        if (at + bytes.readUInt32LE(i) + RECORD_OVERHEAD_BYTES <= this.#size) size = recordSize(bytes, i);
      }
      if (size === 0) continue;
      budget -= size;
      if (budget < 0 || size - RECORD_OVERHEAD_BYTES > this.#maxBytes) return true;
      const record = await this.#bytesAt(at - 1, size);
      if (record.length === size && isIntact(record)) return true;
    }
    return false;
  }

  /** `length` bytes from `position`, or with `andMore` all that the window has. Fewer where the file ends. */
  async #bytesAt(position: number, length: number, andMore: boolean = false): Promise<Buffer> {
    if (position < this.#windowStart || position + length > this.#windowStart + this.#window.length)
      await this.#fill(position, length);
    const at = position - this.#windowStart;
    return this.#window.subarray(at, andMore ? undefined : at + length);
  }

  async #fill(position: number, length: number): Promise<void> {
    if (length > this.#memory.length)
      this.#memory = Buffer.allocUnsafeSlow(Math.max(length, Math.min(this.#memory.length * 2, this.#maxBytes)));
    const wanted = Math.min(Math.max(length, WINDOW_BYTES), this.#size - position);
    let filled = 0;
    while (filled < wanted) {
      const count = await this.#source.read(this.#memory.subarray(filled, wanted), position + filled);
      // A writer has cut the file since its size was taken.
      if (count === 0) break;
      filled += count;
    }
    if (filled < wanted) this.#size = position + filled;
    this.#window = this.#memory.subarray(0, filled);
    this.#windowStart = position;
  }
}
