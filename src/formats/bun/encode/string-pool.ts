import { Pool } from "../../../core/intrinsics.ts";

const FIRST_TABLE_WORDS = 0x400;
/** A larger table is dropped after the call. */
const RETAINED_TABLE_WORDS = 0x2_0000;
/** A slot has two words, and at most half of the slots are used. */
const WORDS_PER_ENTRY = 4;
/** A search of the table gives up after this many slots, so that no choice of strings can make it slow. */
const MAX_PROBES = 128;
const NO_SLOT = -1;
/** The most entries that V8 allows in a Map. */
const MAX_MAP_SIZE = 0x100_0000;
/** Table entries are kept below this, so that they stay small integers. */
const MAX_BASE = 0x1000_0000;
/** V8 hashes a longer string by its length alone, so a Map of such strings would be quadratic. */
export const NATIVE_HASH_MAX_CHARS = 0x3fff;

/** The size of a table that takes `entryCount` entries without growing, or of the largest table that is kept. */
function wordsFor(entryCount: number): number {
  let words = FIRST_TABLE_WORDS;
  while (words < entryCount * WORDS_PER_ENTRY && words < RETAINED_TABLE_WORDS) words *= 2;
  return words;
}

/** Tells long strings apart by the code unit at `position`. A number is the index of a string. */
interface Fork {
  readonly position: number;
  readonly branches: Map<number, Fork | number>;
}

/** Where two strings of one length first differ. It goes by halves, since the engine compares slices much faster than we can. */
function firstDifference(a: string, b: string): number {
  let from = 0;
  for (let to = a.length; to - from > 1; ) {
    const middle = (from + to) >>> 1;
    if (a.slice(from, middle) === b.slice(from, middle)) from = middle;
    else to = middle;
  }
  return from;
}

/**
 * Numbers the strings of one payload by content.
 *
 * An open-addressed table holds the first string seen with each hash. Any other string with that hash goes to a Map, as
 * does one that finds no free slot nearby. So the caller's hash may be cheap and weak: at worst the pool is as slow as a
 * Map. Every index that is found is checked against the string itself, so a stale index does no harm.
 */
export class StringPool extends Pool<string | undefined> {
  /** Pairs of hash and `#base + index`. An entry below `#base` is from an earlier payload, which saves clearing the table. */
  #table = new Int32Array(RETAINED_TABLE_WORDS);
  /** How much of the table is in use. A table that is no larger than it needs to be stays in the processor's cache. */
  #words = FIRST_TABLE_WORDS;
  #entryCount = 0;
  #usualCount = 0;
  #base = 1;
  /** The strings that are not in the table. */
  #overflow: Map<string, number> | undefined;
  /** Set once a string has found no free slot. A free slot then no longer proves a string new, as the table grows. */
  #wasCrowded = false;
  /** The strings that are too long for the engine to hash, by their length. */
  #giants: Map<number, Fork | number> | undefined;

  /** Returns the index of a string that is already here. Otherwise adds the string and returns -1. */
  intern(text: string, hash: number): number {
    const table = this.#table;
    const slot = this.#slotOf(hash);
    if (slot === NO_SLOT) return this.#internInOverflow(text);
    const index = table[slot + 1] - this.#base;
    if (index >= 0) return this.items[index] === text ? index : this.#internInOverflow(text);
    if (this.#wasCrowded) return this.#internInOverflow(text);
    table[slot] = hash;
    table[slot + 1] = this.#base + this.size;
    this.add(text);
    if (++this.#entryCount * WORDS_PER_ENTRY > this.#words) this.#grow();
    return -1;
  }

  /** The slot that holds `hash`, or the free one where it belongs, or `NO_SLOT`. */
  #slotOf(hash: number): number {
    const table = this.#table;
    const mask = this.#words - 2;
    let slot = (Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> Math.clz32(mask)) & mask;
    for (let probes = 0; probes < MAX_PROBES; probes++, slot = (slot + 2) & mask)
      if (table[slot + 1] < this.#base || table[slot] === hash) return slot;
    this.#wasCrowded = true;
    return NO_SLOT;
  }

  #grow(): void {
    const old = this.#table.slice(0, this.#words);
    this.#words *= 4;
    if (this.#words > this.#table.length) this.#table = new Int32Array(this.#words);
    else this.#table.fill(0, 0, old.length);
    const table = this.#table;
    for (let i = 0; i < old.length; i += 2) {
      const index = old[i + 1] - this.#base;
      if (index < 0) continue;
      const slot = this.#slotOf(old[i]);
      if (slot === NO_SLOT) this.#putInOverflow(this.items[index] as string, index);
      else {
        table[slot] = old[i];
        table[slot + 1] = old[i + 1];
      }
    }
  }

  /** A string that even the Map has no room for is not remembered, and so is written in full again if it is repeated. */
  #putInOverflow(text: string, index: number): void {
    this.#overflow ??= new Map();
    if (this.#overflow.size < MAX_MAP_SIZE) this.#overflow.set(text, index);
  }

  #internInOverflow(text: string): number {
    const index = this.#overflow?.get(text);
    if (index !== undefined && this.items[index] === text) return index;
    this.#putInOverflow(text, this.size);
    this.add(text);
    return -1;
  }

  /** `intern` for a string that the engine does not hash. A repeat reads only the few code units that set it apart. */
  internGiant(text: string): number {
    this.#giants ??= new Map();
    let branches = this.#giants;
    let branch = text.length;
    let node = branches.get(branch);
    for (; typeof node === "object"; node = branches.get(branch)) {
      branches = node.branches;
      branch = text.charCodeAt(node.position);
    }
    const other = node === undefined ? undefined : this.items[node];
    if (other === text) {
      // The string may be an equal copy of the pooled one. Storing the copy lets its next repeat be recognised unread.
      this.items[node as number] = text;
      return node as number;
    }
    if (other?.length === text.length) {
      const position = firstDifference(text, other);
      const fork: Fork = { position, branches: new Map([[other.charCodeAt(position), node as number]]) };
      branches.set(branch, fork);
      branches = fork.branches;
      branch = text.charCodeAt(position);
    }
    branches.set(branch, this.size);
    this.add(text);
    return -1;
  }

  override reset(): void {
    this.#base += this.size + 1;
    if (this.#base > MAX_BASE || this.#table.length > RETAINED_TABLE_WORDS) {
      this.#table = new Int32Array(RETAINED_TABLE_WORDS);
      this.#base = 1;
    }
    super.reset();
    // The next payload is likely to be like the recent ones. Growing costs more than a table that is a little too large.
    this.#usualCount = Math.max(this.#entryCount, (this.#usualCount * 7) >> 3);
    this.#words = wordsFor(this.#usualCount);
    this.#entryCount = 0;
    this.#wasCrowded = false;
    this.#overflow = this.#giants = undefined;
  }
}
