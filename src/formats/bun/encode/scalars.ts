import { putDouble } from "../../../bytes/writer.ts";
import { Refusal } from "../../../core/errors.ts";
import { Kind } from "../../../values/kinds.ts";
import { Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";

/** Returns the offset after the number. */
export function putNumber(view: DataView, at: number, value: number): number {
  const integer = value | 0;
  if (integer !== value || (integer === 0 && 1 / value < 0)) {
    if (Number.isNaN(value)) return putDouble(view, at, Tag.Double, value);
    // This repeats `putDouble`, because a call that is not inlined would box the number.
    view.setUint8(at, Tag.Double);
    view.setFloat64(at + 1, value, true);
    return at + 9;
  }
  // Zero and one are a tag alone. Choosing without a branch is faster, as data mixes them with other integers.
  const isTagAlone = integer >>> 1 === 0;
  // V8 does not inline a method of DataView whose argument has this sum in a condition.
  const tag = isTagAlone ? Tag.Zero + integer : Tag.Int32;
  view.setUint8(at, tag);
  view.setInt32(at + 1, integer, true);
  return at + (isTagAlone ? 1 : 5);
}

/** Returns the offset after a BigInt of up to one word, or 0 for a longer one, of which only the sign is written. */
export function putSmallBigInt(view: DataView, at: number, tag: Tag, value: bigint): number {
  const magnitude = value < 0n ? -value : value;
  view.setUint8(at, tag);
  view.setUint8(at + 1, value < 0n ? 1 : 0);
  if (magnitude > 0xffff_ffff_ffff_ffffn) return 0;
  view.setUint32(at + 2, value === 0n ? 0 : 1, true);
  view.setBigUint64(at + 6, magnitude, true);
  return at + (value === 0n ? 6 : 14);
}

/** Layout: tag, `u8` sign, `u32` count, then that many `u64` words, least significant first. */
export function writeBigInt({ out, extraEntries, objects, format }: Encoder, tag: Tag, value: bigint): void {
  if (tag === Tag.BigInt) extraEntries?.note(objects.size);
  const at = out.reserve(0);
  const end = putSmallBigInt(out.view, at, tag, value);
  out.offset = end || at + 2;
  if (end > 0) return;
  // Shifting a long BigInt word by word is quadratic; going through hex is linear.
  const hex = (value < 0n ? -value : value).toString(16);
  const count = Math.ceil(hex.length / 16);
  if (count > format.maxBigIntWords) throw new Refusal("LIMIT", `a BigInt exceeds ${format.maxBigIntWords * 64} bits`);
  out.u32(count);
  out.reserve(count * 8);
  for (let to = hex.length; to > 0; to -= 16, out.offset += 8) {
    out.view.setBigUint64(out.offset, BigInt(`0x${hex.substring(to - 16, to)}`), true);
  }
}

export function writeBoxed(encoder: Encoder, box: object, kind: Kind): void {
  const { out } = encoder;
  if (kind === Kind.Boolean) out.u8(Boolean.prototype.valueOf.call(box) ? Tag.BoxedTrue : Tag.BoxedFalse);
  else if (kind === Kind.BigInt) writeBigInt(encoder, Tag.BoxedBigInt, BigInt.prototype.valueOf.call(box));
  else if (kind === Kind.Number) out.double(Tag.BoxedNumber, Number.prototype.valueOf.call(box));
  else {
    const text = String.prototype.valueOf.call(box);
    out.u8(text === "" ? Tag.BoxedEmptyString : Tag.BoxedString);
    if (text !== "") encoder.strings.write(text);
  }
}

/** Layout: tag, pattern, flags. */
export function writeRegExp(encoder: Encoder, regExp: RegExp): void {
  // The copy has the real flags, which a subclass's getters could misreport.
  const { source, flags } = new RegExp(regExp);
  encoder.patternChars += source.length;
  encoder.out.u8(Tag.RegExp);
  encoder.strings.write(source);
  encoder.strings.write(flags);
}
