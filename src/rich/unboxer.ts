import type { Reader } from "../bytes/reader.ts";
import type { Box } from "./annex.ts";
import type { CustomType } from "./registry.ts";

/** A decoded container, and what it was made as: the annex may since have changed its prototype. */
export interface Container {
  target: object;
  type: "Map" | "Set" | "Error" | "Object";
}

interface Pending {
  name: string;
  custom: CustomType<object>;
  /** Where its fact starts. */
  offset: number;
  /** Set by `create`, and then by `decode`. */
  value?: object;
  decoded?: boolean;
}

/** Replaces boxes with the values that they stand for, wherever in a decoded graph they are. */
export class Unboxer {
  readonly #input: Reader;
  readonly #containers: readonly Container[];
  readonly #boxes = new Map<unknown, Pending>();

  /** `containers` has inner ones first, so each `decode` gets data whose own boxes are already gone. */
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

  /** Makes the values that depend on nothing else. */
  start(): void {
    for (const [box, pending] of this.#boxes) {
      if (pending.custom.create !== undefined) pending.value = this.#run(pending, () => pending.custom.create?.());
      if (typeof (box as Box).value !== "object") this.#decode(box as Box, pending);
    }
  }

  /** Makes the rest, and puts all in place. Returns whether there were any. */
  finish(): boolean {
    if (this.#boxes.size === 0) return false;
    for (const container of this.#containers) {
      this.#patch(container);
      const pending = this.#boxes.get(container.target);
      if (pending !== undefined && !pending.decoded) this.#decode(container.target as Box, pending);
    }
    return true;
  }

  #decode(box: Box, pending: Pending): void {
    const { custom, value: created } = pending;
    pending.decoded = true;
    pending.value = this.#run(pending, () => {
      const value = custom.decode(box.value, created as object);
      if (created !== undefined && value !== created) throw new TypeError("decode must return the value from create");
      return value;
    });
  }

  #run({ name, offset }: Pending, action: () => object | undefined): object {
    try {
      const value = action();
      if (value === undefined || value === null) throw new TypeError("nothing was returned");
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
  #patch({ target: container, type }: Container): void {
    const slots = container as Record<string, unknown>;
    const keys = type === "Error" ? ["cause"] : Object.keys(container);
    for (const key of keys) if (this.#boxes.has(slots[key])) slots[key] = this.#unbox(slots[key]);
    if (type === "Map") {
      const entries = [...Map.prototype.entries.call(container)];
      Map.prototype.clear.call(container);
      for (const [key, value] of entries) Map.prototype.set.call(container, this.#unbox(key), this.#unbox(value));
    } else if (type === "Set") {
      const members = [...Set.prototype.values.call(container)];
      Set.prototype.clear.call(container);
      for (const member of members) Set.prototype.add.call(container, this.#unbox(member));
    }
  }
}
