import { Refusal } from "../core/errors.ts";
import { checkPoolSize, Pool } from "../core/intrinsics.ts";
import { LARGE_VALUE_ADVICE } from "../core/options.ts";

/** The most entries V8 allows in a Set or Map. */
const MAX_OBJECTS = 0x100_0000;
/** Up to this many objects, comparing with each costs less than making a Set (`npm run bench`: message). */
const SCANNED_OBJECTS = 32;

/** Call it before adding an object to a Set or Map that has `count` objects. */
export function checkObjectCount(count: number): void {
  if (count >= MAX_OBJECTS)
    throw new Refusal("LIMIT", `the value holds ${MAX_OBJECTS} objects or more (${LARGE_VALUE_ADVICE})`);
}

/**
 * Numbers the objects of one payload by identity. It holds them in the cheapest of three forms: a short list; then a
 * Set, which answers "seen before?" in one lookup; and from the first repeat a Map, which also knows each index.
 */
export class ObjectPool {
  size = 0;
  readonly #first = new Pool<unknown>();
  #seen: Set<unknown> | undefined;
  #indices: Map<unknown, number> | undefined;
  /**
   * Set by `allowAnyNumber`: the Maps that are full. `#entriesLeft` is the room left in the current Map, where a
   * deleted entry still counts.
   */
  #fullMaps: Map<unknown, number>[] | undefined;
  #entriesLeft = 0;

  /** Returns the index of an object that is already here. Otherwise adds it and returns -1. */
  intern(object: unknown): number {
    if (this.#seen !== undefined && this.size < MAX_OBJECTS && this.#seen.add(object).size > this.size) {
      this.size++;
      return -1;
    }
    const index = this.indexOf(object);
    if (index < 0) this.#add(object);
    return index;
  }

  #add(object: unknown): void {
    const first = this.#first;
    if (this.#fullMaps === undefined) checkObjectCount(this.size);
    else if (this.#entriesLeft-- === 0) this.#startMap(this.#fullMaps);
    if (this.#indices !== undefined) this.#indices.set(object, this.size);
    else if (first.size < SCANNED_OBJECTS) first.add(object);
    else {
      this.#seen = new Set();
      for (let i = 0; i < SCANNED_OBJECTS; i++) this.#seen.add(first.items[i]);
      this.#seen.add(object);
    }
    this.size++;
  }

  #startMap(fullMaps: Map<unknown, number>[]): void {
    fullMaps.push(this.#indices as Map<unknown, number>);
    this.#indices = new Map();
    this.#entriesLeft = MAX_OBJECTS - 1;
  }

  #indexInFullMaps(object: unknown): number {
    const fullMaps = this.#fullMaps;
    if (fullMaps === undefined || fullMaps.length === 0) return -1;
    return fullMaps.find((map) => map.has(object))?.get(object) ?? -1;
  }

  /** Returns -1 for an object that is not here. */
  indexOf(object: unknown): number {
    if (this.#seen !== undefined) {
      if (!this.#seen.has(object)) return -1;
      this.#indices = new Map();
      for (const earlier of this.#seen) this.#indices.set(earlier, this.#indices.size);
      this.#seen = undefined;
    }
    if (this.#indices !== undefined) return this.#indices.get(object) ?? this.#indexInFullMaps(object);
    const { items, size } = this.#first;
    for (let i = 0; i < size; i++) if (items[i] === object) return i;
    return -1;
  }

  /** Undoes the last `intern` or `skip`, which was for `object`. If it also has an earlier index, it keeps that. */
  dropLast(object: unknown): void {
    const table = this.#seen ?? this.#indices;
    this.size--;
    if (table === undefined) this.#first.items[--this.#first.size] = undefined;
    else if ((this.#indices?.get(object) ?? this.size) === this.size) table.delete(object);
  }

  /** Uses up an index for something that no reference will name. */
  skip(): void {
    // The list and the Set give an object's index by its position, so they need a filler. A number needs no hash, but in
    // the short list it would make every comparison slow.
    if (this.#indices === undefined) this.intern(this.#seen === undefined ? {} : this.size);
    else checkPoolSize(this.size++);
  }

  /** Makes `skip` cheap, for a payload in which most objects are skipped. The pool must be empty. */
  allowSkips(): void {
    this.#indices = new Map();
  }

  /** Lifts the limit on the number of objects, by starting a new Map whenever one is full. The pool must be empty. */
  allowAnyNumber(): void {
    this.allowSkips();
    this.#fullMaps = [];
    this.#entriesLeft = MAX_OBJECTS;
  }

  reset(): void {
    this.#first.reset();
    this.#seen = this.#indices = this.#fullMaps = undefined;
    this.size = 0;
  }
}
