/** A snippet must fill one 32-bit word. */
export const SNIPPET_MIN_BYTES = 4;
/** The handle that no snippet has. */
export const NO_SNIPPET = 0;

const FIRST_WORDS = 256;

/**
 * Stores short runs of bytes, such as encoded keys, so that they can be written or compared four bytes at a time. All
 * runs share one array, in the order in which they were added. A payload needs them in much the same order, so the
 * processor can prefetch them, which it could not do for separate objects.
 */
export class Snippets {
  /** A handle is the index of a run's byte length. Its words follow, and the last may overlap the one before. */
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

  /** If the bytes at `at` match the snippet without passing `end`, returns the offset after them. Otherwise 0. */
  match(handle: number, view: DataView, at: number, end: number): number {
    const words = this.#words;
    const lastAt = at + words[handle] - 4;
    if (handle === NO_SNIPPET || lastAt + 4 > end) return 0;
    let word = handle + 1;
    let difference = 0;
    for (let from = at; from < lastAt; from += 4) difference |= words[word++] ^ view.getInt32(from, true);
    return (difference | (words[word] ^ view.getInt32(lastAt, true))) === 0 ? lastAt + 4 : 0;
  }

  clear(): void {
    this.#words = new Int32Array(FIRST_WORDS);
    this.#size = NO_SNIPPET + 1;
  }
}
