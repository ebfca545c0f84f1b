import type { Filling } from "../../values/construct.ts";

/** What an open container expects next. */
export enum Phase {
  Properties,
  /** The elements of a dense array. */
  Elements,
  /** The named keys of a dense array. */
  DenseProperties,
  /** The elements and named keys of a sparse array. */
  SparseProperties,
  Entries,
  Members,
  /** The parts of an Error, from its cause on. */
  ErrorParts,
  /** The own properties of an Error that workerd wrote. */
  ErrorProperties,
}

/** One level of the walker's stack: a container that is being filled. */
export interface Frame extends Filling {
  phase: Phase;
  /** How many elements, pairs or items have been started. */
  index: number;
  /** An array's declared length. */
  length: number;
  /** The Map key that waits for its value. */
  mapKey: unknown;
  readonly parent: Frame | undefined;
}
