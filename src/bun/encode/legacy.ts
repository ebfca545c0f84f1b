import { Refusal } from "../../core/errors.ts";
import { indexWidth } from "../layout.ts";

/**
 * Version 13's quirk. Bun 1.3's reader makes a pool entry for each BigInt, CryptoKey and certificate, though its writer
 * does not. No numbering suits both it and later readers, so a reference that it would misread is refused.
 */
export class Phantoms {
  #count = 0;
  #firstIndex = 0;

  /** That reader makes an extra entry here, with `poolSize` real ones before it. */
  note(poolSize: number): void {
    if (this.#count++ === 0) this.#firstIndex = poolSize;
  }

  checkReference(index: number, poolSize: number): void {
    if (this.#count === 0) return;
    if (index < this.#firstIndex && indexWidth(poolSize) === indexWidth(poolSize + this.#count)) return;
    throw new Refusal(
      "UNSAFE_FOR_VERSION",
      "Bun 1.3 misreads an object repeated after a BigInt, CryptoKey or certificate",
    );
  }
}
