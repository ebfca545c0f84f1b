import { textOutput } from "./text-output.ts";
import type { Writer } from "./writer.ts";

// Hot string code spells out `String.prototype.charCodeAt.call(text, i)`. V8 has many kinds of string,
// and a `text.charCodeAt(i)` that has seen several looks the method up for each character, at three times the cost.
// A helper function or a saved reference is not inlined reliably.

/** Avoids the call that `text.length` becomes after several kinds of string: V8 knows that `text + ""` is a string. */
export function lengthOf(text: string): number {
  // biome-ignore lint/style/useTemplate: a template is a call too
  return (text + "").length;
}

/** Stores four characters at a time. */
export function putLatin1ByHand(view: DataView, at: number, text: string, length: number): boolean {
  let i = 0;
  for (; i + 4 <= length; i += 4) {
    const a = String.prototype.charCodeAt.call(text, i);
    const b = String.prototype.charCodeAt.call(text, i + 1);
    const c = String.prototype.charCodeAt.call(text, i + 2);
    const d = String.prototype.charCodeAt.call(text, i + 3);
    if ((a | b | c | d) > 0xff) return false;
    view.setInt32(at + i, a | (b << 8) | (c << 16) | (d << 24), true);
  }
  for (; i < length; i++) {
    const unit = String.prototype.charCodeAt.call(text, i);
    if (unit > 0xff) return false;
    view.setUint8(at + i, unit);
  }
  return true;
}

/** Stores one byte for each character, or returns `false` if one needs more. The writer must have room for `length` bytes. */
export function putLatin1(out: Writer, at: number, text: string, length: number): boolean {
  return length <= textOutput.handMaxChars
    ? putLatin1ByHand(out.view, at, text, length)
    : textOutput.writeLatin1(out.bytes, at, text, length);
}

/** Stores two bytes for each character. The writer must have room for them. */
export function putUtf16({ bytes, view }: Writer, at: number, text: string, length: number): void {
  if (length > textOutput.handMaxChars) textOutput.writeUtf16(bytes, at, text, 2 * length);
  else for (let i = 0; i < length; i++) view.setUint16(at + 2 * i, String.prototype.charCodeAt.call(text, i), true);
}

/** Adds a 32-bit word to a hash. */
export function mix(hash: number, word: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ word, 0x9e3779b1 | 0);
}
