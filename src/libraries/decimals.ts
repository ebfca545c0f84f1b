// decimal.js, Prisma's copy of it, big.js and bignumber.js. All four take a number as text, and give it back so.
import type { CustomType } from "../rich/types/registry.ts";
import { entryFor, type Foreign, type LibraryTypes } from "./entries.ts";

/** Formats a decimal as JavaScript formats a number. Its own `toString` depends on the library's settings. */
function decimalText(value: Foreign): string {
  const scientific: string = value.toExponential();
  const exponent = Number(scientific.split("e")[1]);
  const text: string = exponent > -7 && exponent < 21 ? value.toFixed() : scientific;
  return text === "0" && value.s < 0 ? "-0" : text;
}

/** Tells the libraries apart: decimal.js has its digits in `d` and the others in `c`, and big.js lacks `isNaN`. */
const familyOf = (value: object): string =>
  ["s", "e", "d", "c", "toExponential", "isNaN"].filter((key) => key in value).join();

function entryOf(name: string, Decimal: Foreign): CustomType<object> {
  if (typeof Decimal?.prototype?.toExponential !== "function" || Decimal === Number)
    throw new TypeError(`decimalTypes takes classes by name, as in { Decimal }, and ${name} is not such a class`);
  const sample = new Decimal("1");
  return entryFor(sample, {
    is: (value) => familyOf(value) === familyOf(sample),
    encode: decimalText,
    decode(text: string): object {
      const value = new Decimal(text);
      // Past the range that its class is set to, a number silently becomes zero or infinite.
      if (text.includes("e") && decimalText(value) !== text)
        throw new RangeError(`${text} is out of this class's range`);
      return value;
    },
  });
}

/** Types for the classes of decimal.js, Prisma, big.js or bignumber.js, by the names to store, as in `{ Decimal, Big }`. */
export function decimalTypes(classes: Record<string, { readonly prototype: object }>): LibraryTypes {
  if (typeof classes !== "object") throw new TypeError("decimalTypes takes classes by name, as in { Decimal }");
  return Object.fromEntries(Object.entries(classes).map(([name, Decimal]) => [name, entryOf(name, Decimal)]));
}
