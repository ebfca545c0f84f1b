import type { Fact } from "../bun/tags.ts";

/** A class, whether or not its constructor is public. */
export interface Class<T> {
  readonly prototype: T;
}

/** How to write and restore a class whose state is not in its own properties. */
export interface CustomType<T, Data = unknown> {
  class: Class<T>;
  /** Returns what to store. It may hold any value that the codec can write. */
  encode(value: T): Data;
  /** Makes the value from what was stored. With `create`, fills in `created` and returns it. */
  decode(data: Data, created: T): T;
  /** Makes an empty value before its data is read. Needed only if that data can lead back to the value. */
  create?(): T;
}

/** Returns `type` unchanged, having checked that `decode` takes what `encode` gives. */
export function customType<T, Data>(type: CustomType<T, Data>): CustomType<T, Data> {
  return type;
}

export interface Registered {
  name: string;
  class: Class<unknown>;
  prototype: object;
  /** Absent for a class that is restored by its prototype. */
  custom: CustomType<object> | undefined;
}

/** The classes of one codec, by name and by prototype. */
export class Registry {
  readonly #byName = new Map<string, Registered>();
  readonly #byPrototype = new Map<object, Registered>();

  add(name: string, type: Class<unknown> | CustomType<unknown>): Registered {
    const custom = typeof type === "function" ? undefined : (type as CustomType<object>);
    const prototype = (custom?.class ?? (type as Class<object>))?.prototype;
    const isComplete =
      custom === undefined || (typeof custom.encode === "function" && typeof custom.decode === "function");
    if (typeof prototype !== "object" || prototype === null || !isComplete) {
      throw new TypeError(`type "${name}" must be a class, or an object with class, encode and decode`);
    }
    const earlier = this.#byPrototype.get(prototype);
    if (earlier !== undefined) throw new TypeError(`types "${earlier.name}" and "${name}" are the same class`);
    if (prototype === Object.prototype) throw new TypeError(`type "${name}" must not be Object`);
    const registered = { name, class: custom?.class ?? (type as Class<object>), prototype, custom };
    this.#byName.set(name, registered);
    this.#byPrototype.set(prototype, registered);
    return registered;
  }

  /** The nearest registered class that `value` is an instance of. */
  of(value: object): Registered | undefined {
    if (this.isEmpty) return undefined;
    for (let link = Object.getPrototypeOf(value); link !== null; link = Object.getPrototypeOf(link)) {
      const registered = this.#byPrototype.get(link);
      if (registered !== undefined) return registered;
    }
    return undefined;
  }

  get isEmpty(): boolean {
    return this.#byName.size === 0;
  }

  named(name: string): Registered | undefined {
    return this.#byName.get(name);
  }
}

/** Finds the class that a fact about `target` names. */
export type Resolver = (name: string, fact: Fact, target: object) => Registered | undefined;
