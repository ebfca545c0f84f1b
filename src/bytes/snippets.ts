/** A snippet must fill one 32-bit word. */
export const SNIPPET_MIN_BYTES = 4;
/** The handle that no snippet has. */
export const NO_SNIPPET = 0;

const FIRST_WORDS = 256;

/**
 * Short runs of bytes, such as the records of keys, that are written or recognised four bytes at a time. They share one
 * array, in the order in which they came. A payload needs them in much that order, so they are read from memory ahead
 * of their use, as separate objects would not be.
 */
export class Snippets {
  /** At each handle: a length in bytes, then the words. The last word overlaps the one before, so that it ends with the run. */
  #words = new Int32Array(FIRST_WORDS);
  #size = NO_SNIPPET + 1;

  /** Remembers the `byteLength` bytes at `at`, and returns their handle. */
  add(view: DataView, at: number, byteLength: number): number {
    const handle = this.#size;
    const count = (byteLength + 3) >> 2;
    this.#size += 1 + count;
    if (this.#size > this.#words.length) {
      const old = this.#words;
      this.#words = new Int32Array(2 * this.#size);
      this.#words.set(old);
    }
    this.#words[handle] = byteLength;
    for (let i = 0; i < count; i++)
      this.#words[handle + 1 + i] = view.getInt32(at + Math.min(i * 4, byteLength - 4), true);
    return handle;
  }

  /** Stores a snippet at `at`, and returns the offset after it. */
  put(handle: number, view: DataView, at: number): number {
    const words = this.#words;
    const lastAt = at + words[handle] - 4;
    let word = handle + 1;
    for (let to = at; to < lastAt; to += 4) view.setInt32(to, words[word++], true);
    view.setInt32(lastAt, words[word], true);
    return lastAt + 4;
  }

  /** Returns the offset after a snippet if that is at `at`, before `end`, and otherwise 0. */
  match(handle: number, view: DataView, at: number, end: number): number {
    const words = this.#words;
    const lastAt = at + words[handle] - 4;
    if (handle === NO_SNIPPET || lastAt + 4 > end) return 0;
    let word = handle + 1;
    let difference = 0;
    for (let from = at; from < lastAt; from += 4) difference |= words[word++] ^ view.getInt32(from, true);
    return (difference | (words[word] ^ view.getInt32(lastAt, true))) === 0 ? lastAt + 4 : 0;
  }

  /** Forgets every snippet. */
  clear(): void {
    this.#words = new Int32Array(FIRST_WORDS);
    this.#size = NO_SNIPPET + 1;
  }
}
