/** A family stays in the table whole until its last part closes, but for any members past this many. */
export const MAX_KEPT_PER_FAMILY = 100_000;

/** The parts that one item or the root holds, with those that their own results hold. */
export class Family {
  openCount = 0;
  readonly kept: number[] = [];
  /** For the reader: the bytes of the results that its promises have had. */
  resultBytes = 0;
}

export interface Slot<Part> {
  readonly id: number;
  readonly part: Part;
  readonly family: Family;
  readonly isKept: boolean;
  isOpen: boolean;
}

/**
 * The parts that a frame may name. Writer and reader each keep one, and change it for the same frames, so both forget a part
 * at the same point of the stream. A closed promise can thus come again without being sent again, even in a cycle.
 */
export class PartTable<Part> {
  readonly #slots = new Map<number, Slot<Part>>();
  nextId = 0;
  openCount = 0;

  get(id: number): Slot<Part> | undefined {
    return this.#slots.get(id);
  }

  /** Gives `part` the next id. */
  open(part: Part, family: Family): Slot<Part> {
    const slot = { id: this.nextId++, part, family, isKept: family.kept.length < MAX_KEPT_PER_FAMILY, isOpen: true };
    if (slot.isKept) family.kept.push(slot.id);
    family.openCount++;
    this.openCount++;
    this.#slots.set(slot.id, slot);
    return slot;
  }

  /** Call it after opening the parts that the closing frame holds. */
  close(slot: Slot<Part>): void {
    slot.isOpen = false;
    this.openCount--;
    if (!slot.isKept) this.#slots.delete(slot.id);
    if (--slot.family.openCount === 0) for (const id of slot.family.kept) this.#slots.delete(id);
  }

  /** The parts that are open. */
  list(): Part[] {
    return [...this.#slots.values()].filter(({ isOpen }) => isOpen).map(({ part }) => part);
  }

  /** Empties the table, and returns the parts that were open. */
  clear(): Part[] {
    const open = this.list();
    this.#slots.clear();
    this.openCount = 0;
    return open;
  }
}
