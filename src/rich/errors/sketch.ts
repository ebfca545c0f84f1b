import type { Plan } from "../../walk/policy.ts";

/**
 * The plan for an object inside an Error, while it is being worked out. If the Error shows the object just as it is, the plan
 * keeps its identity, so that it stays one object with its occurrences outside. Otherwise the plan is a copy, and so are
 * those of all that hold it.
 */
export class Sketch {
  readonly plan: Plan;
  readonly original: object;
  /** An Error is the same wherever it is, so it never becomes a copy. */
  readonly #isError: boolean;
  readonly #holders = new Set<Sketch>();
  #isAltered = false;

  constructor(plan: Plan, isError: boolean) {
    this.plan = plan;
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
      if (!sketch.#isError) plan.identity = plan;
      for (const holder of sketch.#holders) affected.add(holder);
    }
  }
}
