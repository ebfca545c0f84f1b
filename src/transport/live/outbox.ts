import type { Payload } from "../../core/format.ts";
import { HEAD, type LiveFrameType, MAX_HEADER_BYTES, writeHeader } from "./frames.ts";

const FIRST_BYTES = 512;
/** Larger memory is handed on with the chunk. Smaller memory is kept, and the chunk is a copy. */
const KEPT_MAX_BYTES = 0x8000;

/** The frames that are written but not yet read, which will be one chunk. */
export class Outbox {
  #bytes = new Uint8Array(FIRST_BYTES);
  length: number = HEAD.length;

  constructor() {
    this.#bytes.set(HEAD);
  }

  /** Adds a frame, and releases its payload. */
  add(type: LiveFrameType, id: number, payload?: Payload): void {
    try {
      const size = payload?.measure() ?? 0;
      const needed = this.length + MAX_HEADER_BYTES + size;
      if (needed > this.#bytes.length) this.#grow(Math.max(needed, 2 * this.#bytes.length));
      const at = writeHeader(this.#bytes, this.length, type, id, size);
      payload?.copyTo(this.#bytes, at);
      this.length = at + size;
    } finally {
      payload?.release();
    }
  }

  #grow(capacity: number): void {
    const grown = new Uint8Array(capacity);
    grown.set(this.#bytes.subarray(0, this.length));
    this.#bytes = grown;
  }

  /** Empties the outbox. The caller owns the result. */
  take(): Uint8Array<ArrayBuffer> {
    const bytes = this.#bytes;
    const { length } = this;
    this.length = 0;
    if (bytes.length <= KEPT_MAX_BYTES) return bytes.slice(0, length);
    this.#bytes = new Uint8Array(0);
    return bytes.subarray(0, length);
  }
}
