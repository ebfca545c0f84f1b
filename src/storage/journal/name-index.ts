import { mix } from "../../bytes/text.ts";

export const NONE = -1;

/**
 * Finds a position in a history by a name and a scope. It is made at its full size, in one typed array. A Map of as many
 * names rehashes as it grows and chases a pointer at each step, which gets slower once it outgrows the processor's cache.
 */
export class NameIndex {
  /** Pairs of a hash and a position plus one. */
  readonly #slots: Int32Array;
  /** Random, so that names cannot be chosen to collide. */
  readonly #seed = (Math.random() * 0x1_0000_0000) | 0;
  readonly #isAt: (position: number, name: string, scope: number) => boolean;

  constructor(capacity: number, isAt: (position: number, name: string, scope: number) => boolean) {
    this.#slots = new Int32Array(2 * Math.ceil(1.5 * capacity + 1));
    this.#isAt = isAt;
  }

  /** Returns the position that the name has, or else `NONE`. In that case it gets `position`, if one is given. */
  find(name: string, scope: number, position: number = NONE): number {
    const slots = this.#slots;
    // A history that was made by hand may have numbers for names.
    const text = `${name}`;
    let hash = mix(this.#seed, scope);
    for (let i = 0; i < text.length; i++) hash = mix(hash, String.prototype.charCodeAt.call(text, i));
    let slot = 2 * ((mix(hash, 0) >>> 1) % (slots.length / 2));
    for (; slots[slot + 1] > 0; slot = (slot + 2) % slots.length)
      if (slots[slot] === hash && this.#isAt(slots[slot + 1] - 1, name, scope)) return slots[slot + 1] - 1;
    if (position !== NONE) {
      slots[slot] = hash;
      slots[slot + 1] = position + 1;
    }
    return NONE;
  }
}
