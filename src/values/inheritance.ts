import { isIndex } from "./array-keys.ts";

/** Up to this length, asking about each index costs less than listing the names of `Object.prototype`. */
const ASKED_MAX_LENGTH = 48;
/** The same for asking about keys. */
const ASKED_MAX_KEYS = 20;

/** What every plain object inherited when this module was loaded. */
export const INHERITED_NAMES: readonly string[] = /* @__PURE__ */ Object.getOwnPropertyNames(Object.prototype);

/** A bit for the length of each, which rules out most other names at a glance. */
const INHERITED_LENGTHS = /* @__PURE__ */ INHERITED_NAMES.reduce((bits, { length }) => bits | (1 << length), 0);

/** `false` for a name that is surely not in `INHERITED_NAMES`. */
export function mayBeInherited(length: number): boolean {
  return ((INHERITED_LENGTHS >> length) & 1) === 1;
}

/** Knows, for one payload, what plain arrays and objects do not inherit, so that reading or assigning touches only them. */
export class Inheritance {
  #emptyBelow = 0;
  #askedKeys = 0;
  #isUsual = false;

  /** Whether arrays inherit no element below `length`. */
  isEmptyBelow(length: number): boolean {
    return length <= this.#emptyBelow || this.#extend(length);
  }

  #extend(length: number): boolean {
    const { prototype } = Array;
    if (length <= ASKED_MAX_LENGTH)
      while (this.#emptyBelow < length && !(this.#emptyBelow in prototype)) this.#emptyBelow++;
    // Integer keys are listed first.
    else if (prototype.length === 0 && !isIndex(Object.getOwnPropertyNames(Object.prototype)[0]))
      this.#emptyBelow = 0x3fff_ffff;
    return length <= this.#emptyBelow;
  }

  /** Whether objects are known to inherit only `INHERITED_NAMES`. If not, the caller is to ask about its `keyCount` keys. */
  isUsual(keyCount: number): boolean {
    if (this.#askedKeys <= ASKED_MAX_KEYS) {
      this.#askedKeys += keyCount;
      this.#isUsual =
        this.#askedKeys > ASKED_MAX_KEYS &&
        Object.getOwnPropertyNames(Object.prototype).every((name, i) => name === INHERITED_NAMES[i]);
    }
    return this.#isUsual;
  }

  reset(): void {
    this.#emptyBelow = this.#askedKeys = 0;
  }
}
