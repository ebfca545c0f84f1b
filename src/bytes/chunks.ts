import { DecodeError } from "../core/errors.ts";
import { tooLargeReason } from "../core/options.ts";
import { allocate, copyOf } from "./memory.ts";

/** Resolves with the next chunk, which stays valid until the next call, or with `undefined` at the end. */
export type NextChunk = () => Promise<Uint8Array | undefined>;

const EMPTY: Uint8Array = /* @__PURE__ */ new Uint8Array(0);

/** A cursor over bytes that arrive in chunks of any size. */
export class Chunks {
  /** How many bytes have been stepped over. */
  offset = 0;
  readonly #next: NextChunk;
  readonly #maxBytes: number;
  /** The unread bytes are `#joined`, which was put together from several chunks, and then `#rest` of the last chunk. */
  #joined = EMPTY;
  #rest = EMPTY;
  /** Where bytes are put together. It is reused, so that a long input leaves no garbage. */
  #room = EMPTY;

  constructor(next: NextChunk, maxBytes: number) {
    this.#next = next;
    this.#maxBytes = maxBytes;
  }

  /** Throws if reading `byteLength` more bytes would exceed `maxBytes`. */
  checkSize(byteLength: number): void {
    if (this.offset + byteLength > this.#maxBytes)
      throw new DecodeError("LIMIT", tooLargeReason(this.#maxBytes), this.offset);
  }

  /** Shows at least `byteLength` bytes, unless the input ends sooner. They stay valid until the next call. */
  async peek(byteLength: number): Promise<Uint8Array> {
    if (this.#joined.length >= byteLength) return this.#joined;
    while (this.#joined.length + this.#rest.length === 0) if (!(await this.#load())) return EMPTY;
    if (this.#joined.length === 0 && this.#rest.length >= byteLength) return this.#rest;
    if (this.#room.length < byteLength) this.#room = allocate(byteLength);
    const joined = this.#room;
    let filled = this.#joined.length;
    joined.set(this.#joined);
    do {
      const piece = this.#rest.subarray(0, byteLength - filled);
      joined.set(piece, filled);
      filled += piece.length;
      this.#rest = this.#rest.subarray(piece.length);
    } while (filled < byteLength && (await this.#load()));
    this.#joined = joined.subarray(0, filled);
    return this.#joined;
  }

  /** Like `peek`, for bytes that must be there. */
  async need(byteLength: number): Promise<Uint8Array> {
    this.checkSize(byteLength);
    const bytes = await this.peek(byteLength);
    if (bytes.length >= byteLength) return bytes;
    throw new DecodeError("TRUNCATED", `the input ends early: ${byteLength} needed, ${bytes.length} left`, this.offset);
  }

  /** Steps over bytes that the last `peek` has shown. */
  skip(byteLength: number): void {
    if (this.#joined.length > 0) this.#joined = this.#joined.subarray(byteLength);
    else this.#rest = this.#rest.subarray(byteLength);
    this.offset += byteLength;
  }

  /** Copies of all the bytes that are left. */
  async *copies(): AsyncGenerator<Uint8Array, void> {
    for (let bytes = await this.peek(1); bytes.length > 0; bytes = await this.peek(1)) {
      this.checkSize(bytes.length);
      this.skip(bytes.length);
      yield copyOf(bytes);
    }
  }

  async #load(): Promise<boolean> {
    const chunk = await this.#next();
    this.#rest = chunk ?? EMPTY;
    return chunk !== undefined;
  }
}

export function chunksOf(bytes: Uint8Array, maxBytes: number): Chunks {
  const left = [bytes];
  return new Chunks(async () => left.pop(), maxBytes);
}
