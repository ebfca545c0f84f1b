// Bun's and V8's formats write a view as an ArrayBuffer (its store) and an offset. The store must hold only bytes that
// some view in the value shows, and which those are is known only after the walk. So each partial view is first written
// with a store of its own, as an excerpt, holding only the bytes that no earlier view had. Usually no two overlap, and
// nothing more is needed. Otherwise `join` moves the bytes of each overlapping group into the store of its first
// member. The other stores become references to that one, which renumbers all later objects.
import type { Piece, Writer } from "../bytes/writer.ts";
import { append } from "../core/intrinsics.ts";
import { Coverage, type Extent, overlappingGroups, uncoveredIn, unionOf } from "../values/coverage.ts";
import type { Level } from "../values/paths.ts";
import { joinsViews, rangeOf } from "../values/views.ts";
import { PayloadWriter } from "./payload-writer.ts";
import type { References } from "./references.ts";

/** A view, or the ArrayBuffer itself, that was written with a store of its own. */
export interface Excerpt extends Extent {
  /** The size of its elements. */
  readonly step: number;
  /** Set if its store is resizable: the offset in the ArrayBuffer up to which that can grow. */
  readonly maxEnd: number | undefined;
  /** The index of its store among the payload's objects. */
  readonly index: number;
  /** Where its store's record starts in the output, and where that record's content starts and ends. */
  readonly storeAt: number;
  from: number;
  to: number;
  /** Where the view's offset is in the output, unless this is the ArrayBuffer itself. */
  offsetAt: number | undefined;
  /** The ranges of the ArrayBuffer that were written for this excerpt, because no earlier one had them. */
  ranges: readonly Extent[];
}

/** The format's own part of `join`, which patches records that are written already. */
export interface Rewriter {
  /** Encodes the tag and sizes of the joined store, which replace those that were written for `first`. */
  storeHead(first: Excerpt, byteLength: number, maxByteLength: number | undefined): Uint8Array;
  moveView(offsetAt: number, byteOffset: number, isResizable: boolean): void;
}

/** Maps old object indices to new ones. A store that became a reference has no index, so later objects move down. */
export class Renumbering {
  /** In the order of the output. */
  readonly dropped: readonly Excerpt[];
  readonly #firsts: ReadonlyMap<number, number>;

  constructor(groups: readonly Excerpt[][]) {
    this.dropped = groups.flatMap((group) => group.slice(1)).sort(byIndex);
    this.#firsts = new Map(groups.flatMap((group) => group.map(({ index }) => [index, group[0].index])));
  }

  /** How many of the first `count` objects are left. */
  countOf(count: number): number {
    let low = 0;
    for (let high = this.dropped.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.dropped[middle].index < count) low = middle + 1;
      else high = middle;
    }
    return count - low;
  }

  /** For a dropped store, the old index of the store that it was joined to. Any other index is returned as it is. */
  firstOf(oldIndex: number): number {
    return this.#firsts.get(oldIndex) ?? oldIndex;
  }

  indexOf(oldIndex: number): number {
    return this.countOf(this.firstOf(oldIndex));
  }
}

interface Shown {
  readonly coverage: Coverage<Extent>;
  readonly excerpts: Excerpt[];
  hasOverlap: boolean;
  /** Whether the value shows all of the ArrayBuffer, which even its empty views then share. */
  isWhole: boolean;
}

const byIndex = (a: Excerpt, b: Excerpt): number => a.index - b.index;

/** The excerpts that must share a store, each group in the order of the output. */
function groupsIn({ excerpts, hasOverlap, isWhole }: Shown): Excerpt[][] {
  if (isWhole) return [excerpts];
  return hasOverlap ? overlappingGroups(excerpts).map((group) => group.sort(byIndex)) : [];
}

/** Cuts the content of an excerpt along its ranges, and says where in the ArrayBuffer each piece belongs. */
function* placed({ ranges }: Excerpt, content: readonly Piece[]): Generator<Piece & { start: number }, void> {
  let next = 0;
  let used = 0;
  for (const range of ranges) {
    for (let { start } = range; start < range.end; ) {
      const { bytes, store } = content[next];
      const part = bytes.subarray(used, used + range.end - start);
      yield { start, bytes: part, store };
      start += part.length;
      used += part.length;
      if (used === bytes.length) [next, used] = [next + 1, 0];
    }
  }
}

class PartialViews {
  readonly #shown = new Map<object, Shown>();

