import type { Place, Step } from "../../core/places.ts";
import { placeBelow } from "../../values/paths.ts";
import { attempt, ownData } from "../../values/properties.ts";
import type { Steps } from "../../walk/pacer.ts";

/** What a search makes of an object or function that it comes to. */
export enum Verdict {
  Found,
  /** It is not what is sought, but may hold that. */
  Enter,
  Skip,
}

export interface SearchRules {
  judge(child: object, place: Place): Verdict;
  forEachChild(object: object, visit: (child: object, step: Step) => void): void;
}

/**
 * Getters and `toJSON` can return new objects without end. Past this many, a search answers that it has found what it seeks,
 * and the Error planner leaves the rest out.
 */
export const MAX_MADE_UP = 100_000;

interface Entered {
  readonly place: Place;
  readonly holders: object[];
}

/** Whether a getter or a Proxy has given `child`, rather than a property that holds it. */
export function isMadeUp(child: object, parent: object, step: Step): boolean {
  return typeof step !== "object" && attempt(() => ownData(parent, step)) !== child;
}

/** Finds the objects that hold what is sought, at any depth. Answers are cached, as many may share a large value. */
export class Search {
  readonly #rules: SearchRules;
  readonly #answers = new Map<object, boolean>();

  constructor(rules: SearchRules) {
    this.#rules = rules;
  }

  /** Whether `root`, which is at `place`, holds what is sought. */
  *holds(root: object, place: Place): Steps<boolean> {
    if (!this.#answers.has(root)) yield* this.#explore(root, place);
    return this.#answers.get(root) === true;
  }

  /** Goes on after the first find, so that it can cache an answer for every object that it has entered. */
  *#explore(root: object, place: Place): Steps<void> {
    const entered = new Map<object, Entered>([[root, { place, holders: [] }]]);
    const holding = new Set<object>();
    let madeUpCount = 0;
    // The iterators of a Map and a Set also reach what is added on the way.
    for (const [parent, here] of entered) {
      const answer = this.#answers.get(parent) ?? (madeUpCount > MAX_MADE_UP || undefined);
      if (answer === true) holding.add(parent);
      if (answer !== undefined) continue;
      yield;
      const next: [object, Place][] = [];
      this.#rules.forEachChild(parent, (child, step) => {
        if (holding.has(parent)) return;
        const known = entered.get(child);
        const below = known?.place ?? placeBelow(here.place, step);
        const verdict = known === undefined ? this.#rules.judge(child, below) : Verdict.Enter;
        if (verdict === Verdict.Found) holding.add(parent);
        if (verdict !== Verdict.Enter) return;
        next.push([child, below]);
        if (known === undefined && isMadeUp(child, parent, step)) madeUpCount++;
      });
      for (const [child, below] of holding.has(parent) ? [] : next) {
        if (!entered.has(child)) entered.set(child, { place: below, holders: [] });
        entered.get(child)?.holders.push(parent);
      }
    }
    for (const object of holding) for (const holder of entered.get(object)?.holders ?? []) holding.add(holder);
    for (const object of entered.keys()) this.#answers.set(object, holding.has(object));
  }
}
