import type { Step } from "../../../core/places.ts";
import { NO_KEYS } from "../../../values/array-keys.ts";
import type { Level } from "../../../values/paths.ts";
import type { Shape } from "../../../values/shapes.ts";

/** What an open container is in the middle of writing. */
export enum Phase {
  Properties,
  /** The elements of a dense array. */
  Elements,
  SparseElements,
  /** The properties of an array, which come after its elements. */
  ArrayProperties,
  Entries,
  Members,
  Cause,
}

/** One level of the walker's stack: an open container and the position in it. */
export class Frame implements Level {
  readonly source: object;
  phase: Phase;
  step: Step = 0;
  keys: readonly string[] = NO_KEYS;
  /** A copy of a Map's entries or a Set's members, or an Error's cause. */
  items: readonly unknown[] = NO_KEYS;
  /** A sparse array's indices. */
  indices: Iterator<number> | undefined;
  /** How many keys, elements or items have been started. */
  index = 0;
  /** How many (key, value) pairs have been started. */
  pairCount = 0;
  /** An array's length when it was opened. */
  length = 0;
  /** For the fast lane: the shape of the key that was written last, or else of the key above. */
  shape: Shape | undefined;

  constructor(source: object, phase: Phase) {
    this.source = source;
    this.phase = phase;
  }
}
