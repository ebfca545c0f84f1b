import { define } from "../../core/intrinsics.ts";
import { kindOfCopy, replaceChildren, visitChildren } from "../../values/children.ts";
import type { Kind } from "../../values/kinds.ts";
import { type Budget, cycleWithoutCreate, type Restorer, type Stored } from "../../walk/policy.ts";
import { dependencyRanks, finishingOrder } from "./order.ts";

/** A decoded object, and what it was made as: the annex may since have changed its prototype. */
interface Container {
  target: object;
  kind: Kind;
  /** The objects that it holds, in the order of the stream. */
  children: unknown[];
}

/** Properties that the annex adds to `target`. */
export interface PropertiesFact {
  target: object;
  values: object;
  /** The keys that are not enumerable. If `undefined`, all are enumerable, and each stands for `Symbol.for(key)`. */
  hidden: Set<unknown> | undefined;
}

/** An object of the standard view that another value is to replace. */
interface Pending {
  stored: Stored;
  restorer: Restorer;
  /** Set by `create`, and then by `finish`. */
  value?: unknown;
}

function containerOf(target: object): Container {
  const kind = kindOfCopy(target);
  const children: unknown[] = [];
  visitChildren(target, kind, (child) => define(children, children.length, child, true));
  return { target, kind, children };
}

/** Replaces boxes, and instances of earlier versions, with the values that they stand for, wherever in a decoded graph they are. */
export class Unboxer {
  readonly #pending = new Map<unknown, Pending>();
  #containers: Container[] = [];

  add(target: object, stored: Stored, restorer: Restorer): void {
    this.#pending.set(target, { stored, restorer });
  }

  /** What stands in place of `value` so far. */
  resolve(value: unknown): unknown {
    return this.#pending.get(value)?.value ?? value;
  }

  /** Works out the order of decoding. Call it while the graph is still the standard view. */
  plan(root: unknown, facts: readonly PropertiesFact[]): void {
    if (this.#pending.size === 0) return;
    const added = new Map<unknown, unknown[]>();
    for (const { target, values } of facts) {
      const list = added.get(target) ?? [];
      define(list, list.length, values, true);
      added.set(target, list);
    }
    const withAdded = ({ target, children }: Container): unknown[] => children.concat(added.get(target) ?? []);
    const starts = [root, ...facts.map(({ values }) => values), ...this.#pending.keys()];
    const containers = finishingOrder(starts, (value): Container | undefined => {
      if (value === null) return undefined;
      const container = containerOf(value as object);
      // What the annex adds to an instance is part of the data that `migrate` gets, so it is finished first even in a cycle.
      return this.#pending.has(value) ? { ...container, children: withAdded(container) } : container;
    });
    const ranks = dependencyRanks(new Map(containers.map((each) => [each.target, withAdded(each)])));
    // The sort is stable, so a cycle keeps the stream's order, in which the writer checked where `create` is needed.
    this.#containers = containers.sort((a, b) => (ranks.get(a.target) as number) - (ranks.get(b.target) as number));
  }

  /** Finishes each pending value after all that its data holds. `redefine` is called when a fact's values have changed. */
  run(facts: readonly PropertiesFact[], redefine: (fact: PropertiesFact) => void, budget: Budget): void {
    for (const [target, pending] of this.#pending)
      pending.value = pending.restorer.create(target as object, pending.stored.offset);
    const factsByValues = new Map(this.#pending.size === 0 ? [] : facts.map((fact) => [fact.values, fact]));
    const patch = (container: Container, isDue: (child: unknown) => boolean): void => {
      if (!container.children.some(isDue)) return;
      replaceChildren(container.target, container.kind, (child) => (isDue(child) ? this.#unbox(child) : child));
      const fact = factsByValues.get(container.target);
      if (fact !== undefined) redefine(fact);
    };
    // In a cycle, `decode` can be handed a container that is not finished. It must already hold the created values.
    const created = new Set([...this.#pending].flatMap(([key, { value }]) => (value === undefined ? [] : [key])));
    if (created.size > 0) for (const container of this.#containers) patch(container, (child) => created.has(child));
    for (const container of this.#containers) {
      patch(container, (child) => this.#pending.has(child) && !created.has(child));
      const pending = this.#pending.get(container.target);
      if (pending === undefined) continue;
      const { restorer, value, stored } = pending;
      pending.value = restorer.finish(container.target, value as object | undefined, stored.offset, budget);
    }
  }

  #unbox(value: unknown): unknown {
    const pending = this.#pending.get(value);
    if (pending === undefined) return value;
    if (pending.value !== undefined) return pending.value;
    throw cycleWithoutCreate(pending.stored.name, pending.stored.offset);
  }
}
