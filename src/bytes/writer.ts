import { indexWidth } from "../bun/layout.ts";
import { Refusal } from "../core/errors.ts";
import { allocate, copyOf } from "../core/platform.ts";

/** Bytes that belong at a scratch offset but join the rest only when the output is assembled. */
interface Insertion {
  readonly at: number;
  bytes: Uint8Array;
}

const INITIAL_BYTES = 0x4000;
/** A scratch buffer that grew past this is dropped after the call. */
const RETAINED_BYTES = 0x20_0000;
/** The most that a caller reserves beyond what it writes, plus the unused room before the output's start. */
const SLACK_BYTES = 256;
/** From this size, binary data skips the scratch buffer and is copied straight to the output. */
export const BORROW_MIN_BYTES = 0x4000;
/** Copying this many bytes costs about as much as one check for a getter. */
const BYTES_PER_CHECK = 512;

/** A growing scratch buffer, reused between calls, and the insertions that complete it. Little-endian throughout. */
export class Writer {
  bytes: Uint8Array = new Uint8Array(INITIAL_BYTES);
  view: DataView = new DataView(this.bytes.buffer);
  offset = 0;
  /** Where the output begins in the scratch buffer. */
  start = 0;
  /** Above zero while user memory is borrowed: how many more checks for getters are cheaper than a copy. */
  borrowCredit = 0;
  #capacity = 0;
  #maxBytes = 0;
  #insertions: Insertion[] = [];
  #borrowed: Insertion[] = [];
  #insertedBytes = 0;

  begin(offset: number, maxBytes: number): void {
    this.offset = offset;
    this.#maxBytes = maxBytes;
    this.#capacity = Math.min(this.bytes.length, maxBytes + SLACK_BYTES);
  }

  /** Lets go of user memory and of an oversized scratch buffer. */
  reset(): void {
    if (this.#insertions.length > 0) {
      this.#insertions = [];
      this.#borrowed = [];
      this.#insertedBytes = this.borrowCredit = 0;
    }
    if (this.bytes.length > RETAINED_BYTES) this.#use(new Uint8Array(INITIAL_BYTES));
  }

  #use(bytes: Uint8Array): void {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
  }

  /** Makes room for `byteLength` bytes and returns where they start. May replace `bytes` and `view`. */
  reserve(byteLength: number): number {
    if (this.offset + byteLength > this.#capacity) this.#grow(this.offset + byteLength);
    return this.offset;
  }

  #grow(needed: number): void {
    this.checkSize(needed + this.#insertedBytes - SLACK_BYTES);
    const written = this.bytes.subarray(0, this.offset);
    this.#capacity = Math.min(Math.max(needed + SLACK_BYTES, this.#capacity * 2), this.#maxBytes + SLACK_BYTES);
    this.#use(allocate(this.#capacity));
    this.bytes.set(written);
  }

  /** Refuses a payload that will have at least `byteLength` bytes, if that is too many. */
  checkSize(byteLength: number): void {
    if (byteLength > this.#maxBytes) throw new Refusal("LIMIT", `the payload exceeds ${this.#maxBytes} bytes`);
  }

  u8(value: number): void {
    const at = this.reserve(1);
    this.bytes[at] = value;
    this.offset = at + 1;
  }

  u32(value: number): void {
    const at = this.reserve(4);
    this.view.setUint32(at, value, true);
    this.offset = at + 4;
  }

  /** A `u8` and a `u32`. */
  tagged(tag: number, value: number): void {
    const at = this.reserve(5);
    this.view.setUint8(at, tag);
    this.view.setUint32(at + 1, value, true);
    this.offset = at + 5;
  }

  u64(value: number): void {
    this.u32(value);
    this.u32(value / 0x1_0000_0000);
  }

  /** A `u8` and an `f64`. Every NaN is written as 0x7FF8000000000000, whatever bits the engine holds. */
  double(tag: number, value: number): void {
    const at = this.reserve(9);
    const { view } = this;
    view.setUint8(at, tag);
    view.setFloat64(at + 1, value, true);
    if (Number.isNaN(value)) view.setBigUint64(at + 1, 0x7ff8_0000_0000_0000n, true);
    this.offset = at + 9;
  }

  /** A pool index, as wide as a pool of `poolSize` entries needs. */
  index(index: number, poolSize: number): void {
    const at = this.reserve(4);
    this.view.setUint32(at, index, true);
    this.offset = at + indexWidth(poolSize);
  }

  /** Large data is borrowed, not copied: call `settle` before anything may change it. */
  raw(bytes: Uint8Array): void {
    const { length } = bytes;
    if (length >= BORROW_MIN_BYTES) {
      this.#borrowed.push(this.insert(this.offset, bytes));
      this.borrowCredit += Math.ceil(length / BYTES_PER_CHECK);
      return;
    }
    const at = this.reserve(length);
    this.bytes.set(bytes, at);
    this.offset = at + length;
  }

  /** Layout: `u32` length, bytes. */
  sized(bytes: Uint8Array): void {
    this.u32(bytes.length);
    this.raw(bytes);
  }

  /** Copies all borrowed data, so that later changes to it do not reach the output. */
  settle(): void {
    for (const insertion of this.#borrowed.splice(0)) insertion.bytes = copyOf(insertion.bytes);
    this.borrowCredit = 0;
  }

  /** Puts `bytes` before the scratch byte at `at`, without moving anything yet. */
  insert(at: number, bytes: Uint8Array): Insertion {
    this.#insertedBytes += bytes.length;
    this.checkSize(this.offset + this.#insertedBytes - SLACK_BYTES);
    const insertion = { at, bytes };
    this.#insertions.push(insertion);
    return insertion;
  }

  /** The size of the output from the scratch offset `at` to its end. */
  lengthFrom(at: number): number {
    let length = this.offset - at;
    for (const insertion of this.#insertions) if (insertion.at > at) length += insertion.bytes.length;
    return length;
  }

  /** The size of the finished output. Refuses one that is too large or has lost borrowed data. */
  measure(): number {
    const byteLength = this.offset - this.start + this.#insertedBytes;
    this.checkSize(byteLength);
    if (this.#insertedBytes > 0 && byteLength !== this.lengthFrom(this.start)) {
      throw new Refusal("UNCLONEABLE", "a buffer was detached or shrunk while it was being written");
    }
    return byteLength;
  }

  /** Assembles the output in `target`, which must have room, and returns the offset after it. */
  copyTo(target: Uint8Array, offset: number): number {
    if (this.borrowCredit > 0 && this.#borrowed.some(({ bytes }) => bytes.buffer === target.buffer)) this.settle();
    let from = this.start;
    let to = offset;
    if (this.#insertions.length > 1) this.#insertions.sort((a, b) => a.at - b.at);
    for (const { at, bytes } of this.#insertions) {
      target.set(this.bytes.subarray(from, at), to);
      to += at - from;
      target.set(bytes, to);
      to += bytes.length;
      from = at;
    }
    target.set(this.bytes.subarray(from, this.offset), to);
    return to + this.offset - from;
  }
}
