import { isShape } from "../formats/compact.ts";
import { objectsIn } from "../values/children.ts";
import { Kind, kindOfAny } from "../values/kinds.ts";
import { ownData } from "../values/properties.ts";

/** The keys that are written for an object. An own `constructor` that holds its class is not among them. */
function fieldsOf(object: object): string[] {
  const isClass = (key: string): boolean => key === "constructor" && typeof ownData(object, key) === "function";
  return Object.keys(object).filter((key) => !isClass(key));
}

/**
 * The different lists of keys that the objects in `samples` have, at any depth, for the option `shapes`. The result is plain
 * JSON. It runs no getter, and no `encode` of a type.
 */
export function shapesOf(...samples: unknown[]): string[][] {
  const lists = new Map<string, string[]>();
  for (const [object] of objectsIn(samples)) {
    const keys = kindOfAny(object) === Kind.Object && !Array.isArray(object) ? fieldsOf(object) : [];
    if (keys.length > 0 && isShape(keys)) lists.set(JSON.stringify(keys), keys);
  }
  return [...lists.values()];
}
