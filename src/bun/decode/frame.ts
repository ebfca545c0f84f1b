import type { Filling } from "../../values/construct.ts";

/** What an open container expects next. */
export enum Phase {
  /** Those of a plain object, or those that follow the contents of an array, Map or Set. */
  Properties,
  Elements,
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

  constructor(target: object, phase: Phase) {
    this.target = target;
    this.phase = phase;
  }
}
