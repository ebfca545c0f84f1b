// Tracks which bytes of each ArrayBuffer are written already, so that a later view can refer to them. It also predicts
// which views the reader will have to make again (see `decode/ranges.ts`), to refuse a value where that would fail.

import { Refusal } from "../../../core/errors.ts";
import { append } from "../../../core/intrinsics.ts";
import { objectsIn } from "../../../values/children.ts";
import { Coverage, type Extent, unionOf } from "../../../values/coverage.ts";
import { located, ROOT } from "../../../values/paths.ts";
import { extentOfView, factsOf } from "../../../values/views.ts";

/** A view or an ArrayBuffer, as the range of bytes that it covers in its store. */
export interface Stretch extends Extent {
  /** Its number among the objects of the payload. */
  readonly index: number;
  /** The size of its elements. */
  readonly step: number;
  readonly isWhole: boolean;
  readonly isResizable: boolean;
  readonly isArrayBuffer: boolean;
}

/** A range of a store that the reader will hold in one piece, and the object through which later ranges name it. */
export interface Written extends Extent {
  /** That object's number, and where in the store it starts. */
  readonly index: number;
  readonly objectStart: number;
  readonly isResizable: boolean;
  /** The reader must make again those views of this range whose number is below this, as their memory moves. */
  readonly remadeBelow: number;
}

/** The written ranges that a stretch overlaps, in order, and the earlier empty views that join its store. */
export interface Relatives {
  readonly overlaps: readonly Written[];
  readonly empties: readonly Written[];
}

export const UNRELATED: Relatives = { overlaps: [], empties: [] };

/**
 * The new `remadeBelow` once a stretch overlaps `earlier`. If the stretch fits inside, the reader keeps its memory.
 * Otherwise all views are made again, except those after an ArrayBuffer, which gives the store its final size.
 */
function remadeBelowAfter({ start, end, step, index, isResizable, isArrayBuffer }: Stretch, earlier: Written): number {
  const isInside = start >= earlier.start && end <= earlier.end && (start - earlier.start) % step === 0;
  if (isInside && earlier.remadeBelow < Infinity && (earlier.isResizable || !isResizable)) return earlier.remadeBelow;
  return isArrayBuffer ? index : Infinity;
}

/** What the views of one store have shown so far. */
class WrittenRanges {
  readonly #coverage = new Coverage<Written>();
  /** An empty view shares the store only if the value shows all of that. */
  readonly #empties: Written[] = [];
  #whole: Written | undefined;

  /** Whether a reader makes the view with this extent and number a second time. */
  isRemade(extent: Extent, index: number): boolean {
    const isEmpty = extent.start === extent.end;
    if (isEmpty && (this.#whole === undefined || index < this.#whole.index)) return this.#whole !== undefined;
    return index < (this.#coverage.find(isEmpty ? (this.#whole as Written) : extent)?.remadeBelow ?? 0);
  }

  add(stretch: Stretch): Relatives {
    const { index, isWhole } = stretch;
    const isEmpty = stretch.start === stretch.end;
    const overlaps = isEmpty ? UNRELATED.overlaps : this.#coverage.takeOverlaps(stretch);
    const { start, end } = overlaps.length === 0 ? stretch : unionOf(stretch, overlaps);
    const isResizable = stretch.isResizable || overlaps.some((earlier) => earlier.isResizable);
    const remadeBelow = overlaps.length === 0 ? 0 : remadeBelowAfter(stretch, overlaps[0]);
    const written = { start, end, index, objectStart: stretch.start, isResizable, remadeBelow };
    if (!isEmpty) this.#coverage.add(written);
    else if (this.#whole !== undefined) return { overlaps: [this.#whole], empties: [] };
    else if (!isWhole) append(this.#empties, written);
    if (isWhole) this.#whole = written;
    return isWhole || overlaps.length > 0 ? { overlaps, empties: isWhole ? this.#empties.splice(0) : [] } : UNRELATED;
  }
}

/** A view in the data of an encoded value, with its number among the objects. */
export interface HeldView {
  readonly view: ArrayBufferView;
  readonly index: number;
  readonly instance: object;
  readonly typeName: string;
}

/** Whether the reader could find and replace this view, assuming that the decoded instance resembles the original. */
function isInSight({ view, instance }: HeldView): boolean {
  for (const [object] of objectsIn(instance)) {
    if (object === view) return true;
    if (object === instance && Object.isFrozen(object)) return false;
  }
  return false;
}

export class SharedMemory {
  /** By store. Most are met once, and need no more than their one stretch. */
  #stores: Map<object, WrittenRanges | Stretch> | undefined;
  /** The size that each resizable store had when it was first met. */
  #sizes: Map<object, number> | undefined;
  #hasOverlaps = false;
  #held: HeldView[] | undefined;

  reset(): void {
    this.#stores = this.#sizes = this.#held = undefined;
    this.#hasOverlaps = false;
  }

  /** Refuses a store that was resized during the walk, since a reader could not fit its views together. */
  checkSize(store: ArrayBufferLike): void {
    this.#sizes ??= new Map();
    if ((this.#sizes.get(store) ?? store.byteLength) !== store.byteLength)
      throw new Refusal("UNCLONEABLE", "an ArrayBuffer was resized while its views were being written");
    this.#sizes.set(store, store.byteLength);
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
    this.#hasOverlaps ||= relatives.overlaps.length + relatives.empties.length > 0;
    return relatives;
  }

  hold(held: HeldView): void {
    this.#held ??= [];
    append(this.#held, held);
  }

  #isRemade({ view, index }: HeldView): boolean {
    const facts = factsOf(view);
    const ranges = this.#stores?.get(facts.store);
    return ranges instanceof WrittenRanges && ranges.isRemade(extentOfView(facts), index);
  }

  /**
   * A reader learns only at the end of the payload how much memory some views share. It then makes them again, and puts the
   * new ones where it finds the old. It cannot find one that a `decode` has put out of sight, so that is refused here.
   */
  checkHeldViews(root: unknown): void {
    const hidden = this.#hasOverlaps ? this.#held?.find((held) => this.#isRemade(held) && !isInSight(held)) : undefined;
    if (hidden === undefined) return;
    const reason = `a "${hidden.typeName}" hides a view that would stop sharing memory with those that overlap it: put their ArrayBuffer first in the value, or have encode copy the bytes`;
    const [, place = ROOT] = [...objectsIn(root)].find(([object]) => object === hidden.instance) ?? [];
    throw located(new Refusal("UNCLONEABLE", reason), place);
  }
}
