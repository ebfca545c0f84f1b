import { putVarint } from "../../../bytes/varint.ts";
import { putDouble } from "../../../bytes/writer.ts";
import { SHORT_ARRAY_COUNT, SHORT_COUNT } from "../layout.ts";
import { Tag } from "../tags.ts";

const UINT48_END = 0x1_0000_0000_0000;

/** Stores a tag and an integer of `byteLength` bytes. It always sets four, and the next token overwrites any extra. */
function putSized(view: DataView, at: number, tag: Tag, integer: number, byteLength: number): number {
  view.setUint8(at, tag);
  view.setInt32(at + 1, integer, true);
  return at + 1 + byteLength;
}

function putInteger(view: DataView, at: number, integer: number): number {
  if (integer < 0) {
    if (integer >= -0x80) return putSized(view, at, Tag.Int8, integer, 1);
    return integer >= -0x8000 ? putSized(view, at, Tag.Int16, integer, 2) : putSized(view, at, Tag.Int32, integer, 4);
  }
  // Computing the size avoids branches, which the processor would often mispredict.
  const byteLength = (39 - Math.clz32(integer)) >> 3;
  return putSized(view, at, byteLength < 4 ? Tag.Uint8 + byteLength - 1 : Tag.Int32, integer, byteLength);
}

/** Prices and coordinates are whole hundredths or millionths, and dividing those gives the very same double back. */
function putOther(view: DataView, at: number, value: number): number {
  const hundredths = Math.floor(value * 100 + 0.5) | 0;
  if (hundredths / 100 === value && hundredths !== 0) {
    const isShort = hundredths >= -0x8000 && hundredths < 0x8000;
    return putSized(view, at, isShort ? Tag.Hundredths16 : Tag.Hundredths32, hundredths, isShort ? 2 : 4);
  }
  const millionths = Math.floor(value * 1e6 + 0.5) | 0;
  if (millionths / 1e6 === value && millionths !== 0) return putSized(view, at, Tag.Millionths32, millionths, 4);
  if (!(value > 0 && value < UINT48_END && Math.floor(value) === value)) return putDouble(view, at, Tag.Double, value);
  view.setUint16(at + 5, Math.floor(value / 0x1_0000_0000), true);
  return putSized(view, at, Tag.Uint48, value | 0, 6);
}

/** Stores a number in the fewest bytes, and returns the offset after it. */
export function putNumber(view: DataView, at: number, value: number): number {
  const integer = value | 0;
  if (integer !== value || Object.is(value, -0)) return putOther(view, at, value);
  if (integer >>> 0 >= SHORT_COUNT) return putInteger(view, at, integer);
  view.setUint8(at, Tag.SmallInteger + integer);
  return at + 1;
}

/** Returns the offset after a BigInt of up to 64 bits, or 0 for a longer one, of which nothing is stored. */
export function putBigInt64(view: DataView, at: number, value: bigint): number {
  if (BigInt.asIntN(64, value) !== value) return 0;
  view.setUint8(at, Tag.BigInt64);
  view.setBigInt64(at + 1, value, true);
  return at + 9;
}

/** Layout: tag, varint. */
export function putTagged(view: DataView, at: number, tag: Tag, value: number): number {
  view.setUint8(at, tag);
  return putVarint(view, at + 1, value);
}

/** The token that opens an array. */
export function putArray(view: DataView, at: number, length: number): number {
  if (length >= SHORT_ARRAY_COUNT) return putTagged(view, at, Tag.Array, length);
  view.setUint8(at, Tag.ShortArray + length);
  return at + 1;
}

/** Layout: tag, the token of a number. */
export function putDate(view: DataView, at: number, time: number): number {
  view.setUint8(at, Tag.Date);
  return putNumber(view, at + 1, time);
}
