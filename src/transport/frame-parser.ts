import { ENVELOPE_MAGIC } from "../bun/layout.ts";
import { allocate, copyOf } from "../bytes/memory.ts";
import { DecodeError } from "../core/errors.ts";
import { FrameType, HEADER_BYTES, type WireFrame } from "./frames.ts";

const EMPTY: Uint8Array = /* @__PURE__ */ new Uint8Array(0);

function wordOf(bytes: Uint8Array, at: number): number {
  return (bytes[at + 1] | (bytes[at + 2] << 8) | (bytes[at + 3] << 16) | (bytes[at + 4] << 24)) >>> 0;
}

/** Cuts a byte stream into frames, however it is chunked, in linear time. */
export class FrameParser {
  readonly #maxBytes: number;
  #chunk = EMPTY;
  #cursor = 0;
  /** The start of a frame that spans chunks. It grows with what arrives, not with what the header declares. */
  #partial = EMPTY;
  #partialLength = 0;
  /** Where the next frame starts in the stream. */
  #offset = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Borrows `chunk` until `next` returns `undefined`, which must happen before the next push. */
  push(chunk: Uint8Array): void {
    // A plain view, because a Buffer's `subarray` is slower.
    this.#chunk = new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.length);
    this.#cursor = 0;
  }

  /** Returns `undefined` when more bytes are needed. */
  next(): WireFrame | undefined {
    const at = this.#cursor;
    const left = this.#chunk.length - at;
    if (this.#partialLength === 0 && left >= HEADER_BYTES) {
      const size = this.#sizeOf(this.#chunk, at);
      if (size <= left) {
        this.#cursor += size;
        return this.#frame(this.#chunk, at, size);
      }
    }
    if (!this.#gather(HEADER_BYTES)) return undefined;
    const size = this.#sizeOf(this.#partial, 0);
    if (!this.#gather(size)) return undefined;
    const frame = this.#frame(this.#partial, 0, size);
    this.#partial = EMPTY;
    this.#partialLength = 0;
    return frame;
  }

  /** The fault to report if the stream ends here. */
  unfinished(): DecodeError | undefined {
    if (this.#partialLength === 0) return undefined;
    return new DecodeError("TRUNCATED", `the stream ends ${this.#partialLength} bytes into the frame`, this.#offset);
  }

  /** Moves bytes from the chunk until the partial frame has `size`. Returns whether it has. */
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

  /** Checks a header and returns the size of its frame. */
  #sizeOf(bytes: Uint8Array, at: number): number {
    const type = bytes[at];
    if (type === FrameType.Hello) return HEADER_BYTES;
    if (type < FrameType.Hello || type > FrameType.MessageWithBuffers) throw this.#badType(type);
    const length = wordOf(bytes, at);
    const payloadBytes = type === FrameType.MessageWithBuffers ? HEADER_BYTES + length : length;
    if (payloadBytes > this.#maxBytes) {
      throw new DecodeError(
        "LIMIT",
        `a frame declares ${payloadBytes} bytes, over maxBytes (${this.#maxBytes})`,
        this.#offset,
      );
    }
    return HEADER_BYTES + length;
  }

  #badType(type: number): DecodeError {
    const reason = `invalid frame type 0x${type.toString(16)}`;
    if (this.#offset > 0) return new DecodeError("MALFORMED", reason, this.#offset);
    return new DecodeError(
      "FOREIGN_FORMAT",
      `not clonewire or Bun frames (Node's own IPC, JSON, or an unframed payload?): ${reason}`,
      0,
    );
  }

  #frame(bytes: Uint8Array, at: number, size: number): WireFrame {
    const type: FrameType = bytes[at];
    const word = wordOf(bytes, at);
    const skipped = type === FrameType.MessageWithBuffers ? 0 : HEADER_BYTES;
    const offset = this.#offset + skipped;
    this.#offset += size;
    let payload = bytes.subarray(at + skipped, at + size);
    if (type === FrameType.MessageWithBuffers) {
      // The chunk is not ours to write to.
      if (bytes === this.#chunk) payload = copyOf(payload);
      payload.set(ENVELOPE_MAGIC);
    }
    return { type, word, payload, offset };
  }
}
