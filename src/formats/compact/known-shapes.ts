// The lists of keys that both ends know ahead, from the option `shapes`. A payload names one by a hash of its keys rather
// than by its position, so lists can be added, reordered and merged.

import type { KnownShapes } from "../../core/format.ts";
import { internedKey } from "../../core/intrinsics.ts";
import { KEY_MAX_CHARS, SHAPE_MAX_KEYS } from "./layout.ts";

/** Lists of keys, such as `[["id", "name"]]`. */
export type Shapes = readonly (readonly string[])[];

const FNV_OFFSET = 0x811c_9dc5 | 0;
const FNV_PRIME = 0x0100_0193;

/** FNV-1a, over each key's length and then its characters. It is stored, and must never change. */
export function shapeHashOf(keys: readonly string[]): number {
  let hash = FNV_OFFSET;
  for (const key of keys) {
    hash = Math.imul(hash ^ key.length, FNV_PRIME);
    for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key.charCodeAt(i), FNV_PRIME);
  }
  return hash;
}

/** Whether an object with these keys has a shape, rather than being a dictionary. */
export function isShape(keys: unknown): keys is readonly string[] {
  const isKey = (key: unknown): boolean => typeof key === "string" && key.length <= KEY_MAX_CHARS;
  return Array.isArray(keys) && keys.length <= SHAPE_MAX_KEYS && [...keys].every(isKey);
}

class ShapeTable implements KnownShapes {
  readonly #byHash = new Map<number, readonly string[]>();

  constructor(shapes: Shapes) {
    for (const [index, keys] of shapes.entries()) {
      if (!isShape(keys) || new Set(keys).size < keys.length)
        throw new TypeError(
          `shapes[${index}] must be an array of up to ${SHAPE_MAX_KEYS} different keys, each a string of up to ${KEY_MAX_CHARS} characters`,
        );
      const hash = shapeHashOf(keys);
      const [text, other] = [keys, this.#byHash.get(hash) ?? keys].map((list) => JSON.stringify(list));
      if (text !== other)
        throw new TypeError(`the shapes ${other} and ${text} have the same hash: leave out the newer of the two`);
      // An object without keys has nothing to name.
      if (keys.length > 0) this.#byHash.set(hash, keys.map(internedKey));
    }
  }

  find(hash: number, length: number): readonly string[] | undefined {
    const keys = this.#byHash.get(hash);
    return keys?.length === length ? keys : undefined;
  }
}

/** Checks and copies the option, unless a codec has done that already. */
export function knownShapesOf(shapes: Shapes | KnownShapes | undefined): KnownShapes | undefined {
  return Array.isArray(shapes) ? new ShapeTable(shapes) : (shapes as KnownShapes | undefined);
}
