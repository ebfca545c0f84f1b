import { Build } from "../core/build.ts";
import { builtin } from "../core/platform.ts";

/** From this length, asking `util.inspect` costs less than `Object.keys` (`npm run bench`: numbers). */
export const INSPECTED_MIN_LENGTH = 192;

/** Each option that could run a getter or hide a key is given, since a program may have changed the defaults. */
const ONE_KEY_A_LINE = {
  compact: false,
  sorted: false,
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
function inspectedKeys(list: object): string[] | undefined {
  try {
    const [first, ...lines] =
      builtin("node:util")
        ?.inspect(list, ONE_KEY_A_LINE)
        .match(/^ {2}(?!\[?Symbol\()\S.*/gm) ?? [];
    const keys = lines.map(
      (line) =>
        line
          .match(/^ {2}(?:(\w+)|'([^'\\]*)'): /)
          ?.slice(1)
          .join("") as string,
    );
    const areReal =
      new Set(keys).size === keys.length && keys.every((key) => key !== undefined && Object.hasOwn(list, key));
    return first?.startsWith("  ... ") && areReal ? keys : undefined;
  } catch {
    return undefined;
  }
}

/** The enumerable own keys of an array or typed array that are not indices. */
export function namedKeysOf(array: object, length: number): readonly string[] {
  const inspected = Build.NodeCode > 0 && length >= INSPECTED_MIN_LENGTH && inspectedKeys(array);
  if (inspected) return inspected;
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
