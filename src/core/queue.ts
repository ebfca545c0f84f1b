/** A first-in, first-out list. `Array#shift` is linear on a long array. */
export class Queue<T> {
  #items: (T | undefined)[] = [];
  #head = 0;

  get length(): number {
    return this.#items.length - this.#head;
  }

  get first(): T | undefined {
    return this.#items[this.#head];
  }

  get last(): T | undefined {
    return this.#items.at(-1);
  }

  [Symbol.iterator](): Iterator<T> {
    return (this.#items.slice(this.#head) as T[]).values();
  }

  push(item: T): void {
    this.#items.push(item);
  }

  shift(): T | undefined {
    // Most queues hold one item at a time. `#head` is always 0 in so short an array, so `pop` gives the first item.
    if (this.#items.length <= 1) return this.#items.pop();
    const item = this.#items[this.#head];
    this.#items[this.#head++] = undefined;
    if (this.#head * 2 >= this.#items.length) {
      this.#items = this.#items.slice(this.#head);
      this.#head = 0;
    }
    return item;
  }
}
