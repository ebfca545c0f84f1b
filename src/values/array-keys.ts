import { isIndex } from "../bun/layout.ts";
import { builtin } from "../core/platform.ts";

/** From this length, asking `util.inspect` costs less than `Object.keys` (`npm run bench`: numbers). */
export const INSPECTED_MIN_LENGTH = 192;

const KEYS_ONLY = { maxArrayLength: 0, maxStringLength: 0, depth: 0, customInspect: false, showProxy: true };
const NONE: readonly string[] = [];

/**
 * The language can list an array's named keys only by also making a string of every index. Node's `util.inspect`
 * can skip the indices, and runs no getter. Any output but the expected one sends the caller the slow way.
 */
function surelyHasNoExtraKeys(array: unknown[]): boolean {
  return builtin("node:util")?.inspect(array, KEYS_ONLY) === `[ ... ${array.length} more items ]`;
}

/** An array's enumerable own keys that are not indices. */
export function extraKeysOf(array: unknown[]): readonly string[] {
  if (array.length >= INSPECTED_MIN_LENGTH && surelyHasNoExtraKeys(array)) return NONE;
  const keys = Object.keys(array);
  // Indices come first.
  let first = keys.length;
  while (first > 0 && !isIndex(keys[first - 1])) first--;
  return first === keys.length ? NONE : keys.slice(first);
}
