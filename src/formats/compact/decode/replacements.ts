// A few objects are given to their containers before they are final: a view whose store a later one makes grow, and an
// unfinished value that an Error refers to. The final ones are put in their places at the end of the payload.

import type { Pool } from "../../../core/intrinsics.ts";
import { namedKeysOf } from "../../../values/array-keys.ts";
import { kindOfCopy, replaceChildren, replaceProperty } from "../../../values/children.ts";
import { attempt, enumerableSymbolsOf, isObject } from "../../../values/properties.ts";

type Key = string | symbol;

const isBinaryOrText = (object: object): boolean =>
  ArrayBuffer.isView(object) || object instanceof ArrayBuffer || object instanceof String;

export class Replacements {
  #finalObjects: Map<unknown, unknown> | undefined;
  /** The named keys of binary objects and boxed strings, since listing those may take a string for each element. */
  #keys: Map<object, Set<Key>> | undefined;

  reset(): void {
    this.#finalObjects = this.#keys = undefined;
  }

  /** Call it for each property that follows the contents of `object`. */
  noteKey(object: object, key: Key): void {
    if (!isBinaryOrText(object)) return;
    this.#keys ??= new Map();
    this.#keys.set(object, (this.#keys.get(object) ?? new Set<Key>()).add(key));
  }

  /** Notes the named keys of a value that a restorer has made, which did not pass through `noteKey`. */
  noteKeysOf(object: object): void {
    if (!isBinaryOrText(object)) return;
    const keys = "length" in object ? namedKeysOf(object, object.length as number) : Object.keys(object);
    for (const key of [...keys, ...enumerableSymbolsOf(object)]) this.noteKey(object, key);
  }

  add(old: object, final: unknown): void {
    this.#finalObjects ??= new Map();
    this.#finalObjects.set(old, final);
  }

  /** Like `add` for two binary objects, of which the final one also gets the class and properties of the old. */
  addLike(old: object, final: object): void {
    Object.setPrototypeOf(final, Object.getPrototypeOf(old));
    for (const key of this.#keys?.get(old) ?? []) {
      const descriptor = Object.getOwnPropertyDescriptor(old, key);
      if (descriptor !== undefined) Object.defineProperty(final, key, Object.setPrototypeOf(descriptor, null));
      this.noteKey(final, key);
    }
    this.add(old, final);
  }

  /** Makes the replacements in all `objects`, and returns the final root. */
  apply(root: unknown, { items, size }: Pool<unknown>): unknown {
    const finalObjects = this.#finalObjects;
    if (finalObjects === undefined) return root;
    const finalOf = (child: unknown): unknown => finalObjects.get(child) ?? child;
    // A `decode` may have made objects of its own inside its instance, such as a list of views.
    const inner = new Set<object>();
    function replaceIn(object: object, isInner: boolean): void {
      const prototype = Object.getPrototypeOf(object);
      const looksInside = isInner || (prototype !== Object.prototype && prototype !== Array.prototype);
      replaceChildren(object, kindOfCopy(object), (child) => {
        if (looksInside && isObject(child)) inner.add(child);
        return finalOf(child);
      });
    }
    // What a `decode` has made may refuse to be looked at or changed.
    for (let i = 0; i < size; i++) if (isObject(items[i])) attempt(() => replaceIn(items[i] as object, false));
    // A Set's iterator also reaches what is added on the way.
    for (const object of inner) attempt(() => replaceIn(object, true));
    for (const [object, keys] of this.#keys ?? []) for (const key of keys) replaceProperty(object, key, finalOf);
    return finalOf(root);
  }
}
