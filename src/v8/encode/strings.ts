import { SNIPPET_MIN_BYTES, Snippet } from "../../bytes/snippet.ts";
import { isLatin1, lengthOf, textCodec } from "../../bytes/text.ts";
import type { Writer } from "../../bytes/writer.ts";
import { isIndex } from "../../values/array-keys.ts";
import { Shape } from "../../values/shapes.ts";
import { Tag } from "../tags.ts";
import { putNumber, putTagged } from "./scalars.ts";

/** Up to this length, copying by hand beats a native call. The writer's slack holds such a string. */
export const SHORT_MAX_CHARS = 40;

/** Layout: tag, varint length in bytes, code units. Returns the offset after them. */
export function putString(out: Writer, at: number, text: string): number {
  const length = lengthOf(text);
  if (length > SHORT_MAX_CHARS) return isLatin1(text) ? putLatin1(out, at, text) : putUtf16(out, at, text);
  const { view } = out;
  for (let i = 0; i < length; i++) {
    const unit = String.prototype.charCodeAt.call(text, i);
    if (unit > 0xff) return putUtf16(out, at, text);
    view.setUint8(at + 2 + i, unit);
  }
  view.setUint16(at, Tag.Latin1String | (length << 8), true);
  return at + 2 + length;
}

function putLatin1(out: Writer, at: number, text: string): number {
  const length = lengthOf(text);
  if (at + length > out.limit) out.grow(at + length);
  const start = putTagged(out.view, at, Tag.Latin1String, length);
  textCodec.writeLatin1(out.bytes, start, text, length);
  return start + length;
}

function putUtf16(out: Writer, at: number, text: string): number {
  const length = lengthOf(text);
  if (at + 2 * length > out.limit) out.grow(at + 2 * length);
  const { view } = out;
  let start = putTagged(view, at, Tag.Utf16String, 2 * length);
  // The code units start at an even offset of the output, which also has what was inserted so far.
  if ((start + out.byteLength - out.offset) % 2 === 1) {
    view.setUint8(at, Tag.Padding);
    start = putTagged(view, at + 1, Tag.Utf16String, 2 * length);
  }
  if (length > SHORT_MAX_CHARS) textCodec.writeUtf16(out.bytes, start, text, 2 * length);
  else for (let i = 0; i < length; i++) view.setUint16(start + 2 * i, String.prototype.charCodeAt.call(text, i), true);
  return start + 2 * length;
}

export function writeString(out: Writer, text: string): void {
  out.offset = putString(out, out.reserve(0), text);
}

/** An array index is written as a number, and any other key as a string. */
export function putKey(out: Writer, at: number, text: string): number {
  return isIndex(text) ? putNumber(out.view, at, +text) : putString(out, at, text);
}

/** What the writer remembers about a key. */
export class WriterShape extends Shape {
  /** The key's record, once it has been written. Only a Latin-1 key has one, since the padding of any other varies. */
  record: Snippet | undefined;
}

/** Writes the same bytes as `putKey`, from what the key's shape remembers. */
export function putKnownKey(out: Writer, at: number, shape: WriterShape): number {
  if (shape.record !== undefined) return shape.record.put(out.view, at);
  const end = putKey(out, at, shape.text);
  if (out.bytes[at] === Tag.Latin1String && end - at >= SNIPPET_MIN_BYTES)
    shape.record = new Snippet(out.view, at, end - at);
  return end;
}
