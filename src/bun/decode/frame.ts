/** What an open container expects next. */
export enum Phase {
  /** Those of a plain object. */
  Properties,
  /** Those of an array, Map or Set. */
  ExtraProperties,
  Elements,
  MapKey,
  MapValue,
  Members,
  Cause,
}

/** One level of the walker's stack: a container that is being filled. */
export class Frame {
  readonly parent: Frame | undefined;
  readonly depth: number;
  readonly target: object;
  phase: Phase;
  /** How many children have been stored outside the usual path. */
  count = 0;
  /** Whether the target's elements have been moved to a hash table. */
  sparse = false;
  /** The Map key that waits for its value. */
  held: unknown = undefined;

  constructor(parent: Frame | undefined, target: object, phase: Phase) {
    this.parent = parent;
    this.depth = parent === undefined ? 1 : parent.depth + 1;
    this.target = target;
    this.phase = phase;
  }
}
