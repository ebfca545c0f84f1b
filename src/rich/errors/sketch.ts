import type { Place } from "../../core/places.ts";
import type { Plan } from "../../walk/policy.ts";
import type { Screen } from "../rules.ts";
import type { Contents } from "./contents.ts";
import type { Role, Secrecy } from "./secrets.ts";

/** Where a part of an Error is. */
export interface Spot {
  readonly place: Place;
  /** Whether a type's `encode` has returned it. It is then written as it was asked for, without regard to any `toJSON`. */
  readonly isData: boolean;
  readonly role: Role;
  readonly secrecy: Secrecy;
  /** The screen that it has to pass. There is none inside what a screen has answered. */
  readonly screen: Screen | undefined;
}

/**
 * The plan for an object inside an Error, while it is being worked out. If the Error shows the object just as it is, the plan
 * keeps its identity, so that it stays one object with its occurrences outside. Otherwise the plan is a copy, and so are
 * those of all that hold it.
 */
export class Sketch {
  readonly plan: Plan;
  readonly original: object;
  readonly spot: Spot;
  readonly contents: Contents;
  /** An Error is the same wherever it is, so it never becomes a copy. */
  readonly #isError: boolean;
  readonly #holders = new Set<Sketch>();
  #isAltered = false;

  constructor(plan: Plan, spot: Spot, contents: Contents, isError: boolean) {
    this.plan = plan;
    this.spot = spot;
    this.contents = contents;
    plan.isOfError = true;
    this.original = plan.identity;
    this.#isError = isError;
  }

  addHolder(holder: Sketch): void {
    if (this.#isError) return;
    if (this.#isAltered) holder.alter();
    else this.#holders.add(holder);
  }

  /** Says that what is written differs from the original. */
  alter(): void {
    // A Set's iterator also reaches what is added on the way.
    const affected = new Set<Sketch>([this]);
    for (const sketch of affected) {
      if (sketch.#isAltered) continue;
      const { plan } = sketch;
      sketch.#isAltered = true;
      if (plan.encoding !== undefined) plan.encoding.isPartial = true;
      if (!sketch.#isError) plan.detach();
      for (const holder of sketch.#holders) affected.add(holder);
    }
  }
}
