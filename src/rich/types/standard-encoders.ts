// What is stored for a value of a standard type. It is apart from `standard-types.ts`, so that a reader does not load it.

import { Refusal } from "../../core/errors.ts";
import { typeName } from "../../values/kinds.ts";
import { attempt, enumerableSymbolsOf, ownData } from "../../values/properties.ts";
import { untaggedClassOf } from "../../values/untagged.ts";
import { classNameOf } from "./classes.ts";
import {
  DURATION_UNITS,
  decoderOf,
  isStandardName,
  OFFSET,
  type Pair,
  type Platform,
  type Zoned,
} from "./standard-types.ts";

const textOf = (value: object): string => value.toString();
const pairsOf = (value: Iterable<Pair>): Pair[] => [...value];

/** The standard lists headers in this order, but Bun puts `set-cookie` last. */
const byName = ([a]: Pair, [b]: Pair): number => Number(a > b) - Number(a < b);

/**
 * For PlainYearMonth and PlainMonthDay. Each holds a whole date, all of which `equals` compares, but its text
 * omits the day or year, and `from` resets that. So the whole date is stored, unless it matches `usual`, which
 * describes the dates that `from` gives anyway.
 */
function partOfDate(usual: RegExp): (value: { toString(options?: object): string }) => string {
  return (value) => {
    const full = value.toString({ calendarName: "always" });
    return usual.test(full) ? value.toString() : full;
  };
}

/** Any standard type that is not here is stored as its text. */
const ENCODERS = /* @__PURE__ */ new Map<string, (value: never) => unknown>([
  ["URLSearchParams", pairsOf],
  ["Headers", (value: Iterable<Pair>) => pairsOf(value).sort(byName)],
  ["FormData", pairsOf],
  // `toString` rounds the offset to minutes, and many places had seconds in theirs before 1972.
  ["Temporal.ZonedDateTime", (value: Zoned) => value.toString().replace(OFFSET, value.offset)],
  ["Temporal.PlainYearMonth", /* @__PURE__ */ partOfDate(/-01\[u-ca=iso8601/)],
  ["Temporal.PlainMonthDay", /* @__PURE__ */ partOfDate(/^1972-.*=iso8601/)],
  // Its text would turn 1,500 milliseconds into a second and 500.
  [
    "Temporal.Duration",
    (value: Record<string, number>) => Object.fromEntries(DURATION_UNITS.map((unit) => [unit, value[unit]])),
  ],
]);

interface StandardType {
  readonly name: string;
  encode(value: object): unknown;
}

/** The name and `encode` for an instance of a standard type. It goes by the tag, so a polyfill's instances work. */
export function standardTypeOf(value: object): StandardType | undefined {
  // An object literal that merely has the tag is no instance.
  const isTagged = Symbol.toStringTag in value && !Object.hasOwn(value, Symbol.toStringTag);
  if (!isTagged && untaggedClassOf(value) === undefined) return undefined;
  const name = typeName(value);
  if (!isStandardName(name)) return undefined;
  const encodeData = ENCODERS.get(name) ?? textOf;
  const encode = (instance: object): unknown => {
    try {
      return encodeData(instance as never);
    } catch {
      throw new Refusal("UNCLONEABLE", `cannot clone a ${name} that cannot be read, such as a Proxy of one`);
    }
  };
  return { name, encode };
}

/** Whether `value`, which is of the standard type `name`, is not of a subclass. */
export function isDirectInstance(value: object, name: string): boolean {
  return ownData(Object.getPrototypeOf(value), Symbol.toStringTag) === name || classNameOf(value) === name;
}

/** Whether `value`, which is of a standard type, has a `toJSON` other than that type's. */
export function overridesToJSON(value: object): boolean {
  for (let link = value; link !== null && !Object.hasOwn(link, Symbol.toStringTag); link = Object.getPrototypeOf(link))
    if (typeof ownData(link, "toJSON") === "function") return untaggedClassOf(value) === undefined;
  return false;
}

/** The keys that a program has added to a value of a standard type, which are no part of its data. */
export function addedKeysOf(value: object): (string | symbol)[] {
  // Some runtimes keep internal state under symbols. A symbol is internal if a fresh copy, once read, has it too.
  const isInternal = (symbol: symbol): boolean =>
    attempt(() => {
      const standard = standardTypeOf(value) as StandardType;
      const fresh = decoderOf(standard.name, value.constructor as Platform)(standard.encode(value));
      standard.encode(fresh);
      return symbol in fresh;
    }) === true;
  return [...Object.keys(value), ...enumerableSymbolsOf(value).filter((symbol) => !isInternal(symbol))];
}
