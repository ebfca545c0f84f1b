import type { Reader } from "./reader.ts";
import { textInput, WINDOW_BYTES } from "./text-input.ts";

/** A longer string that does not fit the current window is decoded on its own, and the window stays where it is. */
export const SLICED_MAX_CHARS = 256;

function isAscii(bytes: Uint8Array, start: number, end: number): boolean {
  let bits = 0;
  for (let at = start; at < end; at++) bits |= bytes[at];
  return bits < 0x80;
}

/** Reads strings in input order. It decodes a window of the input at once, and slices short Latin-1 strings from it. */
export class TextReader {
  declare private readonly input: Reader;
  #window = "";
  #windowStart = 0;
  #windowEnd = 0;
  /**
   * Whether windows come from `readMasked`, and so are right only for ASCII strings. Masking stops for the rest of an
   * input when `readMasked` declines, or at the first string that is not ASCII, since more such usually follow.
   */
  #isMasking = true;

  constructor(input: Reader) {
    this.input = input;
  }

  reset(): void {
    this.#window = "";
    this.#windowEnd = 0;
    this.#isMasking = true;
  }

  latin1(length: number): string {
    const start = this.input.take(length);
    const end = start + length;
    if (end > this.#windowEnd) {
      if (length > SLICED_MAX_CHARS) return textInput.readLatin1(this.input.bytes, start, end, true);
      this.#moveWindow(start);
    }
    if (this.#isMasking && !isAscii(this.input.bytes, start, end)) {
      this.#isMasking = false;
      this.#moveWindow(start);
    }
    const from = start - this.#windowStart;
    return String.prototype.slice.call(this.#window, from, from + length);
  }

  #moveWindow(start: number): void {
    const { bytes } = this.input;
    const end = Math.min(start + WINDOW_BYTES, this.input.end);
    const masked = this.#isMasking ? textInput.readMasked(bytes, start, end) : undefined;
    this.#window = masked ?? textInput.readLatin1(bytes, start, end, false);
    this.#isMasking = masked !== undefined;
    this.#windowStart = start;
    this.#windowEnd = end;
  }

  utf16(byteLength: number): string {
    const { input } = this;
    return textInput.readUtf16(input.bytes, input.take(byteLength), input.offset);
  }
}
