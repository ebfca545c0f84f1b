import { allocate } from "../bytes/memory.ts";
import { DecodeError } from "../core/errors.ts";
import type { Payload } from "../core/format.ts";

const NO_BYTES_YET: Uint8Array = /* @__PURE__ */ new Uint8Array(0);

/** Cuts a byte stream into frames, however it is chunked, in linear time. */
export abstract class FrameCutter<Cut> {
  protected readonly maxBytes: number;
  #chunk = NO_BYTES_YET;
  #cursor = 0;
  /** The start of a frame that spans chunks. It grows only as bytes arrive, so a false length claims no memory. */
  #partial = NO_BYTES_YET;
  #partialLength = 0;
  #offset = 0;

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  /**
   * Checks the header of the frame at `at`, which is `offset` bytes into the stream, and returns the frame's size. If the
   * bytes up to `end` do not show that yet, it returns a size that the frame has at least, and that reaches past `end`.
   */
  protected abstract sizeOf(bytes: Uint8Array, at: number, end: number, offset: number): number;

  /** `isBorrowed` says that `bytes` are part of a chunk, which is not ours to write to. */
  protected abstract frameOf(bytes: Uint8Array, offset: number, isBorrowed: boolean): Cut;

  /** Borrows `chunk` until `next` returns `undefined`, which must happen before the next push. */
  push(chunk: Uint8Array): void {
    // A plain view, because a Buffer's `subarray` is slower.
    this.#chunk = new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.length);
    this.#cursor = 0;
  }

  /** Returns `undefined` when more bytes are needed. */
  next(): Cut | undefined {
    const at = this.#cursor;
    const left = this.#chunk.length - at;
    if (this.#partialLength === 0 && left > 0) {
      const size = this.sizeOf(this.#chunk, at, this.#chunk.length, this.#offset);
      if (size <= left) {
        this.#cursor += size;
        return this.#frame(this.#chunk, at, size);
      }
    }
    let size = Math.max(this.#partialLength, 1);
    for (let known = 0; known !== size; size = this.sizeOf(this.#partial, 0, known, this.#offset)) {
      if (!this.#gather(size)) return undefined;
      known = size;
    }
    const frame = this.#frame(this.#partial, 0, size);
    this.#partial = NO_BYTES_YET;
    this.#partialLength = 0;
    return frame;
  }

  /** Where the next frame starts in the stream. */
  protected get offset(): number {
    return this.#offset;
  }

  /** The fault to report if the stream ends here. */
  unfinished(): DecodeError | undefined {
    if (this.#partialLength === 0) return undefined;
    return new DecodeError("TRUNCATED", `the stream ends ${this.#partialLength} bytes into the frame`, this.#offset);
  }

  /** Moves bytes from the chunk until the partial frame has `size` bytes. Returns `false` if the chunk runs out. */
  #gather(size: number): boolean {
    const count = Math.min(size - this.#partialLength, this.#chunk.length - this.#cursor);
    if (count > 0) {
      const length = this.#partialLength + count;
      if (length > this.#partial.length) {
        const grown = allocate(Math.min(length * 4, size));
        grown.set(this.#partial.subarray(0, this.#partialLength));
        this.#partial = grown;
      }
      this.#partial.set(this.#chunk.subarray(this.#cursor, this.#cursor + count), this.#partialLength);
      this.#cursor += count;
      this.#partialLength = length;
    }
    return this.#partialLength >= size;
  }

  #frame(bytes: Uint8Array, at: number, size: number): Cut {
    this.#offset += size;
    return this.frameOf(bytes.subarray(at, at + size), this.#offset - size, bytes === this.#chunk);
  }
}

/** Reads a little-endian `u32`. */
export function wordAt(bytes: Uint8Array, at: number): number {
  return (bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)) >>> 0;
}

/** Assembles a payload behind room for a header, in memory from `memoryOf`, and releases it. */
export function afterHeader<Memory extends Uint8Array>(
  payload: Payload,
  headerBytes: number,
  memoryOf: (byteLength: number) => Memory,
): Memory {
  try {
    const frame = memoryOf(headerBytes + payload.measure());
    payload.copyTo(frame, headerBytes);
    return frame;
  } finally {
    payload.release();
  }
}

export function checkFrameSize(payloadBytes: number, maxBytes: number, offset: number): void {
  if (payloadBytes > maxBytes)
    throw new DecodeError("LIMIT", `a frame declares ${payloadBytes} bytes, over maxBytes (${maxBytes})`, offset);
}
