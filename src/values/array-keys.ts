import { Build } from "../core/build.ts";
import { builtin } from "../core/platform.ts";

/** From this length, asking `util.inspect` costs less than `Object.keys` (`npm run bench`: numbers). */
export const INSPECTED_MIN_LENGTH = 192;

/** Each option that could run a getter or hide a key is given, since a program may have changed the defaults. */
export const WITHOUT_ELEMENTS = {
  maxArrayLength: 0,
  maxStringLength: 0,
  depth: 0,
  showProxy: true,
  customInspect: false,
  getters: false,
  showHidden: false,
  colors: false,
};

export const NO_KEYS: readonly string[] = [];

/** Whether `key` names an array element. */
export function isIndex(key: string): boolean {
  return String.prototype.charCodeAt.call(key, 0) <= 0x39 && `${+key >>> 0}` === key && key !== "4294967295";
}

/**
 * The language can list an array's named keys only by also making a string of every index. Node's `util.inspect`
 * can skip the indices, and runs no getter. Any output but the expected one sends the caller the slow way.
 */
function surelyHasNoNamedKeys(array: object): boolean {
  try {
    return /^[^[]*\[\s+\.{3} \d+ more items\s+]$/.test(
      builtin("node:util")?.inspect(array, WITHOUT_ELEMENTS) as string,
    );
  } catch {
    return false;
  }
}

/** The enumerable own keys of an array that are not indices. */
export function namedKeysOf(array: object, length: number): readonly string[] {
  if (Build.NodeCode > 0 && length >= INSPECTED_MIN_LENGTH && surelyHasNoNamedKeys(array)) return NO_KEYS;
  const keys = Object.keys(array);
  // Indices come first.
  let first = keys.length;
  if (first === 0 || keys[first - 1] === `${length - 1}`) return NO_KEYS;
  while (first > 0 && !isIndex(keys[first - 1])) first--;
  return keys.slice(first);
}

/**
 * The indices of an array's own elements, from `from` on, each looked up as it is reached. It counts while that pays,
 * and lists the keys of an array that is mostly holes, whose length may be billions.
 */
export function* elementIndices(array: object, from: number, length: number): Generator<number, void> {
  let index = from;
  // A hole costs one credit. Each also tries a random place, where an element shows that counting on is worthwhile.
  for (let credit = 64; index < length && credit > 0; index++) {
    if (Object.hasOwn(array, index)) yield index;
    else credit += Object.hasOwn(array, Math.floor(Math.random() * length)) ? 32 : -1;
  }
  for (const key of index < length ? Object.getOwnPropertyNames(array) : NO_KEYS) {
    if (isIndex(key) && +key >= index && +key < length && Object.hasOwn(array, key)) yield +key;
  }
}
