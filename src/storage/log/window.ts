import { Buffer } from "node:buffer";
import type { ByteSource } from "./file.ts";
import { RECORD_HEAD_BYTES, RECORD_OVERHEAD_BYTES, recordSize } from "./records.ts";

const READ_AHEAD_BYTES = 0x4_0000;
/** The header and the mark after it fit in this. */
const START_BYTES = 64;

/** Reads a file through one reused piece of memory. What it returns is valid until the next call. */
export class FileWindow {
  /** Nothing past this is read. It shrinks if a writer cuts the file. */
  size = 0;
  /** What is in memory, and where in the file that starts. */
  bytes: Buffer = Buffer.alloc(0);
  start = 0;
  readonly #source: ByteSource;
  readonly #maxBytes: number;
  #memory = Buffer.allocUnsafeSlow(READ_AHEAD_BYTES);

  constructor(source: ByteSource, maxBytes: number) {
    this.#source = source;
    this.#maxBytes = maxBytes;
  }

  /** Forgets what is in memory, and takes the file's present size. */
  async refresh(): Promise<void> {
    this.bytes = this.#memory.subarray(0, 0);
    this.size = await this.#source.size();
  }

  /** Whether these bytes of the file are in memory. */
  holds(offset: number, length: number): boolean {
    return offset >= this.start && offset + length <= this.start + this.bytes.length;
  }

  /** `length` bytes from `offset`, or fewer where the file ends. */
  async at(offset: number, length: number): Promise<Buffer> {
    if (!this.holds(offset, length)) await this.#fill(offset, length);
    const at = offset - this.start;
    return this.bytes.subarray(at, at + length);
  }

  async has(offset: number, bytes: Buffer): Promise<boolean> {
    return offset >= 0 && (await this.at(offset, bytes.length)).equals(bytes);
  }

  /** The first offset from `start` on with a head that `accepts` takes and whose record fits in the file, or else the file's size. */
  async findHead(start: number, accepts: (bytes: Buffer, at: number) => boolean): Promise<number> {
    for (let offset = start; offset + RECORD_OVERHEAD_BYTES < this.size; ) {
      await this.at(offset, RECORD_HEAD_BYTES);
      const { bytes } = this;
      for (let at = offset - this.start; at + RECORD_HEAD_BYTES <= bytes.length; at++, offset++)
        if (offset + recordSize(bytes, at) <= this.size && accepts(bytes, at)) return offset;
    }
    return this.size;
  }

  async #fill(offset: number, length: number): Promise<void> {
    if (length > this.#memory.length)
      this.#memory = Buffer.allocUnsafeSlow(Math.max(length, Math.min(this.#memory.length * 2, this.#maxBytes)));
    // A follower reads the header at each change, and has no use for the records after it.
    const wanted = Math.min(Math.max(length, offset === 0 ? START_BYTES : READ_AHEAD_BYTES), this.size - offset);
    let filled = 0;
    while (filled < wanted) {
      const count = await this.#source.read(this.#memory.subarray(filled, wanted), offset + filled);
      if (count === 0) break;
      filled += count;
    }
    if (filled < wanted) this.size = offset + filled;
    this.bytes = this.#memory.subarray(0, filled);
    this.start = offset;
  }
}
