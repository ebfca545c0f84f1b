import type { Revival } from "../../../walk/policy.ts";
import type { Compound } from "../tags.ts";

/** What an open container expects next. A guarded one cannot be filled by plain assignments, which might run a setter or claim much memory. */
export enum Phase {
  /** The values of an object that has a shape. */
  Fields,
  GuardedFields,
  Elements,
  GuardedElements,
  /** The elements of an array that has had only numbers so far. */
  Numbers,
  Members,
  /** The one value of the payload, or the data of an encoded value. Its target is a box. */
  Data,
  /** The parts of a compound. Its target is the list of them. */
  Parts,
  /** The parts of a long string. Its target is a box. */
  Text,
  /** An object that has no contents, or has them all. At most its properties are left. */
  Whole,
  // In these three, keys and values take turns, and each counts as a child.
  /** Those of a dictionary. */
  Pairs,
  Entries,
  /** The properties that follow the contents. */
  Properties,
}

/** The length of a container that goes on until an `End`. */
export const UNTIL_END = -1;

/** The keys of some objects of the payload. */
export interface ReadShape {
  readonly keys: readonly string[];
  /** For each field, the last string that it had. */
  readonly texts: string[];
  /** Whether no key is an integer or a name that all objects inherit. */
  readonly isPlain: boolean;
  /** The last prototype of a class that was found to have none of the keys either. */
  plainPrototype: object | undefined;
}

/** What a level needs if there is work to do at its end. Until an object is finished, this may stand for it among the objects. */
export class Special {
  /** The bits of `Trait`. */
  declare traits: number;
  /** The number of its type, for an instance or an encoded value, or else -1. */
  declare readonly typeId: number;
  /** Where it starts, counted from the start of the payload, and its number among the objects. */
  declare readonly start: number;
  declare readonly index: number;
  /** What the decoder's `isInError` was outside it. */
  declare readonly wasInError: boolean;
  compound: Compound | undefined = undefined;
  revival: Revival | undefined = undefined;
  /** The object as it is stored, and the value that its restorer has made ahead of its data. */
  stored: object | undefined = undefined;
  created: object | undefined = undefined;
  /** Whether its container has it already. That is so from the start, unless it is made or replaced at its end. */
  isPlaced = false;
  /** Whether an Error has been given the stored object, in place of the value that is yet to be made. */
  isLent = false;

  constructor(traits: number, typeId: number, start: number, index: number, wasInError: boolean) {
    this.traits = traits;
    this.typeId = typeId;
    this.start = start;
    this.index = index;
    this.wasInError = wasInError;
  }
}

/** One level of the walker's stack: a container that is being filled. */
export interface ReadLevel {
  target: object;
  phase: Phase;
  /** How many children it has, and how many it is to have. */
  index: number;
  length: number;
  readonly shape: ReadShape | undefined;
  /** Whether the target is known to inherit only what all objects do. */
  isLiteral: boolean;
  parent: ReadLevel | undefined;
  /** The key that waits for its value. */
  key: unknown;
  /** Whether the next property is not enumerable. */
  isHidden: boolean;
  special: Special | undefined;
  slotCount: number;
  isSparse: boolean;
}

export function newLevel(target: object, phase: Phase, length: number, shape?: ReadShape): ReadLevel {
  return {
    target,
    phase,
    index: 0,
    length,
    shape,
    isLiteral: false,
    parent: undefined,
    key: undefined,
    isHidden: false,
    special: undefined,
    slotCount: 0,
    isSparse: false,
  };
}

export function isFillingFields({ phase }: ReadLevel): boolean {
  return phase <= Phase.GuardedFields;
}

export function isFillingElements({ phase }: ReadLevel): boolean {
  return phase >= Phase.Elements && phase <= Phase.Numbers;
}
