import { explained } from "../bytes/diagnosis.ts";
import { copyOf } from "../bytes/memory.ts";
import { bytesOf, isSteady, Reader } from "../bytes/reader.ts";
import { DecodeError, shifted } from "../core/errors.ts";
import type { Decoded } from "../core/format.ts";
import { Pool } from "../core/intrinsics.ts";
import { type BinaryInput, checkOffset, type DeserializeOptions } from "../core/options.ts";
import { type Filling, resizableCopy } from "../values/construct.ts";
import { Inheritance } from "../values/inheritance.ts";
import { borrowedViews } from "../values/views.ts";
import { LANE_DEPTH } from "./lanes.ts";
import { Reservations, TOO_MUCH_RESERVED } from "./reservations.ts";
import { type ReadSettings, readSettingsOf } from "./settings.ts";

/** Where other bytes may follow a payload, its size is unknown. This many array slots are then allocated on trust. */
const TRUSTED_SLOTS = 4096;

/** One level of the general walker's stack: a container that is being filled. `Phase` says what it expects next. */
export interface Frame<Phase> extends Filling {
  phase: Phase;
  /** How many children have been started, where the format counts them. */
  index: number;
  /** An array's declared length. */
  length: number;
  /** The Map key that waits for its value. */
  mapKey: unknown;
  readonly parent: Frame<Phase> | undefined;
}

/** What the readers of all formats keep and check while they read one payload. It is reused, and keeps no value between payloads. */
export abstract class PayloadReader<Pooled, Phase> {
  readonly input: Reader = new Reader();
  /** The objects that a reference may name, by their index. */
  readonly objects = new Pool<Pooled>();
  readonly inheritance = new Inheritance();
  /** How many containers are open. */
  depth = 0;
  maxDepth = 0;
  /** The lane takes the values that have fewer containers around them than this. It is 0 when the lane is off. */
  laneDepth = 0;
  /** The innermost container that the general walker has open. */
  #top: Frame<Phase> | undefined;
  /** Whether the input must end where the payload does. */
  isWhole = true;
  /** The caller's own bytes, if `binary: "view"` allows views of them. */
  protected viewable: Uint8Array | undefined;
  readonly #reservations = new Reservations();
  /** The array slots that may still be allocated ahead of their elements, beyond one for each byte read so far. */
  #spareSlots = 0;

  /** Reads a value that has `depth` containers around it, and all it holds, through the format's fast lane. */
  protected abstract readInLane(depth: number): unknown;
  /** Reads a whole leaf, or the start of a container, which is returned empty and gets a frame. */
  protected abstract readValue(): unknown;
  /** Reads the next child of the innermost container, or its end. */
  protected abstract advance(frame: Frame<Phase>): void;

  /** Reads the payload at the start of `bytes` with `readPayload`, and lets go of everything afterwards. */
  read<T>(
    bytes: Uint8Array,
    settings: ReadSettings,
    isWhole: boolean,
    usesLane: boolean,
    readPayload: (reading: this) => T,
  ): T {
    const { input } = this;
    input.begin(bytes);
    this.maxDepth = settings.maxDepth;
    this.laneDepth = usesLane ? Math.min(LANE_DEPTH, settings.maxDepth) : 0;
    this.isWhole = isWhole;
    this.#spareSlots = isWhole ? bytes.length : TRUSTED_SLOTS;
    if (settings.binary === "view" && isSteady(bytes)) this.viewable = bytes;
    try {
      if (isWhole && bytes.length > settings.maxBytes) throw tooLarge(settings.maxBytes, 0);
      return readPayload(this);
    } catch (error) {
      throw explained(error, input);
    } finally {
      this.reset();
    }
  }

  protected reset(): void {
    this.input.reset();
    this.objects.reset();
    this.inheritance.reset();
    this.#reservations.reset();
    this.viewable = this.#top = undefined;
    this.depth = 0;
  }

  /** Reads one value and all it holds. */
  walk(): unknown {
    const { depth } = this;
    const value = this.readChild();
    this.finishContainers(depth);
    return value;
  }

  /** The lane returns a whole value. Below the lane's depth, a container is returned empty, with a frame that will fill it. */
  readChild(): unknown {
    const { depth } = this;
    if (depth >= this.laneDepth) return this.readValue();
    const value = this.readInLane(depth);
    this.depth = depth;
    return value;
  }

  /** For the lane: reads all of the value at `at`, which has `depth` containers around it. The lane may get its children. */
  takeOver(at: number, depth: number): unknown {
    this.input.offset = at;
    this.depth = depth;
    const value = this.readValue();
    this.finishContainers(depth);
    return value;
  }

  /** Reads on until only `depth` containers are open. */
  finishContainers(depth: number): void {
    while (this.depth > depth) this.advance(this.#top as Frame<Phase>);
  }

  open(target: object, phase: Phase): Frame<Phase> {
    if (this.depth++ >= this.maxDepth) this.input.fail("LIMIT", "nesting exceeds maxDepth", this.input.offset - 1);
    this.#top = {
      target,
      phase,
      slotCount: 0,
      isSparse: false,
      index: 0,
      length: 0,
      mapKey: undefined,
      parent: this.#top,
    };
    return this.#top;
  }

  close(): void {
    this.depth--;
    this.#top = this.#top?.parent;
  }

  /** Whether an array may be allocated at its declared `length`. All such arrays together stay in proportion to the input. */
  takeSlots(length: number): boolean {
    if (length > this.#spareSlots + this.input.offset) return false;
    this.#spareSlots -= length;
    return true;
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
    if (!this.#reservations.add(maxByteLength)) input.fail("LIMIT", TOO_MUCH_RESERVED, at);
    return resizableCopy(bytes, maxByteLength);
  }
}

function tooLarge(maxBytes: number, offset: number): DecodeError {
  return new DecodeError("LIMIT", `the payload exceeds ${maxBytes} bytes`, offset);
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
