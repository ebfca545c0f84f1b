// A `put` function takes an offset that is not past the writer's limit, and returns the offset after what it wrote.

import { writeMagnitude } from "../../../bytes/bigints.ts";
import { NO_SNIPPET, SNIPPET_MIN_BYTES, type Snippets } from "../../../bytes/snippets.ts";
import { lengthOf, putLatin1, putUtf16 } from "../../../bytes/text.ts";
import { putDouble, type Writer } from "../../../bytes/writer.ts";
import { isIndex } from "../../../values/array-keys.ts";
import type { KeyCard } from "../../../values/key-cards.ts";
import { Tag } from "../tags.ts";

/** Layout: seven bits a byte, lowest first, with the top bit set on all but the last. */
function putVarint32(view: DataView, offset: number, value: number): number {
  let at = offset;
  let rest = value >>> 0;
  for (; rest > 0x7f; rest >>>= 7) view.setUint8(at++, (rest & 0x7f) | 0x80);
  view.setUint8(at, rest & 0x7f);
  return at + 1;
}

/** Layout: tag, varint. */
export function putTagged(view: DataView, at: number, tag: number, value: number): number {
  view.setUint16(at, tag | (value << 8), true);
  return value >>> 7 === 0 ? at + 2 : putVarint32(view, at + 1, value);
}

export function writeVarint(out: Writer, value: number): void {
  const at = out.reserve(0);
  out.offset = putVarint32(out.view, at, value);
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
  writeMagnitude(out, value, (count) => writeTagged(out, tag, count * 16 + (value < 0n ? 1 : 0)));
}

/** Layout: tag, varint length in bytes, code units. Returns the offset after them. */
export function putString(out: Writer, at: number, text: string, length: number): number {
  if (at + length > out.limit) out.grow(at + length);
  const start = putTagged(out.view, at, Tag.Latin1String, length);
  return putLatin1(out, start, text, length) ? start + length : putWideString(out, at, text, length);
}

function putWideString(out: Writer, at: number, text: string, length: number): number {
  if (at + 2 * length > out.limit) out.grow(at + 2 * length);
  const { view } = out;
  let start = putTagged(view, at, Tag.Utf16String, 2 * length);
  // The code units start at an even offset of the output, which also has what was inserted so far.
  if ((start + out.byteLength - out.offset) % 2 === 1) {
    view.setUint8(at, Tag.Padding);
    start = putTagged(view, at + 1, Tag.Utf16String, 2 * length);
  }
  putUtf16(out, start, text, length);
  return start + 2 * length;
}

export function writeString(out: Writer, text: string): void {
  out.offset = putString(out, out.reserve(0), text, lengthOf(text));
}

/** An array index is written as a number, and any other key as a string. */
export function putKey(out: Writer, at: number, text: string): number {
  return isIndex(text) ? putNumber(out.view, at, +text) : putString(out, at, text, lengthOf(text));
}

/** Writes the same bytes as `putKey`, from the key's record. Only a Latin-1 key gets one, since the padding of any other varies. */
export function putKnownKey(out: Writer, at: number, card: KeyCard, snippets: Snippets): number {
  return card.snippet === NO_SNIPPET ? learnKey(out, at, card, snippets) : snippets.put(card.snippet, out.view, at);
}

function learnKey(out: Writer, at: number, card: KeyCard, snippets: Snippets): number {
  const end = putKey(out, at, card.text);
  if (out.bytes[at] === Tag.Latin1String && end - at >= SNIPPET_MIN_BYTES)
    card.snippet = snippets.add(out.view, at, end - at);
  return end;
}
