/** Limits that hold in both directions. */
export interface Limits {
  /** The most containers that may be nested; a cause counts as one. Default 1,000,000. */
  maxDepth?: number;
  /** The largest payload, in bytes. Default and maximum 2^31 − 1. */
  maxBytes?: number;
}

/** Options for reading. */
export interface DeserializeOptions extends Limits {
  /**
   * `"copy"` (the default) gives a value that shares no memory with the input. With `"view"`, Buffers and Uint8Arrays
   * may be views of the input, which must then stay unchanged for as long as they are used.
   */
  binary?: "copy" | "view";
}

/** Options for writing. */
export interface SerializeOptions extends Limits {
  /**
   * The newest version the reader knows. 15 (the default) and 16 keep causes, and stay at 14 without one.
   * 14 (Bun 1.4) and 13 (Bun 1.3) omit causes.
   */
  maxVersion?: 13 | 14 | 15 | 16;
  /** Whether Buffers stay Buffers, as in Bun's `node:v8`. `false` gives the bare bytes of `bun:jsc`. Default `true`. */
  envelope?: boolean;
  /**
   * How much of a view's ArrayBuffer is written. `"shown"` (the default) writes no byte that the value does not show, and
   * views that overlap still share memory. `"trim"` gives each view its own bytes, `"trim-buffers"` does that only for
   * Buffers and other views of Node's pool, and `"whole"` writes every ArrayBuffer whole, as Bun does.
   */
  backingStores?: "shown" | "trim-buffers" | "trim" | "whole";
  /** Called with each Error whose cause `maxVersion` leaves out. */
  onOmittedCause?: (error: Error) => void;
  /** The longest BigInt, in 64-bit words. Default: no limit. Bun 1.3 reads up to 16,384. */
  maxBigIntWords?: number;
  /**
   * Says that the value is a tree of data, which is faster to write. A repeated object or string may be written again,
   * and an array's named keys are not looked for. A cycle is refused. Default `false`.
   */
  tree?: boolean;
}

/** A pair of functions that streams, ports, channels and logs can use in place of the core's. */
export interface Codec {
  /** Returns bytes that the caller owns. */
  serialize(value: unknown, options?: SerializeOptions): Uint8Array<ArrayBuffer>;
  /** Returns a value that shares no memory with `input`, unless `binary` is `"view"`. */
  deserialize(input: BinaryInput, options?: DeserializeOptions): unknown;
}

/** Options for streams, ports, channels and logs. */
export interface CodecOptions extends SerializeOptions, DeserializeOptions, PassedOptions {
  /** Encodes and decodes in place of the default: `clonewire/rich`, what `createCodec` returns, or a pair of your own. */
  codec?: Codec;
}

/** The options of rich mode, which count where that is the codec. `RichCodecOptions` describes them. */
export interface PassedOptions {
  types?: object;
  shapes?: readonly (readonly string[])[];
  unregistered?: "refuse" | "plain" | "toJSON";
  onUncloneable?: (value: unknown, path: string) => unknown;
  onOmitted?: (path: string) => void;
  exact?: boolean;
  stacks?: boolean;
  redact?: boolean | readonly (string | RegExp | true)[];
  unredacted?: readonly (string | RegExp)[];
  unknownTypes?: "refuse" | "plain";
  temporal?: object;
}

/** Anything that holds bytes. */
export type BinaryInput = ArrayBufferView | ArrayBufferLike;

export const MAX_DEPTH = 1_000_000;
export const MAX_BYTES = 0x7fffffff;

/** Has no prototype, so that nothing added to `Object.prototype` is taken for an option. */
export const NO_OPTIONS: Readonly<Record<never, never>> = /* @__PURE__ */ Object.setPrototypeOf({}, null);

export function badOption(name: string, value: unknown, expected: string): never {
  throw new RangeError(`${name} must be ${expected}, not ${typeof value === "string" ? `"${value}"` : String(value)}`);
}

export function checkOffset(offset: number): void {
  if (!Number.isInteger(offset) || offset < 0) badOption("offset", offset, "a non-negative integer");
}

/** A numeric limit, in which `Infinity` stands for the most that the format allows. */
export function limitOf(value: number | undefined, fallback: number): number {
  return Math.min(value ?? fallback, MAX_BYTES);
}

/** A copy of the resolved `options` with `overrides` applied. It inherits nothing from `Object.prototype`. */
export function merged<A extends object, B extends object>(options: A, overrides: B): A & B {
  return Object.assign(Object.create(NO_OPTIONS), options, overrides);
}

/** The default `maxBytes` of a frame or log record: 256 MiB. */
export const MAX_MESSAGE_BYTES = 0x1000_0000;

/** Fills in the default `maxBytes` for framed payloads. */
export function withMessageLimit<T extends Limits>(options: T): T & { maxBytes: number } {
  return merged(options, { maxBytes: limitOf(options.maxBytes, MAX_MESSAGE_BYTES) });
}

/** Says that a payload is too large, and what lifts the limit. */
export function tooLargeReason(maxBytes: number): string {
  const advice = maxBytes === MAX_BYTES ? LARGE_VALUE_ADVICE : "raise maxBytes";
  return `the payload exceeds ${maxBytes} bytes (${advice})`;
}

export const LARGE_VALUE_ADVICE =
  "rich mode's serializeToStream and deserializeFromStream take more, as do save and load";
