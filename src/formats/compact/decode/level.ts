import type { Revival } from "../../../walk/policy.ts";
import type { Compound } from "../tags.ts";

/**
 * What an open container expects next. In a guarded phase, children are not stored by plain assignment, because that
 * might run a setter or make the engine allocate a huge array.
 */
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
  OneValue,
  /** The parts of a compound. Its target is the list of them. */
  Parts,
  /** The parts of a long string. Its target is a box. */
  Text,
  /** An object that has no contents, or has them all. At most its properties are left. */
  Whole,
  // In these three, keys and values take turns, and each counts as a child.
  /** The keys and values of a dictionary. */
  Pairs,
  Entries,
  /** The properties that follow the contents. */
  Properties,
}

/** The length of a container that goes on until an `End`. */
export const UNTIL_END = -1;

/** A shape, with what the reader remembers about it during one payload. */
export interface ReadShape {
  readonly keys: readonly string[];
  /** For each field, the last string that it had. */
  readonly texts: string[];
  /** Whether no key is an integer or a name that all objects inherit. */
  readonly isPlain: boolean;
  /** The last class prototype found to have none of these keys, which saves checking it for each instance. */
  plainPrototype: object | undefined;
}

/**
 * The extra state of a level that has work to do at its end, such as reading properties or running a restorer. While
 * its value does not exist yet, the Special stands for it in the pool of objects.
 */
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
  /** Whether the value is in its container already. It is not if it can be made only when its level ends. */
  isPlaced = false;
  /** Whether an Error refers to the stored object, which must be replaced once the real value is made. */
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
  /** How many children have been read, and how many are expected. */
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
