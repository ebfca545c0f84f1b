// Which version is written, and how the versions differ: 13, that of Bun 1.3, numbers objects differently, and 15 marks causes.

import type { Writer } from "../../../bytes/writer.ts";
import { Refusal } from "../../../core/errors.ts";
import { limitOf, MAX_BYTES, type SerializeOptions } from "../../../core/options.ts";
import { Kind } from "../../../values/kinds.ts";
import { Offsets } from "../../../walk/references.ts";
import { settingsReader } from "../../../walk/settings.ts";
import { indexWidth } from "../layout.ts";
import { Version } from "../tags.ts";

/** The options for writing that only Bun's format has, with their defaults filled in. */
export interface FormatSettings extends Required<Pick<SerializeOptions, "maxVersion" | "envelope" | "maxBigIntWords">> {
  onOmittedCause: SerializeOptions["onOmittedCause"];
}

function fill(options: SerializeOptions): FormatSettings {
  const maxVersion = options.maxVersion ?? Version.CauseMarkers;
  return {
    maxVersion,
    // Bun 1.3 cannot read the envelope.
    envelope: options.envelope !== false && maxVersion !== Version.Legacy,
    maxBigIntWords: limitOf(options.maxBigIntWords, MAX_BYTES),
    onOmittedCause: options.onOmittedCause,
  };
}

export const formatSettingsOf: (options?: SerializeOptions) => FormatSettings = /* @__PURE__ */ settingsReader(fill);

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

const NO_CAUSE = /* @__PURE__ */ new Uint8Array(1);

/**
 * Version 15 ends every Error in a marker, but a payload has that version only once a cause turns up.
 * So the ends of the Errors before it are noted, and the first cause adds their markers.
 */
export class CauseMarkers {
  #isMarking = false;
  readonly #unmarked = new Offsets();

  /** Call it at the end of each Error record. */
  write(out: Writer, hasCause: boolean): void {
    if (hasCause && !this.#isMarking) this.#unmarked.forEach((end) => void out.insert(end, NO_CAUSE));
    this.#isMarking ||= hasCause;
    if (this.#isMarking) out.u8(hasCause ? 1 : 0);
    else this.#unmarked.add(out.offset);
  }
}
