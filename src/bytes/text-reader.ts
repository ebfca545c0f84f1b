import type { Reader } from "./reader.ts";
import { textCodec } from "./text-codecs.ts";

/**
 * Short strings are sliced from one decoded window of the input, which saves a native call for each.
 * A slice keeps its window alive, so this is also the most that a short string can pin.
 */
export const WINDOW_BYTES = 2048;
/** A longer string is decoded alone. */
export const SLICED_MAX_CHARS = 256;

/** The bytes from `start` to `end` of the input, as text. */
class Window {
  text = "";
  start = 0;
  end = 0;

  clear(): void {
    this.text = "";
    this.end = 0;
  }
}

/** Reads the characters of strings, in the order of the input. */
export class TextReader {
  declare private readonly input: Reader;
  readonly #narrow = new Window();
  /** UTF-16 text that starts at an odd offset is other characters than the same bytes from an even one. */
  readonly #even = new Window();
  readonly #odd = new Window();

  constructor(input: Reader) {
    this.input = input;
  }

  reset(): void {
    this.#narrow.clear();
    this.#even.clear();
    this.#odd.clear();
  }

  latin1(length: number): string {
    const start = this.input.take(length);
    const window = this.#narrow;
    if (start + length > window.end) {
      const { bytes, end } = this.input;
      if (length > SLICED_MAX_CHARS) return textCodec.readLatin1(bytes, start, start + length, true);
      window.start = start;
      window.end = Math.min(start + WINDOW_BYTES, end);
      window.text = textCodec.readLatin1(bytes, start, window.end, false);
    }
    const from = start - window.start;
    return String.prototype.slice.call(window.text, from, from + length);
  }

  utf16(byteLength: number): string {
    const start = this.input.take(byteLength);
    const window = start % 2 === 0 ? this.#even : this.#odd;
    if (start + byteLength > window.end) {
      const { bytes, end } = this.input;
      if (byteLength > 2 * SLICED_MAX_CHARS || !textCodec.readsAnyUtf16)
        return textCodec.readUtf16(bytes, start, start + byteLength);
      window.start = start;
      window.end = start + (Math.min(WINDOW_BYTES, end - start) & ~1);
      window.text = textCodec.readUtf16(bytes, start, window.end);
    }
    const from = (start - window.start) >> 1;
    return String.prototype.slice.call(window.text, from, from + (byteLength >> 1));
  }
}
