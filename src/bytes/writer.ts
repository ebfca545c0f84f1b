// A writer appends to a scratch buffer and never shifts bytes to make room. Large binary data, and bytes that turn out
// to be needed at an earlier offset, are noted as insertions. `copyTo` merges the two in its one copy to the output.

import { Refusal } from "../core/errors.ts";
import { type List, newList } from "../core/intrinsics.ts";
import { tooLargeReason } from "../core/options.ts";
import { allocate, copyOf } from "./memory.ts";
import { putVarint } from "./varint.ts";

/** Bytes that wait outside the scratch buffer. */
export interface Piece {
  bytes: Uint8Array;
  /** The resizable ArrayBuffer behind `bytes`, if any. `copyTo` shrinks it to 0, which frees its memory at once. */
  readonly store: ArrayBuffer | undefined;
}

/** A piece that belongs at a scratch offset, but joins the rest only when the output is assembled. */
interface Insertion extends Piece {
  readonly at: number;
  /** How many bytes of the scratch buffer it takes the place of. */
  readonly replacedBytes: number;
}

/** The output between two scratch offsets, with all that is inserted at them or between them. */
interface OutputSpan {
  readonly from: number;
  readonly to: number;
}

const INITIAL_BYTES = 0x4000;
const KEPT_PREFIXES = 512;
/** A scratch buffer that grew past this is dropped after the call. */
const RETAINED_BYTES = 0x20_0000;
/** Room that is always free past `limit`, so that one check covers a key, a tag and a short value. */
export const SLACK_BYTES = 512;
/** The walk may pass `maxBytes` by this much, as some bytes, like an unused head, are dropped. `measure` is exact. */
const GRACE_BYTES = 256;
/** From this size, binary data is worth keeping out of the scratch buffer. */
export const BULK_BYTES = 0x4000;
/** Data that waits outside the scratch buffer does so in pieces up to this size. */
export const PIECE_BYTES = 0x80_0000;
/** The least size of a piece that gets a resizable store. Each is a memory mapping, of which a process has few. */
export const MAPPED_MIN_BYTES = 0x4_0000;

/** A growing scratch buffer, reused between calls, and the insertions that complete it. Little-endian throughout. */
export class Writer {
  bytes: Uint8Array = new Uint8Array(INITIAL_BYTES);
  view: DataView = new DataView(this.bytes.buffer);
  offset = 0;
  /** Where the output begins in the scratch buffer. */
  start = 0;
  /** Past this offset, `grow` must come before the next write. */
  limit = 0;
  #maxBytes = 0;
  readonly #insertions = new Set<Insertion>();
  #insertedBytes = 0;
  /** Views of the start of the scratch buffer, by their length. */
  #prefixes: List<Uint8Array | undefined> = newList(KEPT_PREFIXES);

  begin(offset: number, maxBytes: number): void {
    this.offset = offset;
    this.#maxBytes = maxBytes;
    this.#setLimit();
  }

  #setLimit(): void {
    this.limit = Math.min(this.bytes.length - SLACK_BYTES, this.#maxBytes + GRACE_BYTES - this.#insertedBytes);
  }

  /** Lets go of insertions and of an oversized scratch buffer. */
  reset(): void {
    if (this.#insertions.size > 0) this.#insertions.clear();
    this.#insertedBytes = 0;
    if (this.bytes.length > RETAINED_BYTES) this.#replaceScratch(INITIAL_BYTES);
  }

  /** Returns the old scratch buffer. */
  #replaceScratch(byteLength: number): Uint8Array {
    const old = this.bytes;
    this.bytes = allocate(byteLength);
    this.#prefixes = newList(KEPT_PREFIXES);
    this.view = new DataView(this.bytes.buffer);
    this.#setLimit();
    return old;
  }

  /** Makes room for `byteLength` bytes and the slack, and returns where they start. May replace `bytes` and `view`. */
  reserve(byteLength: number): number {
    if (this.offset + byteLength > this.limit) this.grow(this.offset + byteLength);
    return this.offset;
  }

