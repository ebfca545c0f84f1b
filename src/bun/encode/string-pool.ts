/** A power of two. A table that grew past this is dropped after the call. */
const INITIAL_SLOTS = 0x1000;
/** V8 hashes a longer string by its length alone, so a Map of such strings would be quadratic. */
export const NATIVE_HASH_MAX_CHARS = 0x3fff;

/** This many such strings go in the Map all the same, where a repeat is found without reading it. */
const MAX_UNHASHED = 16;

/** Adds a 32-bit word to a hash. */
export function mix(hash: number, word: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ word, 0x9e3779b1 | 0);
}

/**
 * Numbers the strings of one payload by content.
 *
 * An open-addressed table holds the first string seen with each hash; any other string with that hash goes to a Map.
 * So the caller's hash may be cheap and weak: at worst the pool is as slow as a Map.
 */
export class StringPool {
  size = 0;
  #texts: string[] = [];
  /** Pairs of hash and `#base + index`. An entry below `#base` is from an earlier payload, which saves clearing. */
  #table = new Int32Array(INITIAL_SLOTS * 2);
  #base = 1;
  /** Random, so that input cannot be built to crowd one part of the table. The output does not depend on it. */
  readonly #scramble = (Math.random() * 0x1_0000_0000) | 0x10001;
  #collided: Map<unknown, number> | undefined;
  #longCount = 0;
  #pieces: Map<string, number> | undefined;

  /** Returns the index of a string that is already here. Otherwise adds it and returns -1. */
  intern(text: string, hash: number): number {
    const table = this.#table;
    const slot = this.#slotOf(hash);
    const index = table[slot + 1] - this.#base;
    if (index >= 0) return this.#texts[index] === text ? index : this.#internCollided(text);
    table[slot] = hash;
    table[slot + 1] = this.#base + this.size;
    this.#texts[this.size++] = text;
    if (this.size * 4 > table.length) this.#grow();
    return -1;
  }

  /** The slot that holds `hash`, or the free one where it belongs. */
  #slotOf(hash: number): number {
    const table = this.#table;
    const mask = table.length - 2;
    let slot = (Math.imul(hash ^ (hash >>> 15), this.#scramble) >>> Math.clz32(mask)) & mask;
    while (table[slot + 1] >= this.#base && table[slot] !== hash) slot = (slot + 2) & mask;
    return slot;
  }

  #grow(): void {
    const old = this.#table;
    this.#table = new Int32Array(old.length * 4);
    for (let i = 0; i < old.length; i += 2) {
      if (old[i + 1] < this.#base) continue;
      const slot = this.#slotOf(old[i]);
      this.#table[slot] = old[i];
      this.#table[slot + 1] = old[i + 1];
    }
  }

  #internCollided(text: string): number {
    this.#collided ??= new Map();
    const needsId =
      text.length > NATIVE_HASH_MAX_CHARS && !this.#collided.has(text) && this.#longCount++ >= MAX_UNHASHED;
    const key = needsId ? this.#idOf(text) : text;
    const index = this.#collided.get(key);
    if (index !== undefined) return index;
    this.#collided.set(key, this.size);
    this.#texts[this.size++] = text;
    return -1;
  }

  /** Gives equal long strings an equal number, by numbering pieces short enough for the engine to hash. */
  #idOf(text: string): number {
    this.#pieces ??= new Map();
    let id = -1;
    for (let i = 0; i < text.length; i += NATIVE_HASH_MAX_CHARS - 16) {
      const piece = `${id}:${text.slice(i, i + NATIVE_HASH_MAX_CHARS - 16)}`;
      id = this.#pieces.get(piece) ?? this.#pieces.size;
      this.#pieces.set(piece, id);
    }
    return id;
  }

  /** Forgets every string. */
  reset(): void {
    this.#base += this.size;
    if (this.#table.length > INITIAL_SLOTS * 2 || this.#base > 0x1000_0000) {
      this.#table = new Int32Array(INITIAL_SLOTS * 2);
      this.#base = 1;
    }
    this.size = this.#longCount = 0;
    this.#texts = [];
    this.#collided = this.#pieces = undefined;
  }
}
