import { Offsets } from "../bytes/offsets.ts";

/** The references in the output, for the rare payload in which objects get other indices after the walk. */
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
