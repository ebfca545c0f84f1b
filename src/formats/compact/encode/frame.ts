import { NO_KEYS } from "../../../values/array-keys.ts";
import type { Level } from "../../../values/paths.ts";
import type { Plan } from "../../../walk/policy.ts";
import type { Shape } from "./shapes.ts";

/** What an open container is in the middle of writing. */
export enum Phase {
  /** The values of an object that has a shape. */
  Fields,
  /** The keys and values of a dictionary. */
  Pairs,
  Elements,
  /** The elements from an array's first hole on, or all those of an array that may inherit some. The lane leaves them alone. */
  ScatteredElements,
  Entries,
  Members,
  /** The data of an encoded value. */
  Data,
  /** The properties that follow the contents. */
  Properties,
}

/** One level of the walker's stack: an open container and the position in it. */
export interface Frame extends Level {
  phase: Phase;
  readonly keys: readonly string[];
  readonly shape: Shape | undefined;
  /** How many children have been started. */
  index: number;
  /** An array's length, or a collection's size, when it was opened. */
  readonly length: number;
  /** A Map's entries, a Set's members or a sparse array's indices. */
  iterator: Iterator<unknown> | undefined;
  /** A Map's entry, while its key is written. */
  entry: readonly unknown[] | undefined;
  /** Absent for a container that the lane has opened. */
  plan: Plan | undefined;
  /** What the encoder's `isInError` was outside this container. */
  wasInError: boolean;
}

export function newFrame(
  source: object,
  phase: Phase,
  length: number = 0,
  keys: readonly string[] = NO_KEYS,
  shape?: Shape,
): Frame {
  return {
    source,
    step: 0,
    phase,
    keys,
    shape,
    index: 0,
    length,
    iterator: undefined,
    entry: undefined,
    plan: undefined,
    wasInError: false,
  };
}
