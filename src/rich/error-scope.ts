import type { Walk } from "../core/hooks.ts";
import { Kind, kindOfAny } from "../values/kinds.ts";

/** The container of the value in hand, and the step from it. The root has none. */
export function holderOf({ depth, levels }: Walk["trail"]): Walk["trail"]["levels"][number] {
  return depth > 0 ? levels[depth - 1] : undefined;
}

/** Knows whether the walk is inside an Error: in its cause, or among the properties that the annex adds to it. */
export class ErrorScope {
  isInProperties = false;
  /** The outermost Error whose cause was entered last, and its level. The trail tells whether it is still open. */
  #error: object | undefined;
  #level = 0;
  #trail: Walk["trail"] | undefined;

  get isInside(): boolean {
    const trail = this.#trail;
    if (this.isInProperties || trail === undefined) return this.isInProperties;
    return trail.depth > this.#level && trail.levels[this.#level]?.source === this.#error;
  }

  /** Must see each value that the hooks are asked about, as a cause always is. Returns `isInside`. */
  visit({ trail }: Walk): boolean {
    if (this.isInside) return true;
    const holder = holderOf(trail);
    if (holder?.step !== "cause" || kindOfAny(holder.source) !== Kind.Error) return false;
    this.#trail = trail;
    this.#error = holder.source;
    this.#level = trail.depth - 1;
    return true;
  }
}
