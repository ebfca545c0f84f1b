/** A snippet must fill one 32-bit word. */
export const SNIPPET_MIN_BYTES = 4;

/** A short run of bytes, such as the record of a key, that is written or recognised four bytes at a time. */
export class Snippet {
  declare readonly byteLength: number;
  /** The last word overlaps the one before it, so that none reaches past the end of the run. */
  declare private readonly words: readonly number[];

  /** Remembers the `byteLength` bytes at `at`. */
  constructor(view: DataView, at: number, byteLength: number) {
    this.byteLength = byteLength;
    this.words = Array.from({ length: (byteLength + 3) >> 2 }, (_, i) =>
      view.getInt32(at + Math.min(i * 4, byteLength - 4), true),
    );
  }

  /** Stores the bytes at `at`, and returns the offset after them. */
  put(view: DataView, at: number): number {
    const { words, byteLength } = this;
    const last = words.length - 1;
    for (let i = 0; i < last; i++) view.setInt32(at + i * 4, words[i], true);
    view.setInt32(at + byteLength - 4, words[last], true);
    return at + byteLength;
  }

  /** Whether the same bytes are at `at`, before `end`. */
  isAt(view: DataView, at: number, end: number): boolean {
    const { words, byteLength } = this;
    if (at + byteLength > end) return false;
    const last = words.length - 1;
    let difference = words[last] ^ view.getInt32(at + byteLength - 4, true);
    for (let i = 0; i < last; i++) difference |= words[i] ^ view.getInt32(at + i * 4, true);
    return difference === 0;
  }
}
