/** The bytes of a store from `start` up to `end`. */
export interface Extent {
  readonly start: number;
  readonly end: number;
}

/** A longer list is split in two, so that adding in its middle stays cheap however many extents there are. */
const MAX_LIST_LENGTH = 256;

/** The position of the first of `items` that ends after `offset`, or else their number. */
function firstEndingAfter<T>(items: readonly T[], offset: number, endOf: (item: T) => number): number {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (endOf(items[middle]) > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

const endOfExtent = (extent: Extent): number => extent.end;
const endOfList = (list: readonly Extent[]): number => list[list.length - 1].end;

/** The byte ranges of one ArrayBuffer that the views met so far cover, sorted and without overlaps. */
export class Coverage<E extends Extent> {
  /** The extents in order, split into short lists, none of which is empty. */
  readonly #lists: E[][] = [];
  /** No extent ends after this offset. Views mostly come in ascending order, and then need no search. */
  #end = 0;

  /** The first extent that has a byte in common with `extent`. */
  find({ start, end }: Extent): E | undefined {
    const list = this.#lists.at(firstEndingAfter(this.#lists, start, endOfList));
    const found = list?.[firstEndingAfter(list, start, endOfExtent)];
    return found !== undefined && found.start < end ? found : undefined;
  }

  /** Takes out the extents that have a byte in common with `extent`, which must not be empty. Returns them in order. */
  takeOverlaps({ start, end }: Extent): E[] {
    const lists = this.#lists;
    let overlaps: E[] = [];
    if (start >= this.#end) return overlaps;
    for (let at = firstEndingAfter(lists, start, endOfList); at < lists.length; ) {
      const list = lists[at];
      const first = firstEndingAfter(list, start, endOfExtent);
      let last = first;
      while (last < list.length && list[last].start < end) last++;
      if (last === first) break;
      const taken = list.splice(first, last - first);
      if (overlaps.length === 0) overlaps = taken;
      else overlaps.push(...taken);
      if (list.length === 0) lists.splice(at, 1);
      else if (first === list.length) at++;
      else break;
    }
    return overlaps;
  }

  /** `extent` must overlap none that is here. */
  add(extent: E): void {
    const lists = this.#lists;
    const last = lists.at(-1);
    const isLast = extent.start >= this.#end;
    this.#end = Math.max(this.#end, extent.end);
    if (last === undefined) return void lists.splice(0, 0, [extent]);
    if (isLast && last.length < MAX_LIST_LENGTH && !(last.length in last)) return void last.push(extent);
    const at = Math.min(firstEndingAfter(lists, extent.start, endOfList), lists.length - 1);
    const list = lists[at];
    list.splice(firstEndingAfter(list, extent.start, endOfExtent), 0, extent);
    if (list.length > MAX_LIST_LENGTH) lists.splice(at + 1, 0, list.splice(MAX_LIST_LENGTH / 2));
  }
}

/** The smallest extent that holds `extent` and its `overlaps`, which are in order. */
export function unionOf({ start, end }: Extent, overlaps: readonly Extent[]): Extent {
  return { start: Math.min(start, overlaps.at(0)?.start ?? start), end: Math.max(end, overlaps.at(-1)?.end ?? end) };
}

/** The parts of `extent` that none of its `overlaps` covers, in order. */
export function uncoveredIn(extent: Extent, overlaps: readonly Extent[]): Extent[] {
  if (overlaps.length === 0) return [extent];
  const starts = [extent.start, ...overlaps.map(endOfExtent)];
  return starts
    .map((start, i) => ({ start, end: overlaps.at(i)?.start ?? extent.end }))
    .filter(({ start, end }) => start < end);
}

/** The groups of two or more extents that overlap, directly or through others. Each is in the order of their starts. */
export function overlappingGroups<E extends Extent>(extents: readonly E[]): E[][] {
  const groups: E[][] = [];
  let end = 0;
  for (const extent of extents.filter(({ start, end }) => start < end).sort((a, b) => a.start - b.start)) {
    if (extent.start >= end) groups.push([]);
    groups[groups.length - 1].push(extent);
    end = Math.max(end, extent.end);
  }
  return groups.filter(({ length }) => length > 1);
}