  has(store: object): boolean {
    return this.#shown.has(store);
  }

  /** Notes an excerpt of `store`, and sets its `ranges` to the bytes that are yet to be written. */
  add(store: ArrayBufferLike, excerpt: Excerpt, isWhole: boolean): void {
    const shown = this.#shown.get(store) ?? { coverage: new Coverage(), excerpts: [], hasOverlap: false, isWhole };
    if (shown.excerpts.length === 0) this.#shown.set(store, shown);
    append(shown.excerpts, excerpt);
    shown.isWhole ||= isWhole;
    if (excerpt.start === excerpt.end) return;
    const overlaps = shown.coverage.takeOverlaps(excerpt);
    shown.hasOverlap ||= overlaps.length > 0;
    shown.coverage.add(overlaps.length === 0 ? excerpt : unionOf(excerpt, overlaps));
    excerpt.ranges = uncoveredIn(excerpt, overlaps);
  }

  /**
   * Gives each group of overlapping excerpts one store, or returns `undefined` if there is no such group. The caller
   * must then turn the dropped stores into references, and renumber the references that are written already.
   */
  join(out: Writer, rewriter: Rewriter): Renumbering | undefined {
    const groups = [...this.#shown.values()].flatMap(groupsIn);
    if (groups.length === 0) return undefined;
    const contents = out.cut(groups.flat().sort(byIndex));
    for (const group of groups) {
      const [first] = group;
      const step = group.reduce((most, { step }) => Math.max(most, step), 1);
      const firstShown = group.reduce((least, { start }) => Math.min(least, start), first.start);
      // Zeros in front keep each view's offset a multiple of the size of its elements.
      const start = firstShown - (firstShown % step);
      const end = group.reduce((most, { end }) => Math.max(most, end), 0);
      const maxEnd = group.find((each) => each.maxEnd !== undefined)?.maxEnd;
      replaceStore(out, first, rewriter.storeHead(first, end - start, maxEnd === undefined ? maxEnd : maxEnd - start));
      out.insert(first.to, new Uint8Array(firstShown - start));
      const pieces = group.flatMap((each) => [...placed(each, contents.get(each) as Piece[])]);
      for (const { bytes, store } of pieces.sort((a, b) => a.start - b.start)) out.insert(first.to, bytes, store);
      for (const { offsetAt, start: own } of group)
        if (offsetAt !== undefined) rewriter.moveView(offsetAt, own - start, maxEnd !== undefined);
    }
    return new Renumbering(groups);
  }
}

/** Puts `record` in place of an excerpt's store, whose content has been cut out. */
export function replaceStore(out: Writer, { storeAt, to }: Excerpt, record: Uint8Array): void {
  // The tag is overwritten rather than replaced, since an insertion at its offset belongs to the previous record.
  out.bytes[storeAt] = record[0];
  out.replace(storeAt + 1, to - storeAt - 1, record.subarray(1));
}

/** The excerpt for an extent whose store, which has `index`, is about to be written at `storeAt`. */
export function excerptOf(
  { start, end }: Extent,
  step: number,
  maxEnd: number | undefined,
  index: number,
  storeAt: number,
): Excerpt {
  return { start, end, step, maxEnd, index, storeAt, from: 0, to: 0, offsetAt: undefined, ranges: [] };
}

/** The writer of a format in which a view is a store and an offset. */
export abstract class StoreWriter<L extends Level> extends PayloadWriter<L> {
  /** Made at the first view of part of an ArrayBuffer. */
  partialViews: PartialViews | undefined;
  /** Set if the references may have to be changed after the walk. */
  references: References | undefined;

  /**
   * Writes the content of a store's record with `write`. Under the default rule, that is only what no earlier record holds.
   * `isWhole` says that the excerpt is all of `store`.
   */
  writeExcerpt(store: ArrayBufferLike, excerpt: Excerpt, isWhole: boolean, write: (bytes: Uint8Array) => void): void {
    if (isWhole ? this.partialViews?.has(store) : joinsViews(this.settings.backingStores)) {
      this.partialViews ??= new PartialViews();
      this.partialViews.add(store, excerpt, isWhole);
    } else excerpt.ranges = [excerpt];
    excerpt.from = this.out.offset;
    for (const { start, end } of excerpt.ranges) write(rangeOf(store, start, end - start));
    excerpt.to = this.out.offset;
  }

  override release(): void {
    super.release();
    this.partialViews = this.references = undefined;
  }
}
