// What the fast lanes of all formats have in common. The lanes themselves are separate, because an engine compiles a
// function for the kinds of object that it has seen, and code that two formats share would be slower for both.

/** How many levels a lane may recurse. So few that a caller with little stack left has enough. */
export const LANE_DEPTH = 32;

/** Where a writing lane stopped, which says what the general walker does next. */
export enum LaneStop {
  /** The lane wrote the rest of the container that it was given. */
  Finished,
  /** The general walker is to write the next child of the innermost container, or its end. */
  BetweenChildren,
  /** The lane wrote a child's key or index, and the general walker is to write the child. */
  AtChild,
}
