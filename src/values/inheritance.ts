import { hasOwn } from "../core/intrinsics.ts";
import { isIndex } from "./array-keys.ts";

/** Up to this length, asking about each index costs less than listing the names of `Object.prototype`. */
const ASKED_MAX_LENGTH = 48;
/** Up to this many keys in a payload, asking about each key costs less than listing those names. */
const ASKED_MAX_KEYS = 48;
/** Up to this many keys, asking an object about each costs less than asking for its prototype. */
const FEW_KEYS = 3;
/** Stands for "any length": the engine stores no longer array as a flat list. */
const ANY_LENGTH = 0x3fff_ffff;

/** What every plain object inherited when this module was loaded. */
export const INHERITED_NAMES: readonly string[] = /* @__PURE__ */ Object.getOwnPropertyNames(Object.prototype);

/** Bit n is set if one of `INHERITED_NAMES` has n characters. */
const INHERITED_LENGTHS: number = /* @__PURE__ */ INHERITED_NAMES.reduce((bits, { length }) => bits | (1 << length), 0);

/** Rules out, by its length alone, most keys that are not in `INHERITED_NAMES`. */
export function mayBeInherited(keyLength: number): boolean {
  return ((INHERITED_LENGTHS >> keyLength) & 1) === 1;
}

/**
 * A program may add properties or setters to `Object.prototype` and `Array.prototype`. This finds out, once for each
 * payload, that it has not, so that a plain read or assignment is known to touch only the object itself.
 */
export class Inheritance {
  #noElementsBelow = 0;
  #keysSoFar = 0;
  #hasOnlyUsualNames = false;

  /** Whether plain arrays inherit no element below `length`. */
  hasNoElementsBelow(length: number): boolean {
    if (length > this.#noElementsBelow) this.#lookUpTo(length);
    return length <= this.#noElementsBelow;
  }

  /**
   * Whether `index in array` is true only for own elements, because this array inherits none. That test is nearly free.
   * Every walk uses it up to an array's first hole, so that they all get the same answers, even from a Proxy.
   */
  showsHoles(prototype: unknown, length: number): boolean {
    return prototype === Array.prototype && this.hasNoElementsBelow(length);
  }

  #lookUpTo(length: number): void {
    const { prototype } = Array;
    if (length <= ASKED_MAX_LENGTH) {
      while (this.#noElementsBelow < length && !(this.#noElementsBelow in prototype)) this.#noElementsBelow++;
    } else {
      // An object's integer keys are listed first.
      const objectsHaveElements = isIndex(Object.getOwnPropertyNames(Object.prototype)[0]);
      if (prototype.length === 0 && !objectsHaveElements) this.#noElementsBelow = ANY_LENGTH;
    }
  }

  /**
   * Whether plain objects are known to inherit only `INHERITED_NAMES`. While the payload has had few keys, counting the
   * caller's `keyCount`, this does not look and says `false`. The caller then asks about each of its keys.
   */
  hasOnlyUsualNames(keyCount: number): boolean {
    if (this.#keysSoFar <= ASKED_MAX_KEYS) {
      this.#keysSoFar += keyCount;
      this.#hasOnlyUsualNames =
        this.#keysSoFar > ASKED_MAX_KEYS &&
        Object.getOwnPropertyNames(Object.prototype).every((name, i) => name === INHERITED_NAMES[i]);
    }
    return this.#hasOnlyUsualNames;
  }

  /** Whether `Object.prototype` has none of `keys`. The caller must have ruled out `INHERITED_NAMES` already. */
  addsNoneOf(keys: readonly string[]): boolean {
    if (this.hasOnlyUsualNames(keys.length)) return true;
    for (let i = 0; i < keys.length; i++) if (hasOwn(Object.prototype, keys[i])) return false;
    return true;
  }

  /** Whether `object`, which has `keyCount` keys, is known to inherit only `INHERITED_NAMES`. */
  inheritsUsualNames(object: object, keyCount: number): boolean {
    return (
      keyCount > FEW_KEYS &&
      this.hasOnlyUsualNames(keyCount) === true &&
      Object.getPrototypeOf(object) === Object.prototype
    );
  }

  reset(): void {
    this.#noElementsBelow = this.#keysSoFar = 0;
  }
}
