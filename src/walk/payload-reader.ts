import { explained, withGuess } from "../bytes/diagnosis.ts";
import { copyOf } from "../bytes/memory.ts";
import { bytesOf, isSteady, Reader } from "../bytes/reader.ts";
import { DecodeError, shifted } from "../core/errors.ts";
import type { Decoded } from "../core/format.ts";
import { Pool } from "../core/intrinsics.ts";
import { type BinaryInput, checkOffset, type DeserializeOptions, tooLargeReason } from "../core/options.ts";
import { resizableCopy } from "../values/construct.ts";
import { Inheritance } from "../values/inheritance.ts";
import { borrowedViews } from "../values/views.ts";
import type { Budget } from "./policy.ts";
import { Reservations, TOO_MUCH_RESERVED } from "./reservations.ts";
import { type ReadSettings, readSettingsOf } from "./settings.ts";

/** If other bytes may follow a payload, its size is unknown, and the budget assumes this many bytes to start with. */
const TRUSTED_BYTES = 4096;
const SLOT_BYTES = 8;
/**
 * Bounds the memory that a small input can claim. Most tokens build something of a fixed size, but some declare a
 * length or reuse earlier data. Those share a budget of this many bytes for each byte of input, plus `STARTING_BUDGET`.
 * Nothing that a writer produces needs as much.
 */
const BUDGET_PER_BYTE = 48;
const STARTING_BUDGET = 0x10_0000;

/** The state and checks that all formats' readers share. It is reused, and keeps no value between payloads. */
export abstract class PayloadReader<Pooled> implements Budget {
  readonly input: Reader = new Reader();
  /** The objects that a reference may name, by their index. */
  readonly objects = new Pool<Pooled>();
  readonly inheritance = new Inheritance();
  maxDepth = 0;
  /** Whether the input must end where the payload does. */
  isWhole = true;
  /** The caller's own bytes, if `binary: "view"` allows views of them. */
  protected viewable: Uint8Array | undefined;
  readonly #reservations = new Reservations();
  /** The offset of `input` in the payload. It is 0 unless the payload is read in pieces. */
  base = 0;
  /** The size of the payload, or `TRUSTED_BYTES`. */
  #trustedBytes = 0;
  /** How much of the budget has been used. */
  #spent = 0;
  #extraBudget = 0;

  /** Starts on the payload at the start of `bytes`. `isWhole` says that no other bytes follow it. */
  begin(bytes: Uint8Array, settings: ReadSettings, isWhole: boolean): void {
    if (isWhole && bytes.length > settings.maxBytes) throw tooLarge(settings.maxBytes, 0);
    this.input.begin(bytes);
    this.maxDepth = settings.maxDepth;
    this.isWhole = isWhole;
    this.#trustedBytes = isWhole ? bytes.length : TRUSTED_BYTES;
    this.#spent = this.#extraBudget = 0;
    if (settings.binary === "view" && isSteady(bytes)) this.viewable = bytes;
  }

  /** Reads the payload at the start of `bytes` in one go with `readPayload`, and lets go of everything afterwards. */
  read<T>(bytes: Uint8Array, settings: ReadSettings, isWhole: boolean, readPayload: (reader: this) => T): T {
    try {
      this.begin(bytes, settings, isWhole);
      return readPayload(this);
    } catch (error) {
      throw withGuess(explained(error, this.input.offset), bytes);
    } finally {
      this.reset();
    }
  }

  /** Goes on with a copy of the input, which its owner may reuse while the reader waits. */
  keepInput(): void {
    const { input } = this;
    input.bytes = copyOf(input.bytes);
    input.view = new DataView(input.bytes.buffer);
  }

  reset(): void {
    this.input.reset();
    this.objects.reset();
    this.inheritance.reset();
    this.#reservations.reset();
    this.viewable = undefined;
  }

