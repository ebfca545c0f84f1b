import { DecodeError, type DecodeErrorCode } from "../core/errors.ts";
import type { BinaryInput } from "../core/options.ts";
import { wrongInput } from "./diagnosis.ts";
import { afterVarint, varintBetween } from "./varint.ts";

/** An input up to this size is copied to a reused buffer, which costs less than making a DataView of it. */
export const COPIED_MAX_BYTES = 4096;

const BYTES_ADVICE = "ask the store for bytes, as with getBuffer in ioredis, or pass the text of stringify to parse";

/** The bytes of any view or buffer, without copying. A detached one has none. */
export function bytesOf(input: BinaryInput): Uint8Array {
  if (input instanceof Uint8Array && input.length > 0) return input;
  if (!ArrayBuffer.isView(input) && typeof input?.byteLength !== "number")
    throw wrongInput("a typed array, DataView or ArrayBuffer", input, BYTES_ADVICE);
  // The buffer is asked first, since the getters of a detached DataView throw.
  if ((ArrayBuffer.isView(input) ? input.buffer : input).byteLength === 0) return new Uint8Array(0);
  return ArrayBuffer.isView(input)
    ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength)
    : new Uint8Array(input);
}

/** Whether the memory behind `bytes` is neither shared nor resizable. */
export function isSteady({ buffer }: Uint8Array): boolean {
  return buffer[Symbol.toStringTag] === "ArrayBuffer" && !(buffer as ArrayBuffer).resizable;
}

/** A cursor that never reads past the end of its input. Little-endian throughout. */
export class Reader {
  readonly #scratch = new Uint8Array(COPIED_MAX_BYTES);
  readonly #scratchView = new DataView(this.#scratch.buffer);
  /** The input, or a scratch copy with stale bytes past `end`. It is never a Buffer, so `slice` makes a copy. */
  bytes: Uint8Array = this.#scratch;
  view: DataView = this.#scratchView;
  offset = 0;
  end = 0;

  begin(input: Uint8Array): void {
    const { length } = input;
    this.offset = 0;
    this.end = length;
    if (length > COPIED_MAX_BYTES) {
      const { buffer, byteOffset } = input;
      this.bytes = new Uint8Array(buffer, byteOffset, length);
      this.view = new DataView(buffer, byteOffset, length);
    } else if (length > 0) this.#scratch.set(input);
  }

  /** Lets go of the input. */
  reset(): void {
    this.bytes = this.#scratch;
    this.view = this.#scratchView;
  }

  fail(code: DecodeErrorCode, reason: string, offset: number, cause?: unknown): never {
    throw new DecodeError(code, reason, offset, cause === undefined ? undefined : { cause });
  }

  /** Steps over `byteLength` bytes and returns where they start. */
  take(byteLength: number): number {
    const at = this.offset;
    if (byteLength > this.end - at) this.#truncated(byteLength, at);
    this.offset = at + byteLength;
    return at;
  }

  #truncated(byteLength: number, at: number): never {
    this.fail("TRUNCATED", `the input ends early: ${byteLength} needed, ${this.end - at} left`, at);
  }

  u8(): number {
    return this.bytes[this.take(1)];
  }

  /** A `u8` that must not be above `max`. */
  choice(what: string, max: number): number {
    const value = this.u8();
    return value <= max ? value : this.fail("MALFORMED", `invalid ${what} ${value}`, this.offset - 1);
  }

  i32(): number {
    return this.view.getInt32(this.take(4), true);
  }

  /** Reads an `i32` at `at`, without moving the cursor. */
  i32At(at: number): number {
    if (at + 4 > this.end) this.#truncated(4, at);
    return this.view.getInt32(at, true);
  }

  u32(): number {
    return this.view.getUint32(this.take(4), true);
  }

  /** The result is rounded above 2^53, where it is too large for any length anyway. */
  u64(): number {
    const low = this.u32();
    const high = this.u32();
    return high === 0 ? low : low + high * 0x1_0000_0000;
  }

  varint(): number {
    const { bytes, offset } = this;
    const first = this.u8();
    if (first < 0x80) return first;
    this.take(afterVarint(bytes, offset, this.end) - this.offset);
    const value = varintBetween(bytes, offset, this.offset);
    return value <= Number.MAX_SAFE_INTEGER ? value : this.fail("MALFORMED", "a varint is too large", offset);
  }

  f64(): number {
    return this.view.getFloat64(this.take(8), true);
  }

  /** The next byte, without taking it, or `undefined` at the end. */
  peek(): number | undefined {
    return this.offset < this.end ? this.bytes[this.offset] : undefined;
  }

  /** Steps over `magic` if it comes next. Input that ends inside the magic counts as truncated. */
  takeMagic(magic: readonly number[]): boolean {
    const count = Math.min(magic.length, this.end - this.offset);
    for (let i = 0; i < count; i++) if (this.bytes[this.offset + i] !== magic[i]) return false;
    if (count > 0) this.take(magic.length);
    return count > 0;
  }

  /** A view of the next `byteLength` bytes, valid until the call ends. */
  borrow(byteLength: number): Uint8Array {
    return this.bytes.subarray(this.take(byteLength), this.offset);
  }

  /** Reads the next `byteLength` bytes as UTF-8. They are copied, since browsers decode no shared or resizable memory. */
  utf8(byteLength: number): string {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(this.borrow(byteLength).slice());
  }

  /** Layout: `u32` length, bytes. Returns a copy. */
  sized(): Uint8Array<ArrayBuffer> {
    return this.borrow(this.u32()).slice();
  }
}
