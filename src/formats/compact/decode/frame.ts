import type { Restorer, Revival } from "../../../walk/policy.ts";
import type { Compound } from "../tags.ts";

/** What an open container expects next. */
export enum Phase {
  /** The values of an object that has a shape. */
  Fields,
  /** The keys and values of a dictionary. */
  Pairs,
  Elements,
  Entries,
  Members,
  /** The one value of the payload, or the data of an encoded value. Its target is a box. */
  Data,
  /** The parts of a compound. Its target is the list of them. */
  Parts,
  /** The properties that follow the contents. */
  Properties,
}

/** The keys of some objects of the payload. */
export interface Shape {
  readonly keys: readonly string[];
  /** For each field, the last string that it had. */
  readonly texts: string[];
  /** Whether no key is an integer or a name that objects inherit, so that a plain assignment will do. */
  readonly isPlain: boolean;
}

/** What only some frames need. */
export interface Special {
  /** The bits of `Trait`. */
  traits: number;
  /** The number of its type, for an instance or an encoded value. */
  typeId: number;
  compound: Compound | undefined;
  /** Where it starts in the payload, and its number among the objects. */
  readonly offset: number;
  readonly index: number;
  revival: Revival | undefined;
  restorer: Restorer | undefined;
  created: object | undefined;
  /** Whether its container has it already. That is so from the start, unless it is made or replaced at its end. */
  isPlaced: boolean;
  /** What the decoder's `isInError` was outside it. */
  readonly wasInError: boolean;
}

/** One level of the walker's stack: a container that is being filled. */
export interface Frame {
  target: object;
  slotCount: number;
  isSparse: boolean;
  phase: Phase;
  /** How many children it has, and how many it is to have. That is `Infinity` until an `End` comes. */
  index: number;
  length: number;
  readonly shape: Shape | undefined;
  /** Whether the lane may fill it by plain assignments. */
  isPlain: boolean;
  /** Whether it is an array in which the lane has so far found nothing else. */
  hasOnlyNumbers: boolean;
  /** The key that waits for its value, if `hasKey`. */
  key: unknown;
  hasKey: boolean;
  isHidden: boolean;
  special: Special | undefined;
}

export function newFrame(target: object, phase: Phase, length: number, isPlain: boolean = false, shape?: Shape): Frame {
  return {
    target,
    slotCount: 0,
    isSparse: false,
    phase,
    index: 0,
    length,
    shape,
    isPlain,
    hasOnlyNumbers: false,
    key: undefined,
    hasKey: false,
    isHidden: false,
    special: undefined,
  };
}
