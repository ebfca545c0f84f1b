import type { Reader } from "../bytes/reader.ts";
import type { Box } from "./annex.ts";
import { dependencyRanks } from "./order.ts";
import type { CustomType } from "./registry.ts";

/** A decoded container, and what it was made as: the annex may since have changed its prototype. */
export interface Container {
  target: object;
  type: "Map" | "Set" | "Error" | "Object";
}

/** Properties that the annex adds to `target`. */
export interface PropertiesFact {
  target: object;
  values: object;
  hidden: Set<unknown>;
}

interface Pending {
  name: string;
  custom: CustomType<object>;
  /** Where its fact starts. */
  offset: number;
  /** Set by `create`, and then by `decode`. */
  value?: object;
}

function keysOf({ target, type }: Container): string[] {
  return type === "Error" ? ["cause"] : Object.keys(target);
}

function childrenOf(container: Container): unknown[] {
  const { target, type } = container;
  const children = keysOf(container).map((key) => Reflect.get(target, key));
  if (type === "Map") Map.prototype.forEach.call(target, (value, key) => children.push(key, value));
  if (type === "Set") Set.prototype.forEach.call(target, (member) => children.push(member));
  return children;
}

/** Replaces boxes with the values that they stand for, wherever in a decoded graph they are. */
export class Unboxer {
  readonly #input: Reader;
  readonly #containers: readonly Container[];
  readonly #boxes = new Map<unknown, Pending>();

  /** `containers` is in the order that they were completed in the stream. */
  constructor(input: Reader, containers: readonly Container[]) {
    this.#input = input;
    this.#containers = containers;
  }

  add(box: Box, name: string, custom: CustomType<object>, offset: number): void {
    this.#boxes.set(box, { name, custom, offset });
  }

  /** What stands in place of `value` so far. */
  resolve(value: unknown): unknown {
    return this.#boxes.get(value)?.value ?? value;
  }

  /** Decodes each box after all that its data holds. `redefine` is called when a fact's values have changed. */
  run(facts: readonly PropertiesFact[], redefine: (fact: PropertiesFact) => void): void {
    if (this.#boxes.size === 0) return;
    for (const pending of this.#boxes.values()) {
      if (pending.custom.create !== undefined)
        pending.value = this.#callUserCode(pending, () => pending.custom.create?.());
    }
    const factsByValues = new Map(facts.map((fact) => [fact.values, fact]));
    for (const container of this.#inOrder(facts)) {
      this.#patch(container);
      const fact = factsByValues.get(container.target);
      if (fact !== undefined) redefine(fact);
      const pending = this.#boxes.get(container.target);
      if (pending !== undefined) this.#decode(container.target as Box, pending);
    }
  }

  /** Within a cycle, the stream's order stands: it is the one in which the writer checked for `create`. */
  #inOrder(facts: readonly PropertiesFact[]): Container[] {
    const children = new Map<unknown, unknown[]>(
      this.#containers.map((container) => [container.target, childrenOf(container)]),
    );
    for (const { target, values } of facts) {
      if (!children.has(target)) children.set(target, []);
      children.get(target)?.push(values);
    }
    const ranks = dependencyRanks(children);
    return this.#containers.toSorted((a, b) => (ranks.get(a.target) as number) - (ranks.get(b.target) as number));
  }

  #decode(box: Box, pending: Pending): void {
    const { custom, value: created } = pending;
    pending.value = this.#callUserCode(pending, () => {
      const value = custom.decode(box.value, created as object);
      if (created !== undefined && value !== created) throw new TypeError("decode must return the value from create");
      return value;
    });
  }

  #callUserCode({ name, offset }: Pending, action: () => object | undefined): object {
    try {
      const value = action();
      if (value === undefined || value === null) throw new TypeError("nothing was returned");
      if (value instanceof Promise) throw new TypeError("decode must not be async");
      return value;
    } catch (cause) {
      const reason = cause instanceof Error ? `: ${cause.message}` : "";
      return this.#input.fail("MALFORMED", `type ${JSON.stringify(name)} could not be decoded${reason}`, offset, cause);
    }
  }

  #unbox(value: unknown): unknown {
    const pending = this.#boxes.get(value);
    if (pending === undefined) return value;
    if (pending.value !== undefined) return pending.value;
    const reason = `the data of a ${JSON.stringify(pending.name)} leads back to it, but its type has no create function`;
    return this.#input.fail("MALFORMED", reason, pending.offset);
  }

  /** Uses the built-in methods, since a registered subclass may override them. */
  #patch(container: Container): void {
    const { target, type } = container;
    const slots = target as Record<string, unknown>;
    for (const key of keysOf(container)) if (this.#boxes.has(slots[key])) slots[key] = this.#unbox(slots[key]);
    if (type === "Map") {
      const entries = [...Map.prototype.entries.call(target)];
      Map.prototype.clear.call(target);
      for (const [key, value] of entries) Map.prototype.set.call(target, this.#unbox(key), this.#unbox(value));
    } else if (type === "Set") {
      const members = [...Set.prototype.values.call(target)];
      Set.prototype.clear.call(target);
      for (const member of members) Set.prototype.add.call(target, this.#unbox(member));
    }
  }
}
