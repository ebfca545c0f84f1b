import { append } from "../../../core/intrinsics.ts";
import type { Extent } from "../../../values/coverage.ts";
import { Coverage, unionOf } from "../../../values/coverage.ts";

/** Bytes of a store that a reader has in one piece, and an object by which it finds them. */
export interface Written extends Extent {
  /** That object's number, and where in the store it starts. */
  readonly index: number;
  readonly objectStart: number;
}

/** An object with the number `index` that shows some bytes of a store, or all of them. */
export interface Showing {
  readonly extent: Extent;
  readonly index: number;
  readonly isWhole: boolean;
}

/** What the views of one store have shown so far. */
export class WrittenRanges {
  readonly #coverage = new Coverage<Written>();
  /** An empty view shares the store only if the value shows all of that. */
  readonly #empties: Written[] = [];
  #whole: Written | undefined;

  constructor(first: Showing) {
    this.add(first);
  }

  /** Returns, in order, the earlier ranges that it overlaps, and any empty ones. */
  add({ extent, index, isWhole }: Showing): { overlaps: Written[]; empties: Written[] } {
    const isEmpty = extent.start === extent.end;
    const overlaps = isEmpty ? [] : this.#coverage.takeOverlaps(extent);
    const { start, end } = unionOf(extent, overlaps);
    const written = { start, end, index, objectStart: extent.start };
    if (!isEmpty) this.#coverage.add(written);
    else if (this.#whole !== undefined) return { overlaps: [this.#whole], empties: [] };
    else if (!isWhole) append(this.#empties, written);
    if (isWhole) this.#whole = written;
    return { overlaps, empties: isWhole ? this.#empties.splice(0) : [] };
  }
}
