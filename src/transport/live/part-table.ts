// A group's first parts, up to this many, stay in the table until the whole group has closed. Any further part leaves
// the table as soon as it closes.
export const MAX_KEPT_PER_GROUP = 100_000;

/** The parts inside one item or the root, and those inside their results. The table forgets them together. */
export class PartGroup {
  openCount = 0;
  /** The ids that stay in the table until the group has closed. */
  readonly kept: number[] = [];
  /** For the reader: the bytes of the results that its promises have had. */
  resultBytes = 0;
}

export interface PartEntry<Part> {
  readonly id: number;
  readonly part: Part;
  readonly group: PartGroup;
  readonly isKept: boolean;
  isOpen: boolean;
}

/**
 * The parts that a frame may name. Writer and reader each keep one, and change it for the same frames, so both forget a part
 * at the same point of the stream. A closed promise can thus come again without being sent again, even in a cycle.
 */
export class PartTable<Part> {
  readonly #entries = new Map<number, PartEntry<Part>>();
  nextId = 0;
  openCount = 0;

  get(id: number): PartEntry<Part> | undefined {
    return this.#entries.get(id);
  }

  /** Gives `part` the next id. */
  open(part: Part, group: PartGroup): PartEntry<Part> {
    const entry = { id: this.nextId++, part, group, isKept: group.kept.length < MAX_KEPT_PER_GROUP, isOpen: true };
    if (entry.isKept) group.kept.push(entry.id);
    group.openCount++;
    this.openCount++;
    this.#entries.set(entry.id, entry);
    return entry;
  }

  /** Call it after opening the parts that the closing frame holds. */
  close(entry: PartEntry<Part>): void {
    entry.isOpen = false;
    this.openCount--;
    if (!entry.isKept) this.#entries.delete(entry.id);
    if (--entry.group.openCount === 0) for (const id of entry.group.kept) this.#entries.delete(id);
  }

  list(): Part[] {
    return [...this.#entries.values()].filter(({ isOpen }) => isOpen).map(({ part }) => part);
  }

  /** Empties the table, and returns the parts that were open. */
  clear(): Part[] {
    const open = this.list();
    this.#entries.clear();
    this.openCount = 0;
    return open;
  }
}