  /**
   * Charges `length` slots to the budget, and returns whether an array may be allocated at that length up front. The
   * array can grow instead, so this allows only a part of what `spend` does.
   */
  takeSlots(length: number): boolean {
    const spent = this.#spent + SLOT_BYTES * length;
    if (spent > SLOT_BYTES * (this.#trustedBytes + this.base + this.input.offset)) return false;
    this.#spent = spent;
    return true;
  }

  /** Call it after the payload's last byte. */
  checkEnd(): void {
    const { input } = this;
    if (this.isWhole && input.offset < input.end) input.fail("MALFORMED", "stray bytes follow the value", input.offset);
  }

  /** For a container whose tag was just read. */
  failTooDeep(): never {
    return this.input.fail("LIMIT", "nesting exceeds maxDepth", this.input.offset - 1);
  }

  extendBudget(byteLength: number): void {
    this.#extraBudget = byteLength;
  }

  spend(byteLength: number): void {
    const { input } = this;
    this.#spent += byteLength;
    if (
      this.#spent >
      STARTING_BUDGET + this.#extraBudget + BUDGET_PER_BYTE * Math.max(this.#trustedBytes, this.base + input.offset)
    )
      input.fail("LIMIT", "the payload uses its data again and again, to build far more than it holds", input.offset);
  }

  /** Whether `readBytes` gives views of the input. */
  get mayBorrow(): boolean {
    return this.viewable !== undefined;
  }

  /** The next `byteLength` bytes for the caller to keep: a view of the input if that is allowed, or else a copy. */
  readBytes(byteLength: number): Uint8Array {
    const { input, viewable } = this;
    if (viewable === undefined) return copyOf(input.borrow(byteLength));
    const view = new Uint8Array(viewable.buffer, viewable.byteOffset + input.take(byteLength), byteLength);
    borrowedViews.add(view);
    return view;
  }

  /** Reads the content of a resizable ArrayBuffer, whose `maxByteLength` was read at `at`. */
  readResizable(byteLength: number, maxByteLength: number, at: number): ArrayBuffer {
    const { input } = this;
    const bytes = input.borrow(byteLength);
    if (maxByteLength < byteLength) input.fail("MALFORMED", "a buffer is longer than its maximum", at);
    this.reserveAddressSpace(maxByteLength, at);
    return resizableCopy(bytes, maxByteLength);
  }

  /** Counts a resizable buffer, whose record is at `at`, against the payload's budget. */
  reserveAddressSpace(maxByteLength: number, at: number): void {
    if (!this.#reservations.add(maxByteLength)) this.input.fail("LIMIT", TOO_MUCH_RESERVED, at);
  }
}

export function tooLarge(maxBytes: number, offset: number): DecodeError {
  return new DecodeError("LIMIT", tooLargeReason(maxBytes), offset);
}

/** How far past `maxBytes` a reader may look, to see whether the payload goes on there. */
const LOOKAHEAD_BYTES = 16;

/** What every `deserializeFrom` does around `readFirst`, which reads the payload at the start of the bytes it is given. */
export function decodeFrom<T>(
  input: BinaryInput,
  offset: number,
  options: DeserializeOptions | undefined,
  readFirst: (bytes: Uint8Array, settings: ReadSettings) => Decoded,
): Decoded<T> {
  checkOffset(offset);
  const settings = readSettingsOf(options);
  const rest = bytesOf(input).subarray(offset);
  const bytes = rest.subarray(0, settings.maxBytes + LOOKAHEAD_BYTES);
  let first: Decoded;
  try {
    first = readFirst(bytes, settings);
  } catch (error) {
    const isCutByLimit = error instanceof DecodeError && error.code === "TRUNCATED" && bytes.length < rest.length;
    throw isCutByLimit ? tooLarge(settings.maxBytes, offset) : offset === 0 ? error : shifted(error, offset);
  }
  if (first.end > settings.maxBytes) throw tooLarge(settings.maxBytes, offset);
  return { value: first.value as T, end: offset + first.end };
}

export const KEY_NEEDS_ASYNC = "use deserializeAsync to read a CryptoKey";

/** The object that has travelled beside a payload under the `number` that was read at `at`. */
export function carriedObject(carried: readonly object[], number: number, at: number): object {
  if (number < carried.length) return carried[number];
  throw new DecodeError("MALFORMED", `the payload holds part ${number} of ${carried.length}`, at);
}
