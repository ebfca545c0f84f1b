// A `toJSON` method is how the authors of a class say what may be shown of it.

import type { Place } from "../../core/places.ts";
import { NodeBuffer } from "../../core/platform.ts";
import { Kind, kindOfAny } from "../../values/kinds.ts";
import { findInChain, isObject, OMIT, ownData } from "../../values/properties.ts";
import { nativeClassOf } from "./classes.ts";

export type ToJSON = (this: object, key: string) => unknown;

/** `shownAs` follows at most this many `toJSON` calls in a row, and then gives `OMIT`, since the chain may not end. */
const MAX_ROUNDS = 16;

/** The `toJSON` of `value`, unless it gets that from a built-in class or from `registered`, the prototype of a registered class. */
export function toJSONOf(value: object, registered: object | undefined): ToJSON | undefined {
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON !== "function") return undefined;
  if (Object.getPrototypeOf(value) === registered || kindOfAny(value) === Kind.X509Certificate) return undefined;
  const owner = findInChain(value, (link) => link === registered || Object.hasOwn(link, "toJSON"));
  // Only a Proxy has a method that no link of its chain holds.
  if (owner === undefined) return toJSON as ToJSON;
  const isExempt = owner === registered || owner === NodeBuffer?.prototype || nativeClassOf(owner) !== undefined;
  return isExempt ? undefined : (toJSON as ToJSON);
}

/** Whether `result` is a copy of `source` that got its `toJSON` along with the rest, as `{ ...this }` does. */
function isSpreadCopy(result: object, source: object, toJSON: ToJSON): boolean {
  return ownData(result, "toJSON") === toJSON && !Object.keys(source).some((key) => ownData(source, key) === result);
}

/** What `value` becomes by its `toJSON`, and by that of each result in turn, which `find` looks up. It may be `OMIT`. */
export function shownAs(value: object, key: string, find: (object: object) => ToJSON | undefined): unknown {
  let current = value;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const toJSON = find(current);
    if (toJSON === undefined) return current;
    const result = toJSON.call(current, key);
    if (!isObject(result) || result === current || isSpreadCopy(result, current, toJSON)) return result;
    current = result;
  }
  return OMIT;
}

/** The argument of a `toJSON` whose object is at `place`. */
export function jsonKeyOf({ steps }: Place): string {
  return String(steps.at(-1) ?? "");
}
