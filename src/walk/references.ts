/** Offsets in the output, in the order added. There may be millions, so each takes only four bytes. */
export class Offsets {
  size = 0;
  #items = new Uint32Array(16);

  add(offset: number): void {
    if (this.size === this.#items.length) {
      const items = new Uint32Array(this.size * 2);
      items.set(this.#items);
      this.#items = items;
    }
    this.#items[this.size++] = offset;
  }

  at(position: number): number {
    return this.#items[position];
  }

  forEach(visit: (offset: number) => void): void {
    for (let i = 0; i < this.size; i++) visit(this.#items[i]);
  }
}

/** Records where each reference was written, so that it can be patched if objects are renumbered after the walk. */
export class References {
  readonly #numbers = new Offsets();

  /** Notes that `index` was written at `at`, when the payload had `objectCount` objects. */
  add(at: number, index: number, objectCount: number): void {
    this.#numbers.add(at);
    this.#numbers.add(index);
    this.#numbers.add(objectCount);
  }

  forEach(visit: (at: number, index: number, objectCount: number) => void): void {
    const numbers = this.#numbers;
    for (let i = 0; i < numbers.size; i += 3) visit(numbers.at(i), numbers.at(i + 1), numbers.at(i + 2));
  }
}
