import type { Step } from "../../../core/places.ts";
import { NO_KEYS } from "../../../values/array-keys.ts";
import type { Level } from "../../../values/paths.ts";
import type { WriteCard } from "./strings.ts";

/** What an open container is in the middle of writing. */
export enum Phase {
  Properties,
  Elements,
  /** The properties of an array, Map or Set, which come after its contents. */
  ExtraProperties,
  /** The elements from an array's first hole on, or all those of an array that may inherit some. The lane leaves them alone. */
  ScatteredElements,
  Entries,
  EntryValue,
  Members,
  Cause,
}

/** One level of the walker's stack: an open container and the position in it. */
export interface WriteLevel extends Level {
  phase: Phase;
  keys: readonly string[];
  /** How many keys, elements or entries have been started. */
  index: number;
  /** An array's length when it was opened. */
  readonly length: number;
  /** A Map's entries, a Set's members or a sparse array's indices. */
  iterator: Iterator<unknown> | undefined;
  /** The child that waits for its turn: a cause, or a Map's value while its key is written. */
  waiting: unknown;
  /** The step to that child. */
  waitingStep: Step;
  /** The `index` at which `isOnScannedPath` last checked this level, so that it checks each child only once. */
  scannedIndex: number;
  /** For the fast lane: the card of the key that was written last, or for an array the card of the key that it is under. */
  card: WriteCard | undefined;
}

/** A level is an object literal, which V8 allocates in place, where setting up the fields of a class costs a call. */
export function newLevel(
  source: object,
  phase: Phase,
  keys: readonly string[] = NO_KEYS,
  length: number = 0,
): WriteLevel {
  return {
    source,
    step: 0,
    phase,
    keys,
    index: 0,
    length,
    iterator: undefined,
    waiting: undefined,
    waitingStep: 0,
    scannedIndex: -1,
    card: undefined,
  };
}
