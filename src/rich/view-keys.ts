import { Refusal } from "../core/errors.ts";
import { namedKeysOf } from "../values/array-keys.ts";
import { ELEMENT_BYTES, factsOf, ViewType } from "../values/views.ts";

/** The enumerable own keys, other than indices, of an object whose record has no properties. */
export function namedKeysOfLeaf(leaf: object): readonly string[] {
  const facts = ArrayBuffer.isView(leaf) ? factsOf(leaf) : undefined;
  const length =
    facts === undefined || facts.type === ViewType.DataView ? 0 : facts.byteLength / ELEMENT_BYTES[facts.type];
  try {
    return namedKeysOf(leaf, length);
  } catch (error) {
    throw error instanceof RangeError
      ? new Refusal("LIMIT", "this runtime cannot list the keys of so long a view")
      : error;
  }
}
