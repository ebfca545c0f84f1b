import type { Reader } from "./reader.ts";
import { textCodec, WINDOW_BYTES } from "./text-codecs.ts";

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
  /** Whether the window came from `readMasked`, and so is right only for ASCII strings. */
  #isMasked = false;
  /** One string with an accent is mostly followed by more, so the first one ends masking for its input. */
  #mayMask = true;

  constructor(input: Reader) {
    this.input = input;
  }

  reset(): void {
    this.#window = "";
    this.#windowEnd = 0;
    this.#mayMask = true;
  }

  latin1(length: number): string {
    const start = this.input.take(length);
    const end = start + length;
    if (end > this.#windowEnd) {
      if (length > SLICED_MAX_CHARS) return textCodec.readLatin1(this.input.bytes, start, end, true);
      this.#moveWindow(start);
    }
    if (this.#isMasked && !isAscii(this.input.bytes, start, end)) {
      this.#mayMask = false;
      this.#moveWindow(start);
    }
    const from = start - this.#windowStart;
    return String.prototype.slice.call(this.#window, from, from + length);
  }

  #moveWindow(start: number): void {
    const { bytes } = this.input;
    const end = Math.min(start + WINDOW_BYTES, this.input.end);
    const masked = this.#mayMask ? textCodec.readMasked(bytes, start, end) : undefined;
    this.#window = masked ?? textCodec.readLatin1(bytes, start, end, false);
    this.#isMasked = masked !== undefined;
    this.#windowStart = start;
    this.#windowEnd = end;
  }

  utf16(byteLength: number): string {
    const { input } = this;
    return textCodec.readUtf16(input.bytes, input.take(byteLength), input.offset);
  }
}
