import type { Reader } from "./reader.ts";
import { textInput, WINDOW_BYTES } from "./text-input.ts";

/** A longer string is decoded alone. */
export const SLICED_MAX_CHARS = 256;

function isAscii(bytes: Uint8Array, start: number, end: number): boolean {
  let bits = 0;
  for (let at = start; at < end; at++) bits |= bytes[at];
  return bits < 0x80;
}

/** Reads the characters of strings, in the order of the input. */
export class TextReader {
  declare private readonly input: Reader;
  #window = "";
  #windowStart = 0;
  #windowEnd = 0;
  /**
   * Whether windows come from `readMasked`, and so are right only for ASCII strings. That ends for the rest of an input
   * when the codec declines, or at the first string with an accent, which is mostly followed by more.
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
