import type { Reader } from "./reader.ts";
import { textCodec } from "./text-codecs.ts";

/**
 * Latin-1 strings are sliced from one decoded window of the input, which saves a native call for each.
 * A slice keeps its window alive, so this is also the most that a short string can pin.
 */
export const WINDOW_BYTES = 2048;
/** A longer string is decoded alone. */
export const SLICED_MAX_CHARS = 256;

/** Reads the characters of strings, in the order of the input. */
export class TextReader {
  declare private readonly input: Reader;
  #window = "";
  #windowStart = 0;
  #windowEnd = 0;

  constructor(input: Reader) {
    this.input = input;
  }

  reset(): void {
    this.#window = "";
    this.#windowEnd = 0;
  }

  latin1(length: number): string {
    const start = this.input.take(length);
    if (start + length > this.#windowEnd) {
      const { bytes, end } = this.input;
      if (length > SLICED_MAX_CHARS) return textCodec.readLatin1(bytes, start, start + length, true);
      this.#windowStart = start;
      this.#windowEnd = Math.min(start + WINDOW_BYTES, end);
      this.#window = textCodec.readLatin1(bytes, start, this.#windowEnd, false);
    }
    const from = start - this.#windowStart;
    return String.prototype.slice.call(this.#window, from, from + length);
  }

  utf16(byteLength: number): string {
    const { input } = this;
    return textCodec.readUtf16(input.bytes, input.take(byteLength), input.offset);
  }
}
