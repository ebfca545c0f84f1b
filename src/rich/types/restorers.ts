// How a stored object becomes a value of today's class, whichever form and version it was stored in.

import { DecodeError } from "../../core/errors.ts";
import { define } from "../../core/intrinsics.ts";
import { namedKeysOf } from "../../values/array-keys.ts";
import { createError } from "../../values/errors.ts";
import { attempt, enumerableSymbolsOf, isObject, OMIT } from "../../values/properties.ts";
import type { Box, Restorer, Stored } from "../../walk/policy.ts";
import type { Registered } from "./registry.ts";

/** A stored object, which is a Box if it is encoded. */
interface Found extends Stored {
  readonly target: object;
}

/** A Restorer before its mistakes are caught. */
interface Steps {
  create?(): object;
  finish(created: object | undefined): unknown;
}

/** The Error that `finish` throws if `migrate` does, so that the reader can name both versions. */
class MigrationFailure extends Error {}

const CONTAINER_CLASSES = [Error, Map, Set, Array];
/** An instance of a subclass of these has its content from birth, so it cannot be made empty and filled in. */
const LEAF_CLASSES = [Date, RegExp, ArrayBuffer, DataView, Object.getPrototypeOf(Uint8Array), Boolean, Number, String];
/** The properties that an Error has without their being enumerable. */
const HIDDEN_ERROR_KEYS: readonly unknown[] = ["message", "stack", "cause"];

const baseOf = (object: object): unknown =>
  [...CONTAINER_CLASSES, ...LEAF_CLASSES].find((Type) => object instanceof Type);

function copyOfFields(source: object): object {
  return Object.create(Object.prototype, Object.getOwnPropertyDescriptors(source));
}

/** Today's data, from what was stored. */
function migrated({ target, isEncoded, version }: Found, { migrate }: Registered): unknown {
  // A plain object may become the instance itself. `migrate` gets a copy, which it is then free to wrap or to keep.
  const data = isEncoded ? (target as Box).value : baseOf(target) === undefined ? copyOfFields(target) : target;
  try {
    const result = migrate?.(data, version);
    if (result instanceof Promise) throw new TypeError("migrate must not be async");
    return result;
  } catch (cause) {
    throw new MigrationFailure("", { cause });
  }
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

/** Restores a class that has no `decode` from an earlier version. */
function migratingInstance(stored: Found, registered: Registered): Steps {
  const { prototype } = registered;
  const base = baseOf(prototype) as (new () => object) | undefined;
  const isLeaf = LEAF_CLASSES.includes(base);
  const isReusable = !stored.isEncoded && baseOf(stored.target) === base;
  const blank = (): object =>
    Object.setPrototypeOf(base === Error ? createError(Error, undefined) : new (base ?? Object)(), prototype);
  return {
    create: isLeaf ? undefined : () => (isReusable ? stored.target : blank()),
    finish(created: object | undefined): object {
      const data = migrated(stored, registered);
      const dataBase = isObject(data) ? baseOf(data) : null;
      if (isLeaf && dataBase === base) return Object.setPrototypeOf(data, prototype);
      const instance = created ?? (isReusable ? stored.target : undefined);
      if (instance === undefined || (dataBase !== undefined && dataBase !== base))
        throw new MigrationFailure("", {
          cause: new TypeError(`migrate must return ${base?.name ? `a ${base.name}` : "an object of fields"}`),
        });
      fill(instance, data as object);
      return Object.setPrototypeOf(instance, prototype);
    },
  };
}

function stepsFor(stored: Found, registered: Registered): Steps {
  const { custom } = registered;
  if (custom === undefined) return migratingInstance(stored, registered);
  return {
    create: custom.create?.bind(custom),
    finish(created: object | undefined): unknown {
      const data = stored.version === registered.version ? (stored.target as Box).value : migrated(stored, registered);
      const decode = (): object => custom.decode(data, created as object);
      const value = (stored.target as Box).partial === true ? attempt(decode) : decode();
      if (value === OMIT) return created ?? stored.target;
      if (created !== undefined && value !== created) throw new TypeError("decode must return the value from create");
      return value;
    },
  };
}

function callUserCode({ name, offset, version: from }: Stored, version: number, action: () => unknown): unknown {
  try {
    const value = action();
    if (value === undefined || value === null) throw new TypeError("nothing was returned");
    if (value instanceof Promise) throw new TypeError("decode must not be async");
    return value;
  } catch (error) {
    const cause = error instanceof MigrationFailure ? error.cause : error;
    const step = error instanceof MigrationFailure ? `migrated from version ${from} to version ${version}` : "decoded";
    const reason = cause instanceof Error ? `: ${cause.message}` : "";
    throw new DecodeError("MALFORMED", `type ${JSON.stringify(name)} could not be ${step}${reason}`, offset, { cause });
  }
}

/** For any stored object that needs more than a new prototype. */
export function restorerOf(stored: Found, registered: Registered): Restorer {
  const { create, finish } = stepsFor(stored, registered);
  return {
    create: () => create && (callUserCode(stored, registered.version, create) as object),
    finish: (created) => callUserCode(stored, registered.version, () => finish(created)),
  };
}
