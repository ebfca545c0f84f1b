import { DecodeError } from "../core/errors.ts";
import { define } from "../core/intrinsics.ts";
import type { Box } from "./annex.ts";
import { dependencyRanks, finishingOrder } from "./order.ts";
import type { CustomType } from "./registry.ts";

/** A decoded container, and what it was made as: the annex may since have changed its prototype. */
interface Container {
  target: object;
  children: unknown[];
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

function keysOf(target: object, type: Container["type"]): string[] {
  if (type !== "Error") return Object.keys(target);
  return Object.hasOwn(target, "cause") ? ["cause"] : [];
}

function typeOf(value: object): Container["type"] | undefined {
  if (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) return "Object";
  return value instanceof Map ? "Map" : value instanceof Set ? "Set" : value instanceof Error ? "Error" : undefined;
}

/** With its children in the order of the stream. */
function containerOf(target: unknown): Container | undefined {
  if (typeof target !== "object" || target === null) return undefined;
  const type = typeOf(target);
  if (type === undefined) return undefined;
  const contents =
    type === "Map"
      ? [...(target as Map<unknown, unknown>)].flat()
      : type === "Set"
        ? [...(target as Set<unknown>)]
        : [];
  return { target, type, children: contents.concat(keysOf(target, type).map((key) => Reflect.get(target, key))) };
}

/** Replaces boxes with the values that they stand for, wherever in a decoded graph they are. */
export class Unboxer {
  readonly #boxes = new Map<unknown, Pending>();
  #containers: Container[] = [];

  add(box: Box, name: string, custom: CustomType<object>, offset: number): void {
    this.#boxes.set(box, { name, custom, offset });
  }

  /** What stands in place of `value` so far. */
  resolve(value: unknown): unknown {
    return this.#boxes.get(value)?.value ?? value;
  }

  /** Works out the order of decoding. Must come while the graph is still the standard view. */
  plan(root: unknown, facts: readonly PropertiesFact[]): void {
    if (this.#boxes.size === 0) return;
    const starts = [root, ...facts.map(({ values }) => values), ...this.#boxes.keys()];
    const containers = finishingOrder(starts, containerOf);
    const children = new Map<unknown, unknown[]>(containers.map((each) => [each.target, each.children]));
    for (const { target, values } of facts) {
      const list = children.get(target) ?? [];
      define(list, list.length, values, true);
      children.set(target, list);
    }
    const ranks = dependencyRanks(children);
    // Within a cycle, the stream's order stands: it is the one in which the writer checked for `create`.
    this.#containers = containers.sort((a, b) => (ranks.get(a.target) as number) - (ranks.get(b.target) as number));
  }

  /** Decodes each box after all that its data holds. `redefine` is called when a fact's values have changed. */
  run(facts: readonly PropertiesFact[], redefine: (fact: PropertiesFact) => void): void {
    if (this.#boxes.size === 0) return;
    for (const pending of this.#boxes.values()) {
      if (pending.custom.create !== undefined)
        pending.value = this.#callUserCode(pending, () => pending.custom.create?.());
    }
    const factsByValues = new Map(facts.map((fact) => [fact.values, fact]));
    for (const container of this.#containers) {
      this.#patch(container);
      const fact = factsByValues.get(container.target);
      if (fact !== undefined) redefine(fact);
      const pending = this.#boxes.get(container.target);
      if (pending !== undefined) this.#decode(container.target as Box, pending);
    }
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
      throw new DecodeError("MALFORMED", `type ${JSON.stringify(name)} could not be decoded${reason}`, offset, {
        cause,
      });
    }
  }

  #unbox(value: unknown): unknown {
    const pending = this.#boxes.get(value);
    if (pending === undefined) return value;
    if (pending.value !== undefined) return pending.value;
    const reason = `the data of a ${JSON.stringify(pending.name)} leads back to it, but its type has no create function`;
    throw new DecodeError("MALFORMED", reason, pending.offset);
  }

  /** Uses the built-in methods, since a registered subclass may override them. */
  #patch(container: Container): void {
    const { target, type } = container;
    const slots = target as Record<string, unknown>;
    for (const key of keysOf(target, type)) if (this.#boxes.has(slots[key])) slots[key] = this.#unbox(slots[key]);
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
