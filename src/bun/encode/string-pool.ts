import { Build } from "../../core/build.ts";
import { Pool } from "../../core/intrinsics.ts";

const FIRST_TABLE_WORDS = 0x400;
/** A larger table is dropped after the call. */
const RETAINED_TABLE_WORDS = 0x1_0000;
/** V8 hashes a longer string by its length alone, so a Map of such strings would be quadratic. */
export const NATIVE_HASH_MAX_CHARS = 0x3fff;

/** `kept` has a table of each size up to the largest that is retained: the one of `n` words starts at word `n`. */
function tableIn(kept: Int32Array | undefined, words: number): Int32Array {
  return kept === undefined || words > RETAINED_TABLE_WORDS ? new Int32Array(words) : kept.subarray(words, 2 * words);
}

/** The size of a table that takes so many entries without growing, if it may be retained. */
function wordsFor(entryCount: number): number {
  return Math.min((-1 >>> Math.clz32((entryCount * 6) | (FIRST_TABLE_WORDS - 1))) + 1, RETAINED_TABLE_WORDS);
}

/** Tells long strings apart by the code unit at `position`. A number is the index of a string. */
interface Fork {
  readonly position: number;
  readonly branches: Map<number, Fork | number>;
}

/** Where two strings of one length first differ. By halves, since the engine compares slices much faster than we can. */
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
 * An open-addressed table holds the first string seen with each hash; any other string with that hash goes to a Map.
 * So the caller's hash may be cheap and weak: at worst the pool is as slow as a Map.
 * Every index that is found is checked against the string itself, so a stale one does no harm.
 */
export class StringPool extends Pool<string | undefined> {
  /** Pairs of hash and `#base + index`. An entry below `#base` is from an earlier payload, which saves clearing. */
  #table: Int32Array = new Int32Array(FIRST_TABLE_WORDS);
  /** The memory of the tables that are kept. */
  #kept: Int32Array | undefined;
  #entryCount = 0;
  #base = 1;
  /** Random, so that input cannot be built to crowd one part of the table. The output does not depend on it. */
  readonly #scramble = (Math.random() * 0x1_0000_0000) | 0x10001;
  #collided: Map<string, number> | undefined;
  /** By length. */
  #giants: Map<number, Fork | number> | undefined;

  /** Returns the index of a string that is already here. Otherwise adds it and returns -1. */
  intern(text: string, hash: number): number {
    const table = this.#table;
    const slot = this.#slotOf(hash);
    const index = table[slot + 1] - this.#base;
    if (index >= 0) return this.items[index] === text ? index : this.#internCollided(text);
    table[slot] = hash;
    table[slot + 1] = this.#base + this.size;
    this.add(text);
    if (++this.#entryCount * 4 > table.length) this.#grow();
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
    const table = Build.ShortCuts > 0 ? tableIn(this.#kept, old.length * 4) : new Int32Array(old.length * 4);
    this.#table = table;
    for (let i = 0; i < old.length; i += 2) {
      if (old[i + 1] < this.#base) continue;
      const slot = this.#slotOf(old[i]);
      table[slot] = old[i];
      table[slot + 1] = old[i + 1];
    }
  }

  #internCollided(text: string): number {
    this.#collided ??= new Map();
    const index = this.#collided.get(text);
    if (index !== undefined && this.items[index] === text) return index;
    this.#collided.set(text, this.size);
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
      // It may be an equal copy, which next time is then recognised without being read.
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

  /** Takes back the string that was added last. */
  dropLast(): void {
    this.items[--this.size] = undefined;
  }

  /** Forgets every string. */
  override reset(): void {
    this.#base += this.size + 1;
    const isSpent = this.#base > 0x1000_0000;
    if (Build.ShortCuts > 0) {
      // The next payload is likely to be of this one's size, and a table no larger than it needs stays in the cache.
      const words = wordsFor(this.#entryCount);
      if (isSpent || words !== this.#table.length) {
        if (isSpent || this.#kept === undefined) this.#kept = new Int32Array(2 * RETAINED_TABLE_WORDS);
        this.#table = tableIn(this.#kept, words);
      }
    } else if (isSpent || this.#table.length > RETAINED_TABLE_WORDS) this.#table = new Int32Array(RETAINED_TABLE_WORDS);
    if (isSpent) this.#base = 1;
    super.reset();
    this.#entryCount = 0;
    this.#collided = this.#giants = undefined;
  }
}
