import { Offsets } from "../../../bytes/offsets.ts";
import type { Writer } from "../../../bytes/writer.ts";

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
