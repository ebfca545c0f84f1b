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
