import type { Step } from "../../core/hooks.ts";
import { NO_KEYS } from "../../values/array-keys.ts";
import type { Level } from "../../values/paths.ts";
import type { Shape } from "../../values/shapes.ts";

/** What an open container is in the middle of writing. */
export enum Phase {
  Properties,
  Elements,
  /** The properties of an array, Map or Set, which come after its contents. */
  ExtraProperties,
  SparseElements,
  Entries,
  EntryValue,
  Members,
  Cause,
}

/** One level of the walker's stack: an open container and the position in it. */
export class Frame implements Level {
  readonly source: object;
  step: Step = 0;
  phase: Phase;
  keys: readonly string[] = NO_KEYS;
  /** How many keys, elements or entries have been started. */
  index = 0;
  /** An array's length when it was opened. */
  length = 0;
  /** Where the current child's key or index starts in the output, so that it can be taken back. */
  labelStart = 0;
  /** A Map's entries, a Set's members or a sparse array's indices. */
  iterator: Iterator<unknown> | undefined = undefined;
  /** The child that waits for its turn: a cause, or a Map's value while its key is written. */
  waiting: unknown = undefined;
  /** The step to that child. */
  waitingStep: Step = 0;
  /** The `index` at which the envelope last looked at this level. */
  scannedIndex = -1;
  /** For the fast lane: the shape of the keys so far, or for an array that of the key it is under. */
  shape: Shape | undefined = undefined;

  constructor(source: object, phase: Phase) {
    this.source = source;
    this.phase = phase;
  }

  /** Moves on from the contents of an array, Map or Set to its properties. */
  startProperties(keys: readonly string[]): void {
    this.phase = Phase.ExtraProperties;
    this.keys = keys;
    this.index = 0;
  }
}
