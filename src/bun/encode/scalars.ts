import { putDouble, type Writer } from "../../bytes/writer.ts";
import { Refusal } from "../../core/errors.ts";
import { Kind } from "../../values/kinds.ts";
import { Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";

/** Returns the offset after the number. */
export function putNumber(view: DataView, at: number, value: number): number {
  if ((value | 0) !== value || (value === 0 && 1 / value < 0)) return putDouble(view, at, Tag.Double, value);
  const isBit = value >>> 1 === 0;
  view.setUint8(at, isBit ? Tag.Zero + value : Tag.Int32);
  view.setInt32(at + 1, value, true);
  return at + (isBit ? 1 : 5);
}

/** Layout: tag, `u8` sign, `u32` count, then that many `u64` words, least significant first. */
export function writeBigInt(encoder: Encoder, tag: Tag, value: bigint): void {
  const { out } = encoder;
  if (tag === Tag.BigInt) encoder.phantoms?.note(encoder.objects.size);
  const magnitude = value < 0n ? -value : value;
  // Shifting a long BigInt word by word is quadratic; going through hex is linear.
  const hex = magnitude > 0xffff_ffff_ffff_ffffn ? magnitude.toString(16) : "";
  const count = hex ? Math.ceil(hex.length / 16) : value === 0n ? 0 : 1;
  const { maxBigIntWords } = encoder.settings;
  if (count > maxBigIntWords) throw new Refusal("LIMIT", `a BigInt exceeds ${maxBigIntWords * 64} bits`);
  out.u8(tag);
  out.u8(value < 0n ? 1 : 0);
  out.u32(count);
  const at = out.reserve(count * 8);
  for (let i = 0; i < count; i++) {
    const end = hex.length - i * 16;
    out.view.setBigUint64(at + i * 8, hex ? BigInt(`0x${hex.substring(end - 16, end)}`) : magnitude, true);
  }
  out.offset = at + count * 8;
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

export function writeDate(out: Writer, date: Date): void {
  out.double(Tag.Date, Date.prototype.getTime.call(date));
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
