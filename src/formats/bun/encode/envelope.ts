import { Offsets } from "../../../bytes/offsets.ts";
import { ENVELOPE_MAGIC, indexWidth } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import { isOnScannedPath, scan } from "./buffer-scan.ts";
import type { Encoder } from "./encoder.ts";

/** Magic, version, and the start of `[value, buffers]` up to the value. */
const ENVELOPE_HEAD = /* @__PURE__ */ Uint8Array.from(
  /* @__PURE__ */ ENVELOPE_MAGIC.concat(0, 0, 0, 0, Tag.Array, 2, 0, 0, 0, 0, 0, 0, 0),
);
export const ENVELOPE_HEAD_BYTES = 18;

/**
 * Turns a payload that holds Buffers into `[value, buffers]`. Whether it does is known only at the end, so the value is
 * written bare, and what would have to change is noted on the way.
 */
export class Envelope {
  /** The Buffers in the order met, each with its index in the object pool. */
  readonly buffers = new Map<object, number>();
  /** This count becomes 1 once the value is wrapped, as the outer array then has the pool's first entry. */
  entriesBeforeRoot = 0;
  /** Whether Bun's scan is sure to meet the Buffers in exactly the reverse order, so that it need not be run. */
  isInReverseOrder = true;
  readonly #references = new Offsets();
  /** Where a reference will need another byte, since its pool was just full. */
  readonly #widenings = new Offsets();

  /** Notes that a reference's index was written at `at`. */
  noteReference(at: number, poolSize: number): void {
    this.isInReverseOrder = false;
    this.#references.add(at);
    const width = indexWidth(poolSize);
    for (let i = width; i < indexWidth(poolSize + 1); i++) this.#widenings.add(at + width);
  }

  noteBuffer(buffer: object, index: number, { trail, settings }: Encoder): void {
    this.buffers.set(buffer, index);
    this.isInReverseOrder &&= settings.tree || isOnScannedPath(buffer, trail);
  }

  /** The pool indices of the Buffers that Bun would list, in its order, and with `listsAll` the others after them. */
  #list(root: object, listsAll: boolean, isTree: boolean): number[] {
    const { buffers } = this;
    // A tree's bytes are not Bun's anyway, so any order will do.
    if (isTree || this.isInReverseOrder || buffers.size === 0 || (listsAll && buffers.size === 1))
      return [...buffers.values()].reverse();
    const unlisted = new Map(buffers);
    const listed = new Set<number>();
    scan(root, (object) => {
      if (unlisted.delete(object)) listed.add(buffers.get(object) as number);
      return unlisted.size > 0;
    });
    return [...listed, ...(listsAll ? unlisted.values() : [])];
  }

  /** Wraps the value that was just written, if it has a Buffer to list, and returns whether it did. */
  wrap({ out, objects, hooks, hasCause, settings }: Encoder, root: object, version: number): boolean {
    // Where the bytes are not Bun's anyway, there is no reason to miss a Buffer as Bun does.
    const listed = this.#list(root, hooks.keepsEveryBuffer || hasCause, settings.tree);
    if (listed.length === 0) return false;
    // The outer array takes pool index 0. No index is the largest that its width holds, so the carry stays inside it.
    this.#references.forEach((at) => void out.view.setUint32(at, out.view.getUint32(at, true) + 1, true));
    if (this.#widenings.size > 0) out.insertZeros(this.#widenings);
    this.entriesBeforeRoot = 1;
    out.bytes.set(ENVELOPE_HEAD);
    out.bytes[ENVELOPE_MAGIC.length] = version;
    // The list is element 1 of the outer array, and takes one more pool entry.
    objects.skip();
    out.u32(1);
    out.tagged(Tag.Array, listed.length);
    for (let i = 0; i < listed.length; i++) {
      out.u32(i);
      out.tagged(Tag.Reference, listed[i] + 1);
      out.offset += indexWidth(objects.size + 1) - 4;
    }
    out.u32(Mark.End);
    out.u32(Mark.End);
    return true;
  }
}
