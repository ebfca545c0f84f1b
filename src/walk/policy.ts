// The compact format itself knows only the built-in kinds of value. For anything else, such as classes and Errors, its
// writer asks a Policy and its reader asks a Revive function. Rich mode provides both.

import { DecodeError } from "../core/errors.ts";
import type { WriteContext } from "../core/format.ts";
import { NO_KEYS } from "../values/array-keys.ts";
import type { Kind } from "../values/kinds.ts";
import type { Level, Trail } from "../values/paths.ts";
import type { Steps } from "./pacer.ts";
import type { WriteSettings } from "./settings.ts";

/** A class as it is stored. */
export interface StoredType {
  readonly name: string;
  readonly version: number;
}

/** An own property that is written after an object's contents. */
export interface Property {
  readonly key: string | symbol;
  readonly value: unknown;
  readonly isHidden: boolean;
}

const NO_PROPERTIES: readonly Property[] = [];

/** The result of a registered type's `encode`, which is written in place of the value. */
export interface Encoding {
  data: unknown;
  /** Whether a reader can make the value before its data, which may then lead back to it. */
  readonly allowsCycles: boolean;
  /** Whether part of the data was left out or redacted. If `decode` then fails, the reader returns the raw data. */
  isPartial: boolean;
}

/** What is written for one object. A Plan may stand wherever a value can, inside another Plan too. */
export class Plan {
  /** Two plans or values with the same identity are written once, and come back as one object. */
  identity: object;
  /** An array is of `Kind.Object`. */
  readonly kind: Kind;
  /** The object whose elements, members, time or bytes are written. */
  source: object;
  /** For an ordinary object: the keys of its fields in `source`. */
  keys: readonly string[] = NO_KEYS;
  properties: readonly Property[] = NO_PROPERTIES;
  type: StoredType | undefined = undefined;
  /** Set if the type has an `encode`. Only `type` and this data are then written. */
  encoding: Encoding | undefined = undefined;
  /** For an Error: the name of its built-in class. For a DOMException: its name and message. */
  texts: readonly string[] = NO_KEYS;
  hasNullPrototype = false;
  /** Whether the instance keeps its class in an own property `constructor`. */
  hasOwnConstructor = false;
  /** Whether the object is handed to the Carrier instead of being written. */
  isCarried = false;
  /** Whether it is an Error, or a part of one. */
  isOfError = false;

  constructor(object: object, kind: Kind) {
    this.identity = this.source = object;
    this.kind = kind;
  }

  /** Gives the plan a new identity, so that other occurrences of the original do not refer to this altered copy. */
  detach(): void {
    this.identity = {};
  }
}

/** Stands for an answer of `planFor` that may take long to work out, so that a stream can pause on the way. */
export class Planning {
  readonly steps: Steps<unknown>;

  constructor(steps: Steps<unknown>) {
    this.steps = steps;
  }
}

/** How to write the objects of one prototype, unless they have extra properties. It is made once for each codec. */
export interface Recipe {
  /** An instance of a class and an object without a prototype are of `Kind.Object`. */
  readonly kind: Kind;
  /** Whether a tree may write such an object again, rather than refer to it. */
  readonly isPlainData: boolean;
  /** For a view: its position in `VIEW_NAMES`. */
  readonly viewType: number | undefined;
  readonly type: StoredType | undefined;
  /** Set if the type has an `encode`. Only `type` and the result are then written. */
  readonly encode: ((value: object) => unknown) | undefined;
  readonly allowsCycles: boolean;
  /** Whether an instance without fields must go to `planFor`. Its constructor takes arguments, so it may hide state. */
  readonly needsFields: boolean;
}

/** What a Policy may ask about the walk that calls it. */
export interface Walk {
  readonly settings: WriteSettings;
  readonly context: WriteContext;
  /** The containers that are open around the value in hand. */
  readonly trail: Pick<Trail<Level>, "depth" | "levels" | "place">;
  /** Whether the payload has `object` already. */
  isWritten(object: object): boolean;
  /** Whether a Blob or CryptoKey can be written, since the caller waits for its bytes. */
  canFetch(kind: Kind): boolean;
}

/** Decides about the values of one payload. */
export interface Policy {
  /**
   * Returns the recipe for a prototype, if it has one. Its instances, like object literals and arrays, are then written
   * without a Plan, unless they have extra properties that only a Plan would keep.
   */
  recipeFor(prototype: object | null): Recipe | undefined;
  /** Tests whether an object must go to `planFor` even though it could be written without a Plan. */
  readonly wants: ((object: object) => boolean) | undefined;
  /** Whether the named keys of arrays and typed arrays are looked for. */
  readonly keepsNamedKeys: boolean;
  /** Returns what to write: a Plan or Planning, a primitive, a registered symbol, a written object, or `OMIT`. */
  planFor(value: object | symbol, walk: Walk): unknown;
}

/** A stored object of some type, as a reader finds it. */
export interface Stored extends StoredType {
  /** Whether it is a `Box`, rather than an instance with its fields. */
  readonly isEncoded: boolean;
  /** The built-in prototype that the object has until it is given its class. */
  readonly base: object;
  /** Where it is in the payload. */
  readonly offset: number;
}

/** The data of an encoded value, as a reader without its type gives it. */
export interface Box {
  $type: string;
  value: unknown;
  partial?: true;
}

/** Bounds the memory that one payload can make its reader claim. */
export interface Budget {
  /** Call it before building about this many bytes from data that was read earlier. It throws past the budget. */
  spend(byteLength: number): void;
}

/** Makes values of the stored objects of one type. It runs user code, and throws only DecodeErrors, at `offset`. */
export interface Restorer {
  /** Makes the empty value ahead of its data, if that can be done, so that a cycle can lead back to it. */
  create(stored: object, offset: number): object | undefined;
  /** Makes or fills in the value. All that the stored object holds is finished by then, unless it is part of a cycle. */
  finish(stored: object, created: object | undefined, offset: number, budget: Budget): unknown;
}

/** How the stored objects of one type become values: by getting a prototype, or else through a restorer. */
export interface Revival {
  /** The class, if it has no `decode`. */
  readonly class: object | undefined;
  readonly prototype: object | undefined;
  readonly restorer: Restorer | undefined;
}

/** Returns `undefined` for an object that is to stay as it is. */
export type Revive = (stored: Stored) => Revival | undefined;

/** The error for a cycle that leads to a value before it can be made. */
export function cycleWithoutCreate(name: string, offset: number): DecodeError {
  const reason = `the data of a ${JSON.stringify(name)} leads back to it, but its type has no create function`;
  return new DecodeError("MALFORMED", reason, offset);
}
