import type { Place, Step } from "../core/hooks.ts";
import { placeBelow } from "../values/paths.ts";

/** What a search makes of an object or function that it comes to. */
export enum Verdict {
  Found,
  /** It is not what is sought, but may hold that. */
  Enter,
  Skip,
}

export interface Quest {
  judge(child: object, place: Place): Verdict;
  forEachChild(object: object, visit: (child: object, step: Step) => void): void;
}

/** Getters can make up objects without end. A search that has entered so many counts as having found something. */
const MAX_ENTERED = 250_000;

/** Finds out which objects hold something, at any depth. It remembers, since many objects may share one large value. */
export class Search {
  readonly #quest: Quest;
  readonly #answers = new Map<object, boolean>();

  constructor(quest: Quest) {
    this.#quest = quest;
  }

  /** Whether `root`, which is at `place`, holds what is sought. */
  holds(root: object, place: Place): boolean {
    const entered = new Map<object, { parent: object | undefined; place: Place }>([
      [root, { parent: undefined, place }],
    ]);
    // A Map's iterator also reaches the entries that are added on the way.
    for (const [parent, here] of entered) {
      let isFound = this.#answers.get(parent) ?? (entered.size > MAX_ENTERED || undefined);
      if (isFound === undefined) {
        this.#quest.forEachChild(parent, (child, step) => {
          if (isFound || entered.has(child)) return;
          const below = placeBelow(here.place, step);
          const verdict = this.#quest.judge(child, below);
          if (verdict === Verdict.Enter) entered.set(child, { parent, place: below });
          isFound = verdict === Verdict.Found;
        });
      }
      if (!isFound) continue;
      for (let link: object | undefined = parent; link !== undefined; link = entered.get(link)?.parent)
        this.#answers.set(link, true);
      return true;
    }
    for (const object of entered.keys()) this.#answers.set(object, false);
    return false;
  }
}
