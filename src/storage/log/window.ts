import { Buffer } from "node:buffer";
import type { ByteSource } from "./file.ts";

const WINDOW_BYTES = 0x4_0000;
/** The header and the mark after it fit in this. */
const START_BYTES = 64;

/** Reads a file through one reused piece of memory. What it returns is valid until the next call. */
export class Window {
  /** Nothing past this is read. It shrinks if a writer cuts the file. */
  size = 0;
  /** What is in memory, and where in the file that starts. */
  bytes: Buffer = Buffer.alloc(0);
  start = 0;
  readonly #source: ByteSource;
  readonly #maxBytes: number;
  #memory = Buffer.allocUnsafeSlow(WINDOW_BYTES);

  constructor(source: ByteSource, maxBytes: number) {
    this.#source = source;
    this.#maxBytes = maxBytes;
  }

  /** Takes the file as it is now. */
  async refresh(): Promise<void> {
    this.forget();
    this.size = await this.#source.size();
  }

  forget(): void {
    this.bytes = this.#memory.subarray(0, 0);
  }

  /** `length` bytes from `position`, or with `andMore` all that is in memory. Fewer where the file ends. */
  async at(position: number, length: number, andMore: boolean = false): Promise<Buffer> {
    if (position < this.start || position + length > this.start + this.bytes.length) await this.#fill(position, length);
    const at = position - this.start;
    return this.bytes.subarray(at, andMore ? undefined : at + length);
  }

  async #fill(position: number, length: number): Promise<void> {
    if (length > this.#memory.length)
      this.#memory = Buffer.allocUnsafeSlow(Math.max(length, Math.min(this.#memory.length * 2, this.#maxBytes)));
    // A follower reads the header at each change, and has no use for the records after it.
    const wanted = Math.min(
      position === 0 ? Math.max(length, START_BYTES) : Math.max(length, WINDOW_BYTES),
      this.size - position,
    );
    let filled = 0;
    while (filled < wanted) {
      const count = await this.#source.read(this.#memory.subarray(filled, wanted), position + filled);
      if (count === 0) break;
      filled += count;
    }
    if (filled < wanted) this.size = position + filled;
    this.bytes = this.#memory.subarray(0, filled);
    this.start = position;
  }
}
