// Outside Errors, a function is left out only if `onUncloneable` says so. An object that holds such a function is then
// treated as inside an Error: its `toJSON` is used, and an unregistered instance without one is left out whole. That
// must be decided before the object is written, so the callback is sometimes asked before the walk gets there.
import type { Place } from "../core/places.ts";
import { forEachChild } from "../values/children.ts";
import { isContainer, kindOfAny } from "../values/kinds.ts";
import { pathOf, placeBelow } from "../values/paths.ts";
import type { Walk } from "../walk/policy.ts";
import { Search, Verdict } from "./errors/search.ts";
import type { OnUncloneable } from "./rules.ts";
import type { TypeFinder } from "./types/type-finder.ts";

export class DroppedFunctions {
  readonly #onUncloneable: OnUncloneable;
  readonly #search: Search;
  /** The first early answer of `onUncloneable` for each function, kept so that the walk does not ask again. */
  readonly #answers = new Map<unknown, { path: string; replacement: unknown }>();
  /** By open container: whether it, or a container around it, directly holds a function that is left out. */
  readonly #isNearOne = new Map<object, boolean>();

  constructor(onUncloneable: OnUncloneable, types: TypeFinder) {
    this.#onUncloneable = onUncloneable;
    this.#search = new Search({
      judge: (child, place): Verdict => {
        if (typeof child === "function") return this.#isDropped(child, place) ? Verdict.Found : Verdict.Skip;
        const isEntered =
          isContainer(kindOfAny(child)) && !types.isErrorOrEncoded(child) && !types.speaksForItself(child);
        return isEntered ? Verdict.Enter : Verdict.Skip;
      },
      forEachChild: (object, visit) => forEachChild(object, kindOfAny(object), visit),
    });
  }

  /** Calls `onUncloneable`, unless it has answered for this value at this place already. */
  replacementFor(value: unknown, place: Place): unknown {
    const path = pathOf(place);
    const early = this.#answers.get(value);
    return early?.path === path ? early.replacement : this.#onUncloneable(value, path);
  }

  #isDropped(method: object, place: Place): boolean {
    const path = pathOf(place);
    const answer = this.#answers.get(method) ?? { path, replacement: this.#onUncloneable(method, path) };
    this.#answers.set(method, answer);
    return answer.replacement === undefined;
  }

  /** Whether the value in hand holds a function that is left out, at any depth. */
  areIn(value: object, walk: Walk): boolean {
    const steps = this.#search.holds(value, walk.trail.place());
    for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
  }

  /** Whether one of the containers around the value in hand directly holds a function that is left out. */
  areAround({ trail }: Walk): boolean {
    let depth = trail.depth;
    while (depth > 0 && !this.#isNearOne.has(trail.levels[depth - 1].source)) depth--;
    let isNear = depth > 0 && this.#isNearOne.get(trail.levels[depth - 1].source) === true;
    for (; depth < trail.depth; depth++) {
      const container = trail.levels[depth].source;
      const place = trail.place(depth);
      forEachChild(container, kindOfAny(container), (child, step) => {
        isNear ||= typeof child === "function" && this.#isDropped(child, placeBelow(place, step));
      });
      this.#isNearOne.set(container, isNear);
    }
    return isNear;
  }
}
