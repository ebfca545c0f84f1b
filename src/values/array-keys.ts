import { Refusal } from "../core/errors.ts";
import { builtin } from "../core/platform.ts";

/** From this length, asking `util.inspect` costs less than `Object.keys` (`npm run bench`: numbers). */
export const INSPECTED_MIN_LENGTH = 192;

/** Each option that matters is given, since a program may have changed the defaults. */
const ONE_KEY_A_LINE = {
  maxArrayLength: 0,
  maxStringLength: 0,
  depth: 0,
  compact: false,
  showProxy: true,
  customInspect: false,
  getters: false,
  showHidden: false,
  sorted: false,
  colors: false,
};

export const NO_KEYS: readonly string[] = [];

/** Whether `key` names an array element. */
export function isIndex(key: string): boolean {
  const first = String.prototype.charCodeAt.call(key, 0);
  return first >= 0x30 && first <= 0x39 && `${+key >>> 0}` === key && key !== "4294967295";
}

/**
 * The language can list an array's named keys only by also making a string of every index. Node's `util.inspect`
 * can skip the indices, and runs no getter. Any output but the expected one gives `undefined`.
 */
function inspectedKeys(list: object, length: number): readonly string[] | undefined {
  try {
    const [first, ...lines] =
      builtin("node:util")
        ?.inspect(list, ONE_KEY_A_LINE)
        .match(/^ {2}\S.*/gm) ?? [];
    const keys = lines
      .filter((line) => !/^ {2}\[?Symbol\(/.test(line))
      .map(
        (line) =>
          line
            .match(/^ {2}(?:(\w+)|'([^'\\]*)'): /)
            ?.slice(1)
            .join("") as string,
      );
    const areReal = keys.every((key) => key !== undefined && Object.hasOwn(list, key));
    return first?.startsWith(`  ... ${length} more items`) && areReal ? keys : undefined;
  } catch {
    return undefined;
  }
}

/** The enumerable own keys of an array or typed array that are not indices. */
export function namedKeysOf(list: object, length: number): readonly string[] {
  const inspected = length >= INSPECTED_MIN_LENGTH && inspectedKeys(list, length);
  if (inspected) return inspected;
  const keys = length < 1e6 ? Object.keys(list) : allKeys(list);
  // Indices come first.
  let first = keys.length;
  if (first === length && (first === 0 || keys[first - 1] === `${first - 1}`)) return NO_KEYS;
  while (first > 0 && !isIndex(keys[first - 1])) first--;
  return keys.slice(first);
}

function allKeys(list: object): string[] {
  try {
    return Object.keys(list);
  } catch (error) {
    throw error instanceof RangeError ? new Refusal("LIMIT", "this runtime cannot list so many keys") : error;
  }
}

/** What an array gives for an element that it does not own. That is nothing, unless it is a Proxy that makes one up. */
export function unownedElement(array: unknown[], index: number): unknown {
  return index in (Object.getPrototypeOf(array) ?? NO_KEYS) ? undefined : array[index];
}

/** How many places are tried to tell whether an array has elements all along. */
const PROBES = 16;

/** Random, so that no array can be built to look fuller than it is. No result depends on it, only the time. */
function looksPopulated(array: object, from: number, length: number): boolean {
  for (let i = 0; i < PROBES; i++) {
    if (Object.hasOwn(array, from + Math.floor(Math.random() * (length - from)))) return true;
  }
  return false;
}

/**
 * The indices of an array's own elements, from `from` on, each looked up as it is reached. It counts while that pays,
 * and lists the keys of an array that is mostly holes, whose length may be billions.
 */
export function* elementIndices(array: object, from: number, length: number): Generator<number, void> {
  let index = from;
  for (let holes = 0, nextProbe = PROBES; index < length; index++) {
    if (Object.hasOwn(array, index)) yield index;
    else if (++holes === nextProbe) {
      if (!looksPopulated(array, index, length)) break;
      nextProbe *= 2;
    }
  }
  for (const key of index < length ? Object.getOwnPropertyNames(array) : NO_KEYS) {
    if (isIndex(key) && +key > index && +key < length && Object.hasOwn(array, key)) yield +key;
  }
}