  /** Like `reserve`, where `byteLength` is only an upper bound, and so is not counted against `maxBytes`. */
  makeRoom(byteLength: number): number {
    const { offset } = this;
    const needed = offset + byteLength + SLACK_BYTES;
    this.checkSize(offset + this.#insertedBytes - GRACE_BYTES);
    if (needed <= this.bytes.length) return offset;
    const old = this.#replaceScratch(Math.max(needed, 2 * this.bytes.length));
    this.bytes.set(old.subarray(0, offset));
    return offset;
  }

  /** Makes room up to the offset `needed`. */
  grow(needed: number): void {
    this.checkSize(needed + this.#insertedBytes - GRACE_BYTES);
    let byteLength = this.bytes.length * 2;
    while (byteLength < needed + SLACK_BYTES) byteLength *= 2;
    const old = this.#replaceScratch(Math.min(byteLength, this.#maxBytes + (GRACE_BYTES + SLACK_BYTES)));
    this.bytes.set(old.subarray(0, needed));
  }

  /** Refuses a payload that will have at least `byteLength` bytes, if that is too many. */
  checkSize(byteLength: number): void {
    if (byteLength > this.#maxBytes) throw new Refusal("LIMIT", tooLargeReason(this.#maxBytes));
  }

  u8(value: number): void {
    const at = this.reserve(0);
    this.view.setUint8(at, value);
    this.offset = at + 1;
  }

  u32(value: number): void {
    const at = this.reserve(0);
    this.view.setInt32(at, value | 0, true);
    this.offset = at + 4;
  }

  tagged(tag: number, value: number): void {
    this.u8(tag);
    this.u32(value);
  }

  varint(value: number): void {
    const at = this.reserve(0);
    this.offset = putVarint(this.view, at, value);
  }

  u64(value: number): void {
    this.u32(value);
    this.u32(value / 0x1_0000_0000);
  }

  /** Writes a `u8` and an `f64`. */
  double(tag: number, value: number): void {
    const at = this.reserve(0);
    this.offset = putDouble(this.view, at, tag, value);
  }

  /**
   * Copies `bytes` now, so nothing that happens to them later reaches the output. What would not fit a scratch buffer
   * worth keeping waits in pieces, which are freed as the output fills: the peak stays near the payload's size.
   */
  raw(bytes: Uint8Array): void {
    const { length } = bytes;
    if (length < BULK_BYTES || this.offset + length + SLACK_BYTES <= RETAINED_BYTES) {
      const at = this.reserve(length);
      this.bytes.set(bytes, at);
      this.offset = at + length;
      return;
    }
    this.checkSize(length + this.#insertedBytes);
    for (let from = 0; from < length; from += PIECE_BYTES) {
      const size = Math.min(length - from, PIECE_BYTES);
      const store = size < MAPPED_MIN_BYTES ? undefined : new ArrayBuffer(size, { maxByteLength: size });
      const piece = store ? new Uint8Array(store) : allocate(size);
      piece.set(bytes.subarray(from, from + size));
      this.insert(this.offset, piece, store);
    }
  }

  /** Layout: `u32` length, bytes. */
  sized(bytes: Uint8Array): void {
    this.u32(bytes.length);
    this.raw(bytes);
  }

  /** Puts `bytes`, which must not change, before the scratch byte at `at`. Nothing is moved or copied yet. */
  insert(at: number, bytes: Uint8Array, store?: ArrayBuffer): void {
    this.checkSize(this.#insertedBytes + bytes.length - GRACE_BYTES);
    this.#add({ at, bytes, store, replacedBytes: 0 });
  }

  /** Like `insert`, and leaves out the `replacedBytes` from `at` on. */
  replace(at: number, replacedBytes: number, bytes: Uint8Array): void {
    this.#add({ at, bytes, store: undefined, replacedBytes });
  }

  #add(insertion: Insertion): void {
    this.#insertedBytes += insertion.bytes.length - insertion.replacedBytes;
    this.#setLimit();
    this.#insertions.add(insertion);
  }

  #sortedInsertions(): Insertion[] {
    return [...this.#insertions].sort((a, b) => a.at - b.at);
  }

  /**
   * Returns the output in each of `spans`, which must be in order, and removes the insertions within them. The pieces
   * include views of the scratch buffer, whose bytes stay in the output until the caller drops them with `replace`.
   */
  cut<S extends OutputSpan>(spans: readonly S[]): Map<S, Piece[]> {
    const insertions = this.#sortedInsertions();
    let next = 0;
    const cutOne = ({ from: start, to }: OutputSpan): Piece[] => {
      const pieces: Piece[] = [];
      let from = start;
      for (; next < insertions.length && insertions[next].at <= to; next++) {
        const insertion = insertions[next];
        if (insertion.at < from) continue;
        pieces.push({ bytes: this.bytes.subarray(from, insertion.at), store: undefined }, insertion);
        from = insertion.at;
        this.#insertions.delete(insertion);
        this.#insertedBytes -= insertion.bytes.length;
      }
      pieces.push({ bytes: this.bytes.subarray(from, to), store: undefined });
      return pieces.filter(({ bytes }) => bytes.length > 0);
    };
    return new Map(spans.map((span) => [span, cutOne(span)]));
  }

  /** Removes and returns the bytes before `at`, and moves the rest to the start. They must have no insertions. */
  takeBefore(at: number): Uint8Array<ArrayBuffer> {
    const taken = copyOf(this.bytes.subarray(0, at));
    this.bytes.copyWithin(0, at, this.offset);
    this.offset -= at;
    this.#insertedBytes += at;
    return taken;
  }

  /** How much has been written, from the start of the scratch buffer. */
  get byteLength(): number {
    return this.offset + this.#insertedBytes;
  }

  /** The size of the finished output. Refuses one that is too large. */
  measure(): number {
    const byteLength = this.byteLength - this.start;
    this.checkSize(byteLength);
    return byteLength;
  }

  /** Assembles the output in `target`, which must have room. Call it only once, as it frees the pieces. */
  copyTo(target: Uint8Array, offset: number): void {
    let from = this.start;
    let to = offset;
    if (this.#insertions.size > 0) {
      const insertions = this.#sortedInsertions();
      // `serializeInto` may be about to overwrite the very data that it writes.
      for (const each of insertions) if (each.bytes.buffer === target.buffer) each.bytes = copyOf(each.bytes);
      for (const { at, bytes, store, replacedBytes } of insertions) {
        target.set(this.bytes.subarray(from, at), to);
        to += at - from;
        target.set(bytes, to);
        to += bytes.length;
        from = at + replacedBytes;
        store?.resize?.(0);
      }
    }
    target.set(from === 0 ? this.#prefixOf(this.offset) : this.bytes.subarray(from, this.offset), to);
  }

  /** A view of the first `byteLength` scratch bytes. Short ones are cached, as making one costs more than the copy. */
  #prefixOf(byteLength: number): Uint8Array {
    if (byteLength >= KEPT_PREFIXES) return this.bytes.subarray(0, byteLength);
    this.#prefixes[byteLength] ??= this.bytes.subarray(0, byteLength);
    return this.#prefixes[byteLength];
  }
}

/** Stores a `u8` and an `f64`, and returns the offset after them. Every NaN is 0x7FF8000000000000. */
export function putDouble(view: DataView, at: number, tag: number, value: number): number {
  view.setUint8(at, tag);
  view.setFloat64(at + 1, value, true);
  // biome-ignore lint/suspicious/noSelfCompare: the cheapest test for NaN, which keeps this small enough to inline
  if (value !== value) view.setBigUint64(at + 1, 0x7ff8_0000_0000_0000n, true);
  return at + 9;
}
