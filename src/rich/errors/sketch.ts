import type { Place } from "../../core/places.ts";
import type { Plan } from "../../walk/policy.ts";
import type { Screen } from "../rules.ts";
import type { Contents } from "./contents.ts";
import type { Role, Secrecy } from "./secrets.ts";

/** Where a part of an Error is, and what that position means for redacting and screening it. */
export interface Spot {
  readonly place: Place;
  /** Whether the part is inside what a type's `encode` returned. Its author chose that data, so no `toJSON` is used. */
  readonly isData: boolean;
  readonly role: Role;
  readonly secrecy: Secrecy;
  /** The screen that Errors here must pass. There is none inside the screen's own answers. */
  readonly screen: Screen | undefined;
}

/**
 * The plan for an object inside an Error, while it is being worked out. If nothing in the object is redacted or left
 * out, the plan keeps its identity, so the reader gets one object even if it also occurs outside the Error. Otherwise
 * the plan becomes that of a separate copy, and so do the plans of the objects that hold it, up to the nearest Error.
 */
export class Sketch {
  readonly plan: Plan;
  readonly original: object;
  readonly spot: Spot;
  readonly contents: Contents;
  /** An Error is redacted wherever it occurs, so it keeps its identity even when it is altered. */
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
