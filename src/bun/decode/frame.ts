import type { Filling } from "../../values/construct.ts";

/** What an open container expects next. */
export enum Phase {
  /** The properties of a plain object, or those that follow the contents of an array, Map or Set. */
  Properties,
  Elements,
  MapKey,
  MapValue,
  Members,
  Cause,
  /** An Error has its cause, and is closed once the cause is complete. */
  Done,
}

/** One level of the walker's stack: a container that is being filled. */
export interface Frame extends Filling {
  phase: Phase;
  /** An array's declared length. */
  length: number;
  /** The Map key that waits for its value. */
  mapKey: unknown;
  readonly parent: Frame | undefined;
}
