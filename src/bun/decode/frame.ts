import type { Filling } from "../../values/construct.ts";
import type { Shape } from "../../values/shapes.ts";

/** What an open container expects next. */
export enum Phase {
  /** Those of a plain object. */
  Properties,
  /** Those of an array that has room for them all, and inherits none. */
  Elements,
  /** Those of any other array. */
  OddElements,
  /** Those of an array, Map or Set. */
  ExtraProperties,
  MapKey,
  MapValue,
  Members,
  Cause,
}

/** One level of the walker's stack: a container that is being filled. */
export class Frame implements Filling {
  readonly target: object;
  phase: Phase;
  count = 0;
  isSparse = false;
  /** The Map key that waits for its value. */
  mapKey: unknown;
  /** For the fast lane: the shape of the keys so far, or for an array that of the key it is under. */
  shape: Shape | undefined;

  constructor(target: object, phase: Phase) {
    this.target = target;
    this.phase = phase;
  }
}
