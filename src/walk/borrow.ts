// The output must hold binary data as it was when the walk met it, but a later getter could change it. So it is
// normally copied at once, and again into the output. If no user code can run any more, the writer borrows the bytes
// instead, which saves the first copy.

import { builtin } from "../core/platform.ts";
import { isIndex } from "../values/array-keys.ts";
import type { Level, Trail } from "../values/paths.ts";
import { ownData } from "../values/properties.ts";

/** Looking further ahead than this many levels, or entries in each, could cost more than the copy. */
export const LOOKAHEAD = 8;
const PRIMITIVE_TYPES: readonly string[] = ["string", "number", "boolean", "bigint", "undefined"];

function holdsOnlyPrimitives(source: object, keys: readonly string[] | undefined): boolean {
  if (keys === undefined) return false;
  return keys.every((key) => {
    const value = ownData(source, key);
    return value === null || PRIMITIVE_TYPES.includes(typeof value);
  });
}

/** The keys that are left of a short array, from its element at `index` on. */
export function keysLeftIn(array: object, index: number, length: number): readonly string[] | undefined {
  if (length > LOOKAHEAD) return undefined;
  return Object.getOwnPropertyNames(array).filter((key) => !(isIndex(key) && +key < index));
}

/** Whether only primitives in data properties are left to write. If `keysLeft` gives `undefined`, the answer is no. */
export function canRunNoMoreCode<L extends Level>(
  trail: Trail<L>,
  keysLeft: (level: L) => readonly string[] | undefined,
): boolean {
  if (trail.depth > LOOKAHEAD) return false;
  for (let depth = 0; depth < trail.depth; depth++) {
    const level = trail.levels[depth];
    if (builtin("node:util")?.types.isProxy(level.source) !== false) return false;
    if (!holdsOnlyPrimitives(level.source, keysLeft(level))) return false;
  }
  return true;
}
