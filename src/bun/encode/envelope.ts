import { Offsets } from "../../bytes/offsets.ts";
import type { Writer } from "../../bytes/writer.ts";
import { append, type List, newList, Pool } from "../../core/intrinsics.ts";
import type { Trail } from "../../values/paths.ts";
import { ENVELOPE_MAGIC, indexWidth } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import { scan, scannedChild } from "./buffer-scan.ts";
import { type Frame, Phase } from "./frame.ts";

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
  /** In the order met. */
  readonly buffers = new Pool<object>();
  /** Their indices in the object pool. */
  readonly #indices = new Pool<number>();
  /** Pool entries before the root: 1 once the value is wrapped. */
  shift = 0;
  /** Whether Bun's scan is sure to meet the Buffers in exactly the reverse order, so that it need not be run. */
  isReversed = true;
  readonly #references = new Offsets();
  /** How many were written with a pool below 255 entries, at 255, below 65,535 and at 65,535. The rest come last. */
  readonly #counts = new Uint32Array(4);

  /** A reference's index was written at `at`. */
  noteReference(at: number, poolSize: number): void {
    this.isReversed = false;
    this.#references.add(at);
    if (poolSize <= 0xffff) this.#counts[poolSize < 0xff ? 0 : poolSize === 0xff ? 1 : poolSize < 0xffff ? 2 : 3]++;
  }

  /** Each level is looked at once for each of its children, however many Buffers that holds. */
  noteBuffer(buffer: object, index: number, trail: Trail<Frame>): void {
    this.buffers.add(buffer);
    this.#indices.add(index);
    let child = buffer;
    for (let depth = trail.depth - 1; depth >= 0 && this.isReversed; depth--) {
      const frame = trail.levels[depth];
      const { source, step, phase } = frame;
      if (frame.scannedIndex === frame.index && phase <= Phase.Elements) return;
      frame.scannedIndex = frame.index;
      if (typeof step !== "object") {
        this.isReversed = phase <= Phase.Elements && scannedChild(source, step) === child;
      }
      child = source;
    }
  }

  /** The pool indices of the Buffers that Bun would list, in its order, and with `listsAll` the others after them. */
  #list(root: object, listsAll: boolean, mustScan: boolean): List<number> {
    const { items, size } = this.#indices;
    const listed = newList<number>();
    if (!mustScan || (listsAll && size === 1)) {
      for (let i = size; i-- > 0; ) append(listed, items[i]);
      return listed;
    }
    const unlisted = new Map<object, number>();
    for (let i = 0; i < size; i++) unlisted.set(this.buffers.items[i], items[i]);
    scan(root, size > 1, (object) => {
      const index = unlisted.get(object);
      if (unlisted.delete(object)) append(listed, index);
      return unlisted.size > 0;
    });
    if (listsAll) for (const index of unlisted.values()) append(listed, index);
    return listed;
  }

  /** The outer array takes pool index 0, so each reference goes up by one, and widens if the pool was just full. */
  #shiftReferences(out: Writer): void {
    const zeros = new Offsets();
    const left = this.#counts;
    let group = 0;
    this.#references.forEach((at) => {
      while (group < 4 && left[group] === 0) group++;
      if (group < 4) left[group]--;
      // No index is the largest that its width holds, so the carry stays inside it.
      out.view.setUint32(at, out.view.getUint32(at, true) + 1, true);
      if (group === 1) zeros.add(at + 1);
      if (group === 3) for (const end of [at + 2, at + 2]) zeros.add(end);
    });
    if (zeros.size > 0) out.insertZeros(zeros);
  }

  /**
   * Wraps the value just written, if it has a Buffer to list, and returns whether it did. The list is one more pool
   * entry, which `poolSize` does not count. In a tree, the order is not Bun's and nothing is scanned.
   */
  wrap(out: Writer, root: object, version: number, poolSize: number, listsAll: boolean, isTree: boolean): boolean {
    const listed = this.#list(root, listsAll, !this.isReversed && !isTree);
    if (listed.length === 0) return false;
    if (this.#references.size > 0) this.#shiftReferences(out);
    this.shift = 1;
    out.bytes.set(ENVELOPE_HEAD);
    out.bytes[ENVELOPE_MAGIC.length] = version;
    out.u32(1);
    out.tagged(Tag.Array, listed.length);
    for (let i = 0; i < listed.length; i++) {
      out.u32(i);
      out.tagged(Tag.Reference, listed[i] + 1);
      out.offset += indexWidth(poolSize + 2) - 4;
    }
    out.u32(Mark.End);
    out.u32(Mark.End);
    return true;
  }

  reset(): void {
    this.buffers.reset();
    this.#indices.reset();
    if (this.#references.size > 0) this.#counts.fill(0);
    this.#references.reset();
    this.shift = 0;
    this.isReversed = true;
  }
}
