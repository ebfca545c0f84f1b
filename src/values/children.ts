// Lists and replaces an object's children, for code that inspects a value without writing it. It runs no getter.

import { hasOwn } from "../core/intrinsics.ts";
import type { Place, Step } from "../core/places.ts";
import { elementIndices, namedKeysOf } from "./array-keys.ts";
import { Kind, kindOfAny, realCollection, sizeOf } from "./kinds.ts";
import { placeBelow, ROOT, routeToValue } from "./paths.ts";
import { enumerableSymbolsOf, isObject, ownData } from "./properties.ts";

/** How a container holds a child. */
export enum Holding {
  /** A key or value of a Map, or a member of a Set. */
  Member,
  /** An enumerable property or element. */
  Property,
  /** A property under a symbol, or one that is not enumerable, such as the cause of an Error. */
  Hidden,
}

export type ChildVisitor = (child: object, step: Step, holding: Holding) => void;

function isObjectOrFunction(value: unknown): value is object {
  return typeof value === "object" ? value !== null : typeof value === "function";
}

function visitProperty(object: object, key: PropertyKey, visit: ChildVisitor): void {
  const descriptor = Object.getOwnPropertyDescriptor(object, key);
  if (descriptor !== undefined && hasOwn(descriptor, "value") && isObjectOrFunction(descriptor.value))
    visit(descriptor.value, key, descriptor.enumerable && typeof key !== "symbol" ? Holding.Property : Holding.Hidden);
}

function visitMembers(collection: object, kind: Kind, visit: ChildVisitor): void {
  let index = 0;
  const { forEach } = (kind === Kind.Map ? Map : Set).prototype as Map<unknown, unknown>;
  forEach.call(collection, (value, key) => {
    if (kind === Kind.Map && isObjectOrFunction(key)) visit(key, ["keys", index], Holding.Member);
    if (isObjectOrFunction(value))
      visit(value, kind === Kind.Map ? routeToValue(key, index) : ["values", index], Holding.Member);
    index++;
  });
}

/** Calls `visit` with each object and function that `object` holds directly, in the order in which they are written. */
export function forEachChild(object: object, kind: Kind, visit: ChildVisitor): void {
  const isCollection = kind === Kind.Map || kind === Kind.Set;
  visitChildren(isCollection ? realCollection(object, kind === Kind.Map ? Map : Set) : object, kind, visit);
}

/** Like `forEachChild`, but a Map or Set must be a real one, not a Proxy or another imitation. */
export function visitChildren(object: object, kind: Kind, visit: ChildVisitor): void {
  // A typed array or a boxed string has a key for each of its elements, and those are all primitives.
  if (kind === Kind.String || (kind === Kind.View && !(object instanceof DataView))) return;
  if (kind === Kind.Map || kind === Kind.Set) visitMembers(object, kind, visit);
  let keys: readonly string[];
  if (Array.isArray(object)) {
    for (const index of elementIndices(object, 0, object.length)) visitProperty(object, index, visit);
    keys = namedKeysOf(object, object.length);
  } else keys = kind === Kind.Error ? Object.getOwnPropertyNames(object) : Object.keys(object);
  for (const key of [...keys, ...enumerableSymbolsOf(object)]) visitProperty(object, key, visit);
}

/**
 * A simpler `kindOf` for objects that we or a `decode` have made, which tells only the kinds that `visitChildren` needs.
 * Such objects imitate nothing, so a bundle that only reads can leave `kindOf` out.
 */
export function kindOfCopy(object: object): Kind {
  const tag = Object.prototype.toString.call(object);
  if (object instanceof Error || tag === "[object Error]") return Kind.Error;
  if (object instanceof String) return Kind.String;
  const isMap = object instanceof Map || tag === "[object Map]";
  const kind = isMap ? Kind.Map : object instanceof Set || tag === "[object Set]" ? Kind.Set : undefined;
  if (kind !== undefined && sizeOf(object, kind) !== undefined) return kind;
  return ArrayBuffer.isView(object) ? Kind.View : Kind.Object;
}

/** Puts what `replacementOf` returns in place of the value of an own data property. */
export function replaceProperty(object: object, key: PropertyKey, replacementOf: (child: unknown) => unknown): void {
  const child = ownData(object, key);
  const value = replacementOf(child);
  if (!Object.is(value, child)) Reflect.defineProperty(object, key, { __proto__: null, value } as PropertyDescriptor);
}

/** Replaces each child of a copy with what `replacementOf` returns, without running a setter or an own method. */
export function replaceChildren(object: object, kind: Kind, replacementOf: (child: unknown) => unknown): void {
  let hasNewMember = false;
  visitChildren(object, kind, (child, step, holding) => {
    const value = replacementOf(child);
    if (value === child) return;
    if (holding === Holding.Member) hasNewMember = true;
    else Reflect.defineProperty(object, step as PropertyKey, { __proto__: null, value } as PropertyDescriptor);
  });
  if (!hasNewMember) return;
  const { entries, clear } = (kind === Kind.Map ? Map : Set).prototype as Map<unknown, unknown>;
  const members = [...entries.call(object)];
  clear.call(object);
  for (const [key, value] of members) {
    if (kind === Kind.Map) Map.prototype.set.call(object, replacementOf(key), replacementOf(value));
    else Set.prototype.add.call(object, replacementOf(value));
  }
}

/** Yields `root` and each object below it once, breadth first, with its place. It enters none that `isOpaque`. */
export function* objectsIn(
  root: unknown,
  maxDepth: number = Infinity,
  isOpaque?: (object: object) => boolean,
): Generator<[object, Place], void> {
  const places = new Map<object, Place>(isObject(root) ? [[root, ROOT]] : []);
  // A Map's iterator also reaches the entries that are added on the way.
  for (const [object, place] of places) {
    yield [object, place];
    if (place.depth >= maxDepth || isOpaque?.(object)) continue;
    forEachChild(object, kindOfAny(object), (child, step) => {
      if (typeof child === "object" && !places.has(child)) places.set(child, placeBelow(place, step));
    });
  }
}
