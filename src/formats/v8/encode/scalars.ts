// A `put` function takes an offset that is not past the writer's limit, and returns the offset after what it wrote.
import { putDouble, type Writer } from "../../../bytes/writer.ts";
import { Tag } from "../tags.ts";

/** Layout: seven bits a byte, lowest first, with the top bit set on all but the last. */
export function putVarint(view: DataView, offset: number, value: number): number {
  let at = offset;
  let rest = value >>> 0;
  for (; rest > 0x7f; rest >>>= 7) view.setUint8(at++, (rest & 0x7f) | 0x80);
  view.setUint8(at, rest & 0x7f);
  return at + 1;
}

/** Layout: tag, varint. */
export function putTagged(view: DataView, at: number, tag: number, value: number): number {
  view.setUint16(at, tag | (value << 8), true);
  return value >>> 7 === 0 ? at + 2 : putVarint(view, at + 1, value);
}

export function writeVarint(out: Writer, value: number): void {
  const at = out.reserve(0);
  out.offset = putVarint(out.view, at, value);
}

export function writeTagged(out: Writer, tag: number, value: number): void {
  const at = out.reserve(0);
  out.offset = putTagged(out.view, at, tag, value);
}

/** An int32 is zigzagged, so that a small negative one is short too. */
export function putNumber(view: DataView, at: number, value: number): number {
  const integer = value | 0;
  if (integer !== value || (integer === 0 && 1 / value < 0)) return putDouble(view, at, Tag.Double, value);
  return putTagged(view, at, Tag.Int32, (integer << 1) ^ (integer >> 31));
}

/** Layout: tag, varint of twice the byte count plus the sign, then whole `u64` words, least significant first. */
export function writeBigInt(out: Writer, tag: Tag, value: bigint): void {
  const sign = value < 0n ? 1 : 0;
  const magnitude = sign === 1 ? -value : value;
  // Shifting a long BigInt word by word is quadratic; going through hex is linear.
  const hex = magnitude > 0xffff_ffff_ffff_ffffn ? magnitude.toString(16) : "";
  const count = hex === "" ? Number(value !== 0n) : Math.ceil(hex.length / 16);
  writeTagged(out, tag, count * 16 + sign);
  out.reserve(count * 8);
  for (let to = hex.length, left = count; left > 0; left--, to -= 16, out.offset += 8) {
    out.view.setBigUint64(out.offset, hex === "" ? magnitude : BigInt(`0x${hex.substring(to - 16, to)}`), true);
  }
}
