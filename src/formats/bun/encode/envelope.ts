// Bun's format has no tag for a Buffer. A value with Buffers is wrapped as `[value, buffers]`, where `buffers` refers
// to the Uint8Arrays that are Buffers. To write the same bytes as Bun, we list them in the order in which Bun finds
// them.

import type { Writer } from "../../../bytes/writer.ts";
import { append, newList } from "../../../core/intrinsics.ts";
import { forEachChild, Holding } from "../../../values/children.ts";
import { Kind, kindOfAny } from "../../../values/kinds.ts";
import type { Trail } from "../../../values/paths.ts";
import type { StoreWriter } from "../../../walk/partial-views.ts";
import { ENVELOPE_MAGIC, indexWidth } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import { Phase, type WriteLevel } from "./level.ts";

/** Magic, version, and the start of `[value, buffers]` up to the value. */
const ENVELOPE_HEAD = /* @__PURE__ */ Uint8Array.from(
  /* @__PURE__ */ ENVELOPE_MAGIC.concat(0, 0, 0, 0, Tag.Array, 2, 0, 0, 0, 0, 0, 0, 0),
);
export const ENVELOPE_HEAD_BYTES = 18;

/** Collects the Buffers of one payload. The value is written bare, and wrapped afterwards if it had any. */
export class Envelope {
  /** The Buffers in the order met, each with its index in the object pool. */
  readonly buffers = new Map<object, number>();
  /** Whether `scan` would find the Buffers in reverse order, and can be skipped. Valid only without references. */
  isInReverseOrder = true;

  noteBuffer(buffer: object, index: number, { trail, settings }: StoreWriter<WriteLevel>): void {
    this.buffers.set(buffer, index);
    this.isInReverseOrder &&= settings.tree || isOnScannedPath(buffer, trail);
  }

  /** The pool indices of the Buffers that Bun would list, in its order. */
  list(root: object, { context, settings, references }: StoreWriter<WriteLevel>, hasCause: boolean): number[] {
    const { buffers } = this;
    // With a carrier or a cause, the bytes differ from Bun's anyway, so also list the Buffers that its scan misses.
    const listsAll = context.carrier !== undefined || hasCause;
    const isInReverseOrder = this.isInReverseOrder && references === undefined;
    // A tree's bytes are not Bun's anyway, so any order will do.
    if (settings.tree || isInReverseOrder || (listsAll && buffers.size === 1)) return [...buffers.values()].reverse();
    const unlisted = new Map(buffers);
    const listed = new Set<number>();
    scan(root, (object) => {
      if (unlisted.delete(object)) listed.add(buffers.get(object) as number);
      return unlisted.size > 0;
    });
    return [...listed, ...(listsAll ? unlisted.values() : [])];
  }
}

/** Wraps the value that was just written. `indices` are those of the Buffers to list, in a pool of `objectCount` objects. */
export function wrap(out: Writer, version: number, indices: readonly number[], objectCount: number): void {
  out.bytes.set(ENVELOPE_HEAD);
  out.bytes[ENVELOPE_MAGIC.length] = version;
  // The list is element 1 of the outer array, and takes one more pool entry.
  const width = indexWidth(objectCount + 1);
  out.u32(1);
  out.tagged(Tag.Array, indices.length);
  for (let i = 0; i < indices.length; i++) {
    out.u32(i);
    out.tagged(Tag.Reference, indices[i]);
    out.offset += width - 4;
  }
  out.u32(Mark.End);
  out.u32(Mark.End);
}

// Bun finds the Buffers for its envelope with a scan of its own: last in, first out, through enumerable data properties,
// and through the members but not the properties of a Map or Set.

/** What the scan finds under a key. Runs no getter. */
function scannedChild(source: object, key: PropertyKey): unknown {
  const descriptor = Object.getOwnPropertyDescriptor(source, key);
  return descriptor?.enumerable ? descriptor.value : undefined;
}

/** Whether the scan would come down the trail to `buffer`. A level is looked at once for each child that holds Buffers. */
function isOnScannedPath(buffer: object, trail: Trail<WriteLevel>): boolean {
  let child = buffer;
  for (let depth = trail.depth - 1; depth >= 0; depth--) {
    const level = trail.levels[depth];
    const { source, step, phase } = level;
    const isPlain = phase === Phase.Properties || phase === Phase.Elements;
    if (isPlain && level.scannedIndex === level.index) break;
    level.scannedIndex = level.index;
    if (typeof step !== "object" && !(isPlain && scannedChild(source, step) === child)) return false;
    child = source;
  }
  return true;
}

/** Calls `take` with each object in the order of Bun's scan, for as long as `take` returns `true`. */
export function scan(root: object, take: (object: object) => boolean): void {
  const seen = new Set<object>();
  const stack = newList<object>();
  append(stack, root);
  while (stack.length > 0) {
    const item = stack[stack.length - 1];
    stack.length--;
    if (seen.size === seen.add(item).size) continue;
    if (!take(item)) return;
    const kind = kindOfAny(item);
    const scannedRole = kind === Kind.Map || kind === Kind.Set ? Holding.Member : Holding.Property;
    forEachChild(item, kind, (child, _, holding) => {
      if (holding === scannedRole && typeof child === "object") append(stack, child);
    });
  }
}
