import { BUN_VERSION, builtin } from "../core/platform.ts";

/** From this length, asking `util.inspect` costs less than `Object.keys` (`npm run bench`: numbers). */
export const INSPECTED_MIN_LENGTH = 192;

/** Each option that could run a getter or hide a key is given, since a program may have changed the defaults. */
const WITHOUT_ELEMENTS = {
  compact: 3,
  breakLength: Infinity,
  maxArrayLength: 0,
  maxStringLength: 0,
  depth: 0,
  showProxy: true,
  customInspect: false,
  getters: false,
  showHidden: false,
  colors: false,
};
/** All that `util.inspect` then prints for a list without named keys, such as `Uint8Array(200) [ ... 200 more items ]`. */
const ONLY_ELEMENTS = /^(\w+\(\d+\) (\[\w+\] )?)?\[ \.\.\. \d+ more items \]$/;

/** After this many holes in a row, an array's keys are listed instead of its indices being counted. */
const COUNTED_MAX_HOLES = 64;

export const NO_KEYS: readonly string[] = [];

/** Whether `key` names an array element. */
export function isIndex(key: string): boolean {
  return indexIn(key) >= 0;
}

/** The element that `key` names, or -1. Reading the digits is several times as fast as converting the key and back. */
export function indexIn(key: string): number {
  let index = String.prototype.charCodeAt.call(key, 0) - 0x30;
  if (!(index >= 0 && index <= 9) || (index === 0 && key.length > 1)) return -1;
  for (let i = 1, { length } = key; i < length; i++) {
    const digit = String.prototype.charCodeAt.call(key, i) - 0x30;
    if (digit < 0 || digit > 9) return -1;
    index = index * 10 + digit;
  }
  return index < 0xffff_ffff ? index : -1;
}

/** The `util.inspect` of Bun 1.3 lists every index after all. */
const INSPECT_LISTS_ALL: boolean = /* @__PURE__ */ /^1\.[0-3]\./.test(BUN_VERSION ?? "");

/** Whether a long list's named keys can be found without making a string of each index. */
export function canSkipIndices(): boolean {
  return !INSPECT_LISTS_ALL && builtin("node:util") !== undefined;
}

/**
 * The language can list an array's named keys only by also making a string of every index. Node's `util.inspect`
 * can skip the indices, and runs no getter. It is trusted only to say that there are certainly no named keys.
 */
function hasOnlyElements(list: object): boolean {
  // `inspect` fills arrays of its own, which a setter that arrays inherit would notice.
  if (0 in Array.prototype || INSPECT_LISTS_ALL) return false;
  try {
    const text = builtin("node:util")?.inspect(list, WITHOUT_ELEMENTS);
    return text !== undefined && ONLY_ELEMENTS.test(text);
  } catch {
    return false;
  }
}

/** The enumerable own keys of an array or typed array that are not indices. */
export function namedKeysOf(array: object, length: number): readonly string[] {
  if (length >= INSPECTED_MIN_LENGTH && hasOnlyElements(array)) return NO_KEYS;
  const keys = Object.keys(array);
  // Indices come first.
  let first = keys.length;
  if (first === 0 || isIndex(keys[first - 1])) return NO_KEYS;
  while (first > 0 && !isIndex(keys[first - 1])) first--;
  return keys.slice(first);
}

/**
 * Yields the indices of an array's own elements from `from` on, checking each only when it is reached. It tries one
 * index after another, but lists the keys instead after a long run of holes, since the length may be billions.
 */
export function* elementIndices(array: object, from: number, length: number): Generator<number, void> {
  let index = from;
  for (let holes = 0; index < length && holes < COUNTED_MAX_HOLES; index++) {
    const isElement = Object.hasOwn(array, index);
    holes = isElement ? 0 : holes + 1;
    if (isElement) yield index;
  }
  for (const key of index < length ? Object.getOwnPropertyNames(array) : NO_KEYS) {
    if (isIndex(key) && +key >= index && +key < length && Object.hasOwn(array, key)) yield +key;
  }
}

/** Whether an array has an element that is not enumerable. */
export function hasHiddenElement(array: object): boolean {
  for (const index of elementIndices(array, 0, (array as unknown[]).length))
    if (!Object.prototype.propertyIsEnumerable.call(array, index)) return true;
  return false;
}
