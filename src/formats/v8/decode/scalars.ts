import { readMagnitude } from "../../../bytes/bigints.ts";
import type { Reader } from "../../../bytes/reader.ts";
import { Tag } from "../tags.ts";

/** The longest varint of 64 bits, and the longest of 32. */
const SIZE_MAX_BYTES = 10;
const VARINT_MAX_BYTES = 5;

/** Layout: seven bits a byte, lowest first. Rounded above 2^53, where it is too large for any size anyway. */
export function readSize(input: Reader): number {
  let value = 0;
  for (let i = 0, scale = 1; i < SIZE_MAX_BYTES; i++, scale *= 0x80) {
    const byte = input.u8();
    value += (byte & 0x7f) * scale;
    if (byte < 0x80) return value;
  }
  return input.fail("MALFORMED", "a varint is too long", input.offset - SIZE_MAX_BYTES);
}

/** As in V8, bits past 32 are dropped. */
export function readVarint(input: Reader): number {
  const byte = input.u8();
  return byte < 0x80 ? byte : readLongVarint(input, byte);
}

/** Kept apart from `readSize`, because 32-bit integer arithmetic is much faster than its doubles. */
function readLongVarint(input: Reader, first: number): number {
  let value = first & 0x7f;
  for (let shift = 7; shift < 7 * VARINT_MAX_BYTES; shift += 7) {
    const byte = input.u8();
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value >>> 0;
  }
  return input.fail("MALFORMED", "a varint is too long", input.offset - VARINT_MAX_BYTES);
}

export function readInt32(input: Reader): number {
  const zigzag = readVarint(input);
  return (zigzag >>> 1) ^ -(zigzag & 1);
}

/** Reads the tag of a value, key or string, after any padding and any counts that an old writer put before it. */
export function readTag(input: Reader): Tag {
  for (;;) {
    const tag: Tag = input.u8();
    if (tag === Tag.LegacyCount) readVarint(input);
    else if (tag !== Tag.Padding) return tag;
  }
}

/** Steps over any padding and then `tag`, if that is what comes next. */
export function takeTag(input: Reader, tag: Tag): boolean {
  const { bytes, end } = input;
  let at = input.offset;
  while (at < end && bytes[at] === Tag.Padding) at++;
  const isNext = at < end && bytes[at] === tag;
  if (isNext) input.offset = at + 1;
  return isNext;
}

export function readBigInt(input: Reader): bigint {
  const start = input.offset;
  const header = readVarint(input);
  if (header === 1) input.fail("MALFORMED", "a BigInt is negative zero", start);
  const magnitude = readMagnitude(input, header >>> 1);
  return header & 1 ? -magnitude : magnitude;
}
