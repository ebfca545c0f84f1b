import { NO_SNIPPET, SNIPPET_MIN_BYTES, type Snippets } from "../../../bytes/snippets.ts";
import { lengthOf, putLatin1, putUtf16 } from "../../../bytes/text.ts";
import type { Writer } from "../../../bytes/writer.ts";
import { isIndex } from "../../../values/array-keys.ts";
import type { Shape } from "../../../values/shapes.ts";
import { Tag } from "../tags.ts";
import { putNumber, putTagged } from "./scalars.ts";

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
export function putKnownKey(out: Writer, at: number, shape: Shape, records: Snippets): number {
  return shape.record === NO_SNIPPET ? learnKey(out, at, shape, records) : records.put(shape.record, out.view, at);
}

function learnKey(out: Writer, at: number, shape: Shape, records: Snippets): number {
  const end = putKey(out, at, shape.text);
  if (out.bytes[at] === Tag.Latin1String && end - at >= SNIPPET_MIN_BYTES)
    shape.record = records.add(out.view, at, end - at);
  return end;
}
