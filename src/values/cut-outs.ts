// `clone` gives the copy of a Buffer only the bytes that the Buffer shows, since the rest of its ArrayBuffer may be
// unrelated data. Such a copy is a cut-out. Only when the whole value is copied is it known which cut-outs overlap, and
// those are then made again on one ArrayBuffer, so that they share memory as the originals do.

import { append } from "../core/intrinsics.ts";
import { globals } from "../core/platform.ts";
import { markAsBuffer, type ViewConstructor } from "./construct.ts";
import { type Extent, overlappingGroups } from "./coverage.ts";
import { ELEMENT_BYTES, VIEW_NAMES, type ViewFacts } from "./views.ts";

/** The copy of a view, and where the original lies in its store. */
interface CutOut extends Extent {
  readonly facts: ViewFacts;
  readonly copy: ArrayBufferView;
}

/** Makes a view of the given type and length on `store`, from the offset `start`. */
export function viewLike(
  { type, byteLength, isBuffer }: ViewFacts,
  store: ArrayBufferLike,
  start: number,
): ArrayBufferView {
  const view = new (globals[VIEW_NAMES[type]] as ViewConstructor)(store, start, byteLength / ELEMENT_BYTES[type]);
  if (isBuffer) markAsBuffer(view as Uint8Array);
  return view;
}

/** A store with the bytes of a group, and the offset in the original store at which it starts. */
function storeFor(group: readonly CutOut[]): [ArrayBuffer, number] {
  const step = group.reduce((most, { facts }) => Math.max(most, ELEMENT_BYTES[facts.type]), 1);
  // Zeros in front keep each view's offset a multiple of the size of its elements.
  const origin = group[0].start - (group[0].start % step);
  const bytes = new Uint8Array(group.reduce((most, { end }) => Math.max(most, end), 0) - origin);
  for (const { start, copy } of group) bytes.set(new Uint8Array(copy.buffer), start - origin);
  return [bytes.buffer, origin];
}

export class CutOuts {
  readonly #byStore = new Map<object, CutOut[]>();

  add(facts: ViewFacts, copy: ArrayBufferView): void {
    const { store, byteOffset: start, byteLength } = facts;
    const list = this.#byStore.get(store) ?? [];
    if (list.length === 0) this.#byStore.set(store, list);
    append(list, { start, end: start + byteLength, facts, copy });
  }

  /** Maps each cut-out that must share memory to its replacement. If `copies` has its whole store, that is used. */
  joined(copies: ReadonlyMap<object, object>): Map<unknown, object> {
    const views = new Map<unknown, object>();
    for (const [original, list] of this.#byStore) {
      const whole = copies.get(original) as ArrayBuffer | undefined;
      for (const group of whole === undefined ? overlappingGroups(list) : [list]) {
        const [store, origin] = whole === undefined ? storeFor(group) : [whole, 0];
        for (const { facts, start, copy } of group) views.set(copy, viewLike(facts, store, start - origin));
      }
    }
    return views;
  }
}
