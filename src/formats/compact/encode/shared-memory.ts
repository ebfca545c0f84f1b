// Which bytes of each ArrayBuffer the payload has so far, so that a later view can name them rather than repeat them.

import { Refusal } from "../../../core/errors.ts";
import { append } from "../../../core/intrinsics.ts";
import { forEachChild, objectsIn } from "../../../values/children.ts";
import type { Extent } from "../../../values/coverage.ts";
import { Coverage, unionOf } from "../../../values/coverage.ts";
import { Kind, kindOfAny } from "../../../values/kinds.ts";
import { located, ROOT } from "../../../values/paths.ts";
import { extentOfView, factsOf } from "../../../values/views.ts";

/** A view or an ArrayBuffer, as a stretch of its store. */
export interface Stretch extends Extent {
  /** Its number among the objects of the payload. */
  readonly index: number;
  /** The size of its elements. */
  readonly step: number;
  readonly isWhole: boolean;
  readonly isResizable: boolean;
}

/** Bytes of a store that a reader has in one piece, and an object by which it finds them. */
export interface Written extends Extent {
  /** That object's number, and where in the store it starts. */
  readonly index: number;
  readonly objectStart: number;
  readonly isResizable: boolean;
  /** Whether a reader has had to move them to other memory, and so to make their views a second time. */
  readonly hasMoved: boolean;
}

/** In order, the earlier bytes that a stretch overlaps, and the empty views that it takes in. */
export interface Relatives {
  readonly overlaps: readonly Written[];
  readonly empties: readonly Written[];
}

export const UNRELATED: Relatives = { overlaps: [], empties: [] };

/** Whether a reader can make `stretch` on the memory that it has for `earlier`. */
function fitsIn({ start, end, step, isResizable }: Stretch, earlier: Written): boolean {
  const isInside = start >= earlier.start && end <= earlier.end && (start - earlier.start) % step === 0;
  return isInside && !earlier.hasMoved && (earlier.isResizable || !isResizable);
}

/** What the views of one store have shown so far. */
class WrittenRanges {
  readonly coverage = new Coverage<Written>();
  /** An empty view shares the store only if the value shows all of that. */
  readonly #empties: Written[] = [];
  #whole: Written | undefined;

  add(stretch: Stretch): Relatives {
    const { index, isWhole } = stretch;
    const isEmpty = stretch.start === stretch.end;
    const overlaps = isEmpty ? UNRELATED.overlaps : this.coverage.takeOverlaps(stretch);
    const { start, end } = overlaps.length === 0 ? stretch : unionOf(stretch, overlaps);
    const isResizable = stretch.isResizable || overlaps.some((earlier) => earlier.isResizable);
    const hasMoved = overlaps.length > 0 && !fitsIn(stretch, overlaps[0]);
    const written = { start, end, index, objectStart: stretch.start, isResizable, hasMoved };
    if (!isEmpty) this.coverage.add(written);
    else if (this.#whole !== undefined) return { overlaps: [this.#whole], empties: [] };
    else if (!isWhole) append(this.#empties, written);
    if (isWhole) this.#whole = written;
    return isWhole || overlaps.length > 0 ? { overlaps, empties: isWhole ? this.#empties.splice(0) : [] } : UNRELATED;
  }
}

/** An encoded value, and the name of its type. */
type Holder = readonly [instance: object, name: string];

/** How deep in an instance a view is looked for, which is enough for a list of them. */
const SHOWN_DEPTH = 2;

/** The objects in an instance that a reader could put others in the place of, if its copy is like it. */
function replaceableIn(instance: object): Set<object> {
  const shown = new Set<object>();
  for (const [object] of objectsIn(instance, SHOWN_DEPTH - 1))
    if (!Object.isFrozen(object)) forEachChild(object, kindOfAny(object), (child) => shown.add(child));
  return shown;
}

export class SharedMemory {
  /** By store. Most are met once, and need no more than their one stretch. */
  #stores: Map<object, WrittenRanges | Stretch> | undefined;
  #hasOverlaps = false;
  /** The views and the earlier objects that the data of encoded values holds. */
  #held: [object, Holder][] | undefined;

  reset(): void {
    this.#stores = this.#held = undefined;
    this.#hasOverlaps = false;
  }

  add(store: object, stretch: Stretch): Relatives {
    this.#stores ??= new Map();
    let ranges = this.#stores.get(store);
    if (ranges === undefined) {
      this.#stores.set(store, stretch);
      return UNRELATED;
    }
    if (!(ranges instanceof WrittenRanges)) {
      const first = ranges;
      ranges = new WrittenRanges();
      ranges.add(first);
      this.#stores.set(store, ranges);
    }
    const relatives = ranges.add(stretch);
    this.#hasOverlaps ||= relatives.overlaps.length > 0;
    return relatives;
  }

  /** Notes that the data of an encoded `instance` holds `object`, which is a view or may lead to one. */
  hold(object: object, instance: object, name: string): void {
    if (this.#stores === undefined) return;
    this.#held ??= [];
    append(this.#held, [object, [instance, name]]);
  }

  #hasMoved(view: ArrayBufferView): boolean {
    const facts = factsOf(view);
    const ranges = this.#stores?.get(facts.store);
    return ranges instanceof WrittenRanges && ranges.coverage.find(extentOfView(facts))?.hasMoved === true;
  }

  /**
   * A reader learns only at the end of the payload how much memory some views share. It then makes them again, and puts the
   * new ones where it finds the old. It cannot find one that a `decode` has put out of sight, so that is refused here.
   */
  checkHeldViews(root: unknown): void {
    if (!this.#hasOverlaps || this.#held === undefined) return;
    const entered = new Set<object>();
    const replaceable = new Map<object, Set<object>>();
    // An array's iterator also reaches what is added on the way.
    for (const [object, holder] of this.#held) {
      const [instance, name] = holder;
      const kind = kindOfAny(object);
      if (kind === Kind.View && this.#hasMoved(object as ArrayBufferView)) {
        replaceable.set(instance, replaceable.get(instance) ?? replaceableIn(instance));
        if (!replaceable.get(instance)?.has(object)) throw hiddenView(root, instance, name);
      } else if (entered.size < entered.add(object).size)
        forEachChild(object, kind, (child) => append(this.#held as [object, Holder][], [child, holder]));
    }
  }
}

function hiddenView(root: unknown, instance: object, name: string): unknown {
  const reason = `the data of a "${name}" has a view that would stop sharing memory with those that overlap it: put their ArrayBuffer or the largest of them first, or have encode copy the bytes`;
  const [, place = ROOT] = [...objectsIn(root)].find(([object]) => object === instance) ?? [];
  return located(new Refusal("UNCLONEABLE", reason), place);
}
