import { Refusal } from "../core/errors.ts";

/** Walking cycles again may cost this many bytes, and `REPEAT_FACTOR` times what the rest of the value has cost. */
const FREE_REPEAT_BYTES = 0x400_0000;
const REPEAT_FACTOR = 16;

/**
 * Remembers the digests of objects, so that a shared object is walked only once, and bounds the cost where that cannot be
 * done. The form of an object on a cycle depends on which other objects of that cycle are open, so such an object is walked
 * again for each way to it. In a dense graph, there are more such ways than anyone can wait for.
 */
export class DigestCache {
  /** The digests of objects that are on no cycle. */
  readonly #digests = new Map<object, string>();
  /** The objects known to be on a cycle. One has a digest here only if its form refers to no object around it. */
  readonly #onCycles = new Map<object, string | undefined>();
  /** How many of the open objects are on a cycle and have been walked before. */
  #openRepeats = 0;
  #allowance = FREE_REPEAT_BYTES;

  /** The digest that `object` has at this point of the walk, if that is known. */
  digestOf(object: object): string | undefined {
    const digest = this.#digests.size === 0 ? undefined : this.#digests.get(object);
    return digest ?? (this.#openRepeats === 0 && this.#onCycles.size > 0 ? this.#onCycles.get(object) : undefined);
  }

  /** Call it when an object is opened. Returns whether the object is walked again because of a cycle. */
  open(object: object): boolean {
    const isRepeat = this.#onCycles.size > 0 && this.#onCycles.has(object);
    if (isRepeat) this.#openRepeats++;
    return isRepeat;
  }

  /** `reach` is how many levels up the form refers: 0 for the object itself, and negative if it is on no cycle. */
  close(object: object, isRepeat: boolean, reach: number, digest: string | undefined): void {
    if (isRepeat) this.#openRepeats--;
    if (reach === 0 || (reach > 0 && !isRepeat)) this.#onCycles.set(object, reach === 0 ? digest : undefined);
    else if (reach < 0 && digest !== undefined) this.#digests.set(object, digest);
  }

  /** Counts bytes of form. A first walk adds to the allowance and a repeated one spends it, until `LIMIT` is thrown. */
  charge(byteLength: number): void {
    this.#allowance += this.#openRepeats === 0 ? REPEAT_FACTOR * byteLength : -byteLength;
    if (this.#allowance < 0)
      throw new Refusal(
        "LIMIT",
        "there are too many ways through the cycles of this value to fingerprint it: fingerprint the object that its parts point back to, or copies of the parts without those links",
      );
  }
}
