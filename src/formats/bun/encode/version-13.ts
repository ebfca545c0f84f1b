// The ways in which version 13, that of Bun 1.3, numbers objects differently.
import { Refusal } from "../../../core/errors.ts";
import { Kind } from "../../../values/kinds.ts";
import { indexWidth } from "../layout.ts";

/** Version 13 keeps objects of these kinds out of the pool, and writes them again each time they occur. */
export const UNPOOLED_IN_13: readonly Kind[] = [
  Kind.Date,
  Kind.RegExp,
  Kind.Error,
  Kind.DOMException,
  Kind.Blob,
  Kind.CryptoKey,
  Kind.KeyObject,
  Kind.X509Certificate,
];

/**
 * Bun 1.3's reader makes a pool entry for each BigInt, CryptoKey and certificate, though its writer does not.
 * No numbering suits both that reader and later ones, so a reference that it would misread is refused.
 */
export class ExtraPoolEntries {
  #count = 0;
  #firstIndex = 0;

  /** Notes that Bun 1.3's reader makes an extra entry here, with `poolSize` real entries before it. */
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
