import { ownData } from "../values/errors.ts";
import { Kind } from "../values/kinds.ts";

/**
 * What an object of `kind` holds: its enumerable properties, an Error's hidden ones too, and a collection's keys and
 * values. No getter is run; `OMIT` takes the place of its result.
 */
export function childrenOf(value: object, kind: Kind): unknown[] {
  // Their keys are an index for each element.
  if (kind === Kind.View || kind === Kind.String) return [];
  const keys = kind === Kind.Error ? Object.getOwnPropertyNames(value) : Object.keys(value);
  const properties = keys.map((key) => ownData(value, key));
  if (kind !== Kind.Map && kind !== Kind.Set) return properties;
  // Not by its `keys` and `values` methods, which properties of those names would hide.
  const members = [...(value as Iterable<unknown>)];
  return [...properties, ...(kind === Kind.Map ? members.flat() : members)];
}
