import { Refusal } from "../core/errors.ts";
import { builtin } from "../core/platform.ts";
import { INSPECTED_MIN_LENGTH, namedKeysOf, WITHOUT_ELEMENTS } from "../values/array-keys.ts";
import { ELEMENT_BYTES, factsOf, ViewType } from "../values/views.ts";

/** Reads the names from what `util.inspect` prints without the elements. Any unexpected output gives `undefined`. */
function inspectedKeys(view: object): string[] | undefined {
  try {
    const text = builtin("node:util")?.inspect(view, { ...WITHOUT_ELEMENTS, compact: false, sorted: false });
    const [first, ...lines] = text?.match(/^ {2}(?!\[?Symbol\()\S.*/gm) ?? [];
    const keys = lines.map(
      (line) =>
        line
          .match(/^ {2}(?:(\w+)|'([^'\\]*)'): /)
          ?.slice(1)
          .join("") as string,
    );
    const areReal = keys.every((key) => key !== undefined && Object.hasOwn(view, key));
    return first?.startsWith("  ... ") && areReal ? keys : undefined;
  } catch {
    return undefined;
  }
}

/** The enumerable own keys, other than indices, of an object whose record has no properties. */
export function namedKeysOfLeaf(leaf: object): readonly string[] {
  const facts = ArrayBuffer.isView(leaf) ? factsOf(leaf) : undefined;
  const length =
    facts === undefined || facts.type === ViewType.DataView ? 0 : facts.byteLength / ELEMENT_BYTES[facts.type];
  try {
    return (length >= INSPECTED_MIN_LENGTH && inspectedKeys(leaf)) || namedKeysOf(leaf, Number.NaN);
  } catch (error) {
    throw error instanceof RangeError
      ? new Refusal("LIMIT", "this runtime cannot list the keys of so long a view")
      : error;
  }
}
