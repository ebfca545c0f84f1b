import type { Place } from "../../../core/places.ts";

/** The pieces of a long string, or of binary data, that are made only when a stream gets to them. */
export interface Postponed {
  /** Where they belong in the scratch buffer, which is between two blocks. */
  readonly at: number;
  readonly place: Place;
  readonly pieces: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

/** Leaves `pieces` for later, at this offset of the output. */
export type Postpone = (at: number, pieces: Postponed["pieces"]) => void;
