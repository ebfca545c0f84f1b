// The types of the language and the web platform that rich mode carries without registration.
import { Refusal } from "../core/errors.ts";
import { globals } from "../core/platform.ts";
import { typeName } from "../values/kinds.ts";
import { untaggedClassOf } from "../values/untagged.ts";
import type { CustomType, Registered } from "./registry.ts";

/** A constructor, as this runtime has it. */
interface Platform {
  new (data: unknown): object;
  from(data: unknown): object;
  prototype: object;
}

interface Standard {
  encode(value: never): unknown;
  /** Whether stored data has the form that `encode` gives. A user's type of the same name may have stored another. */
  accepts(data: unknown): boolean;
}

const AS_TEXT: Standard = { encode: (value: object) => value.toString(), accepts: (data) => typeof data === "string" };
const AS_PAIRS: Standard = { encode: (value: Iterable<string[]>) => [...value], accepts: Array.isArray };
const DURATION_UNITS = "years months weeks days hours minutes seconds milliseconds microseconds nanoseconds".split(" ");

/** By `Symbol.toStringTag`, which is also the name that is stored. */
const STANDARD = new Map<string, Standard>([
  ["URL", AS_TEXT],
  ["URLSearchParams", AS_PAIRS],
  ["Headers", AS_PAIRS],
  ["Temporal.Instant", AS_TEXT],
  ["Temporal.ZonedDateTime", AS_TEXT],
  ["Temporal.PlainDate", AS_TEXT],
  ["Temporal.PlainTime", AS_TEXT],
  ["Temporal.PlainDateTime", AS_TEXT],
  ["Temporal.PlainYearMonth", AS_TEXT],
  ["Temporal.PlainMonthDay", AS_TEXT],
  [
    "Temporal.Duration",
    {
      // Its text would turn 1,500 milliseconds into a second and 500.
      encode: (value: Record<string, number>) => Object.fromEntries(DURATION_UNITS.map((unit) => [unit, value[unit]])),
      accepts: (data) => typeof data === "object",
    },
  ],
]);

export function isStandardName(name: string): boolean {
  return STANDARD.has(name);
}

/** The name and `encode` for an instance of a standard type. Writing needs no global, so a polyfill's instances do too. */
export function standardTypeOf(value: object): { name: string; encode(value: object): unknown } | undefined {
  // An object literal that merely has the tag is no instance.
  const isTagged = Symbol.toStringTag in value && !Object.hasOwn(value, Symbol.toStringTag);
  if (!isTagged && untaggedClassOf(value) === undefined) return undefined;
  const name = typeName(value);
  const standard = STANDARD.get(name);
  if (standard === undefined) return undefined;
  const encode = (instance: object): unknown => {
    try {
      return standard.encode(instance as never);
    } catch {
      throw new Refusal("UNCLONEABLE", `cannot clone a ${name} that cannot be read, such as a Proxy of one`);
    }
  };
  return { name, encode };
}

/** The standard type of this name, if the runtime has it. */
export function standardTypeNamed(name: string): Registered | undefined {
  const standard = STANDARD.get(name);
  const [global, member] = name.split(".");
  const owner = standard && (globals[global] as Record<string, Platform> | undefined);
  const Type = (member === undefined ? owner : owner?.[member]) as Platform | undefined;
  if (standard === undefined || Type === undefined) return undefined;
  const custom: CustomType<object> = {
    class: Type,
    encode: standard.encode,
    decode(data: unknown): object {
      if (!standard.accepts(data))
        throw new TypeError("its data was written by a type of the same name that this codec lacks");
      return member === undefined ? new Type(data) : Type.from(data);
    },
  };
  return { name, class: Type, prototype: Type.prototype, custom };
}
