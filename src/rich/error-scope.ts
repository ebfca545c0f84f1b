import type { Walk } from "../core/hooks.ts";
import { Kind, kindOfAny } from "../values/kinds.ts";

/** Knows whether the walk is inside an Error: in its cause, or among the properties that the annex adds to it. */
export class ErrorScope {
  isInProperties = false;
  /** The outermost Error whose cause was entered last, and its level. The trail tells whether it is still open. */
  #error: object | undefined;
  #level = 0;
  #walk: Walk | undefined;

  get isInside(): boolean {
    return this.isInProperties || (this.#error !== undefined && this.#walk?.containerAt(this.#level) === this.#error);
  }

  /** Must see each value that the hooks are asked about, as a cause always is. Returns `isInside`. */
  visit(walk: Walk): boolean {
    if (this.isInside) return true;
    const holder = walk.step === "cause" ? walk.containerAt(walk.depth - 1) : undefined;
    if (holder === undefined || kindOfAny(holder) !== Kind.Error) return false;
    this.#walk = walk;
    this.#error = holder;
    this.#level = walk.depth - 1;
    return true;
  }
}
