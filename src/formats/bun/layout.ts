/** Opens a payload of `[value, buffers]`: ff "BUN" 01. */
export const ENVELOPE_MAGIC: readonly number[] = [0xff, 0x42, 0x55, 0x4e, 0x01];

/** Opens the rich annex after the root value: "CWAX". A `u8` version and a `u32` body length follow. */
export const ANNEX_MAGIC: readonly number[] = [0x43, 0x57, 0x41, 0x58];

/** `KeyObject.type`, by the first byte of its record. */
export const KEY_OBJECT_TYPES: readonly string[] = ["public", "private", "secret"];

/** Bytes in a pool index. It depends on how many entries the pool holds, not on the index. */
export function indexWidth(poolSize: number): number {
  return poolSize <= 0xff ? 1 : poolSize <= 0xffff ? 2 : 4;
}

/** Whether `bytes` has `magic` at `offset`. */
export function hasMagic(bytes: Uint8Array, offset: number, magic: readonly number[]): boolean {
  return bytes[offset] === magic[0] && magic.every((byte, i) => bytes[offset + i] === byte);
}

/**
 * A reference to a pattern costs a few bytes, but compiling it costs its length. So the patterns of a payload, repeats
 * included, may total only this many characters.
 */
export function maxPatternChars(payloadBytes: number): number {
  return Math.max(payloadBytes * 128, 0x100_0000);
}

export const TOO_MANY_PATTERNS = "a long pattern is repeated too often";

/** A larger first byte means that the input is not in Bun's format, rather than in a newer version. */
export const NEWEST_POSSIBLE_VERSION = 31;

/** Whether `bytes` open like a payload: with the envelope, or with a small `u32`, which may be a version that we do not read. */
export function looksLikeBun(bytes: Uint8Array): boolean {
  if (bytes[0] === ENVELOPE_MAGIC[0]) return bytes[1] === ENVELOPE_MAGIC[1];
  return bytes.length > 1 && bytes[0] <= NEWEST_POSSIBLE_VERSION && bytes.subarray(1, 4).every((byte) => byte === 0);
}

/** How many levels a fast lane may recurse. It is low so that a caller with little stack left does not overflow. */
export const LANE_DEPTH = 32;
