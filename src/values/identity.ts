import { Refusal } from "../core/errors.ts";

/** The most entries V8 allows in a Set or Map. */
const MAX_OBJECTS = 0x100_0000;

/** Numbers the objects of one payload by identity. */
export class ObjectPool {
  size = 0;
  // Most graphs are trees, and a Set answers "seen before?" in one lookup where a Map needs two.
  // The Map, which also knows each index, replaces it at the first repeat.
  #seen: Set<unknown> | undefined = new Set();
  #indices: Map<unknown, number> | undefined;

  /** Returns the index of an object that is already here. Otherwise adds it and returns -1. */
  intern(object: unknown): number {
    if (this.size === MAX_OBJECTS) throw new Refusal("LIMIT", `the value holds ${MAX_OBJECTS} objects or more`);
    if (this.#seen !== undefined && this.#seen.add(object).size > this.size) {
      this.size++;
      return -1;
    }
    const index = this.indexOf(object);
    if (index < 0) this.#indices?.set(object, this.size++);
    return index;
  }

  /** Returns -1 for an object that is not here. */
  indexOf(object: unknown): number {
    if (this.#seen !== undefined) {
      if (!this.#seen.has(object)) return -1;
      this.#indices = new Map();
      for (const earlier of this.#seen) this.#indices.set(earlier, this.#indices.size);
      this.#seen = undefined;
    }
    return this.#indices?.get(object) ?? -1;
  }

  /** Undoes the `intern` that added `object`. */
  dropLast(object: unknown): void {
    (this.#seen ?? this.#indices)?.delete(object);
    this.size--;
  }

  /** Uses up an index for something that no reference will name. */
  skip(): void {
    this.intern(this.size);
  }
}
