import type { Step } from "../../../core/places.ts";
import { NO_KEYS } from "../../../values/array-keys.ts";
import { type Level, routeToValue } from "../../../values/paths.ts";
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
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare readonly source: object;
  declare phase: Phase;
  keys: readonly string[] = NO_KEYS;
  /** A copy of a Map's entries or a Set's members, or an Error's cause. */
  items: readonly unknown[] = NO_KEYS;
  /** A sparse array's indices. */
  indices: Iterator<number> | undefined;
  /** The position after the key, element or item that was started last. */
  index = 0;
  /** How many (key, value) pairs have been started. */
  pairCount = 0;
  /** An array's length when it was opened. */
  length = 0;
  /** The key that was written last, or else the nearest one above. */
  declare shape: Shape;

  constructor(source: object, phase: Phase, shape: Shape) {
    this.shape = shape;
    this.source = source;
    this.phase = phase;
  }

  /** It is worked out only when a path is asked for, which saves storing it for each child. */
  get step(): Step {
    const { phase } = this;
    const last = Math.max(this.index - 1, 0);
    if (phase === Phase.Cause) return "cause";
    if (phase === Phase.Members) return ["values", last];
    if (phase !== Phase.Entries) return this.keys.at(last) ?? last;
    return last % 2 === 0 ? ["keys", last >> 1] : routeToValue((this.items[last >> 1] as unknown[])[0], last >> 1);
  }
}
