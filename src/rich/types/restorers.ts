// How a stored object becomes a value of today's class, whichever form and version it was stored in.

import { DecodeError } from "../../core/errors.ts";
import { define } from "../../core/intrinsics.ts";
import { namedKeysOf } from "../../values/array-keys.ts";
import { createError } from "../../values/errors.ts";
import { enumerableSymbolsOf, isObject } from "../../values/properties.ts";
import type { Box, Budget, Restorer, Stored } from "../../walk/policy.ts";
import type { CustomType, Registered } from "./registry.ts";

/** The Error that `finish` throws if `migrate` does, so that the reader can name both versions. */
class MigrationFailure extends Error {}

const CONTAINER_CLASSES = [Error, Map, Set, Array];
/** These get their content when they are constructed, so an instance cannot be made empty and filled in later. */
const LEAF_CLASSES = [Date, RegExp, ArrayBuffer, DataView, Object.getPrototypeOf(Uint8Array), Boolean, Number, String];
/** The properties that an Error has without their being enumerable. */
const HIDDEN_ERROR_KEYS: readonly unknown[] = ["message", "stack", "cause"];

const baseOf = (object: object): unknown =>
  [...CONTAINER_CLASSES, ...LEAF_CLASSES].find((Type) => object instanceof Type);

function copyOfFields(source: object): object {
  return Object.create(Object.prototype, Object.getOwnPropertyDescriptors(source));
}

/** Gives `instance` the fields of `data` in place of its own, and the contents too if `data` is a Map, Set or array. */
function fill(instance: object, data: object): void {
  if (data === instance) return;
  const keepsElements = Array.isArray(instance) && !Array.isArray(data);
  const keys = keepsElements ? namedKeysOf(instance, instance.length) : Object.keys(instance);
  for (const key of [...keys, ...enumerableSymbolsOf(instance)]) Reflect.deleteProperty(instance, key);
  if (Array.isArray(data)) (instance as unknown[]).length = data.length;
  else if (data instanceof Map) {
    Map.prototype.clear.call(instance);
    for (const [key, value] of data) Map.prototype.set.call(instance, key, value);
  } else if (data instanceof Set) {
    Set.prototype.clear.call(instance);
    for (const member of data) Set.prototype.add.call(instance, member);
  }
  for (const key of Reflect.ownKeys(data)) {
    const isEnumerable = Object.prototype.propertyIsEnumerable.call(data, key);
    const isHidden = instance instanceof Error && (!isEnumerable || HIDDEN_ERROR_KEYS.includes(key));
    if (isEnumerable || isHidden) define(instance, key, Reflect.get(data, key), !isHidden);
  }
}

/** Restores the objects of one stored type that need `decode` or `migrate`. An encoded object arrives as a Box. */
export class TypeRestorer implements Restorer {
  readonly #type: Stored;
  readonly #registered: Registered;
  /** The built-in class that today's class extends. */
  readonly #base: (new () => object) | undefined;

  constructor(type: Stored, registered: Registered) {
    this.#type = type;
    this.#registered = registered;
    this.#base = registered.custom === undefined ? (baseOf(registered.prototype) as never) : undefined;
  }

  create(stored: object, offset: number): object | undefined {
    const { custom } = this.#registered;
    try {
      if (custom !== undefined) return custom.create && checked(custom.create());
      return LEAF_CLASSES.includes(this.#base) ? undefined : this.#isReusable(stored) ? stored : this.#blank();
    } catch (error) {
      throw this.#failure(error, offset);
    }
  }

  finish(stored: object, created: object | undefined, offset: number, budget: Budget): unknown {
    const { custom, costOf } = this.#registered;
    if (costOf !== undefined) budget.spend(costOf((stored as Box).value));
    try {
      return checked(
        custom === undefined ? this.#refill(stored, created) : this.#decode(custom, stored as Box, created),
      );
    } catch (error) {
      throw this.#failure(error, offset);
    }
  }

  /** Whether the stored object can become the instance itself. */
  #isReusable(stored: object): boolean {
    return !this.#type.isEncoded && baseOf(stored) === this.#base;
  }

  #blank(): object {
    const base = this.#base;
    const blank = base === Error ? createError(Error, undefined) : new (base ?? Object)();
    return Object.setPrototypeOf(blank, this.#registered.prototype);
  }

  /** Today's data, from what was stored. */
  #migrated(stored: object): unknown {
    const { isEncoded, version } = this.#type;
    // A plain object may become the instance itself. `migrate` gets a copy, which it is then free to wrap or to keep.
    const data = isEncoded ? (stored as Box).value : baseOf(stored) === undefined ? copyOfFields(stored) : stored;
    try {
      const result = this.#registered.migrate?.(data, version);
      if (result instanceof Promise) throw new TypeError("migrate must not be async");
      return result;
    } catch (cause) {
      throw new MigrationFailure("", { cause });
    }
  }

  /** Restores a class that has no `decode` from an earlier version. */
  #refill(stored: object, created: object | undefined): object {
    const { prototype } = this.#registered;
    const base = this.#base;
    const instance = created ?? (this.#isReusable(stored) ? stored : undefined);
    const data = this.#migrated(stored);
    const dataBase = isObject(data) ? baseOf(data) : null;
    if (LEAF_CLASSES.includes(base) && dataBase === base) return Object.setPrototypeOf(data, prototype);
    if (instance === undefined || (dataBase !== undefined && dataBase !== base))
      throw new MigrationFailure("", {
        cause: new TypeError(`migrate must return ${base?.name ? `a ${base.name}` : "an object of fields"}`),
      });
    fill(instance, data as object);
    return Object.setPrototypeOf(instance, prototype);
  }

  #decode(custom: CustomType<object>, box: Box, created: object | undefined): unknown {
    const data = this.#type.version === this.#registered.version ? box.value : this.#migrated(box);
    let value: object;
    try {
      value = custom.decode(data, created as object);
    } catch (error) {
      if (box.partial === true) return created ?? box;
      throw error;
    }
    if (created !== undefined && value !== created) throw new TypeError("decode must return the value from create");
    return value;
  }

  #failure(error: unknown, offset: number): DecodeError {
    const { name, version: from } = this.#type;
    const cause = error instanceof MigrationFailure ? error.cause : error;
    const step =
      error instanceof MigrationFailure
        ? `migrated from version ${from} to version ${this.#registered.version}`
        : "decoded";
    const reason = cause instanceof Error ? `: ${cause.message}` : "";
    return new DecodeError("MALFORMED", `type ${JSON.stringify(name)} could not be ${step}${reason}`, offset, {
      cause,
    });
  }
}

/** Returns what the user's code has returned, or throws if that is nothing or a promise. */
function checked<T>(value: T): T {
  if (value === undefined || value === null) throw new TypeError("nothing was returned");
  if (value instanceof Promise) throw new TypeError("decode must not be async");
  return value;
}
