import type { Walk } from "../core/hooks.ts";
import { Kind, kindOfAny } from "../values/kinds.ts";

/** Where a value is, which decides what happens to a part of it that cannot be written. */
export enum Zone {
  Outside,
  /** Inside an Error, where such a part is left out. */
  Lenient,
  /** Inside an Error, in a part that `exact` promises to keep. Secrets are left out, and anything else is refused. */
  Strict,
}

/** Knows whether the walk is inside an Error: in its cause, or among the properties that the annex adds to it. */
export class ErrorScope {
  /** The zone of the values that the annex is writing. */
  annexZone = Zone.Outside;
  readonly #isExact: boolean;
  /** The outermost Error whose cause was entered last, and its depth. The walk tells whether it is still open. */
  #error: object | undefined;
  #depth = 0;
  #walk: Walk | undefined;

  constructor(isExact: boolean) {
    this.#isExact = isExact;
  }

  /** The zone of the value in hand. */
  get zone(): Zone {
    const isInCause = this.#error !== undefined && this.#walk?.containerAt(this.#depth) === this.#error;
    return isInCause ? this.zoneOfErrorParts : this.annexZone;
  }

  /** The zone of the cause and the enumerable properties of an Error that is the value in hand. */
  get zoneOfErrorParts(): Zone {
    return this.#isExact && this.annexZone !== Zone.Lenient ? Zone.Strict : Zone.Lenient;
  }

  /** Call it for each value that the hooks are asked about, as a cause always is. Returns the value's zone. */
  visit(walk: Walk): Zone {
    const holder = walk.step === "cause" && this.zone === Zone.Outside ? walk.containerAt(walk.depth - 1) : undefined;
    if (holder !== undefined && kindOfAny(holder) === Kind.Error) this.enter(holder, walk, walk.depth - 1);
    return this.zone;
  }

  /** Says that what `error` holds is inside an Error. It is open at `depth`, or is about to be. */
  enter(error: object, walk: Walk, depth: number = walk.depth): void {
    this.#walk = walk;
    this.#error = error;
    this.#depth = depth;
  }
}
