// The types of the language and the web platform that rich mode carries without registration.
import { Refusal } from "../../core/errors.ts";
import { globals } from "../../core/platform.ts";
import { typeName } from "../../values/kinds.ts";
import { attempt, enumerableSymbolsOf, ownData } from "../../values/properties.ts";
import { untaggedClassOf } from "../../values/untagged.ts";
import { classNameOf } from "./classes.ts";
import type { Class, CustomType, Registered } from "./registry.ts";

/** A constructor, as this runtime has it. */
interface Platform {
  new (data?: unknown): object;
  from(data: unknown, options: object): object;
  prototype: object;
}

interface Standard {
  encode(value: never): unknown;
  /** Whether stored data has the form that `encode` gives. A user's type of the same name may have stored another. */
  accepts(data: unknown): boolean;
}

const AS_TEXT: Standard = { encode: (value: object) => value.toString(), accepts: (data) => typeof data === "string" };
const AS_PAIRS: Standard = { encode: (value: Iterable<string[]>) => [...value], accepts: Array.isArray };
/** The standard lists headers in this order, but Bun puts `set-cookie` last. */
const byName = ([a]: string[], [b]: string[]): number => Number(a > b) - Number(a < b);
const DURATION_UNITS = "years months weeks days hours minutes seconds milliseconds microseconds nanoseconds".split(" ");

/** By `Symbol.toStringTag`, which is also the name that is stored. */
const STANDARD = new Map<string, Standard>([
  ["URL", AS_TEXT],
  ["URLSearchParams", AS_PAIRS],
  ["Headers", { encode: (value: Iterable<string[]>) => [...value].sort(byName), accepts: Array.isArray }],
  ["FormData", AS_PAIRS],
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

interface StandardType {
  readonly name: string;
  encode(value: object): unknown;
}

/** The name and `encode` for an instance of a standard type. Writing needs no global, so a polyfill's instances do too. */
export function standardTypeOf(value: object): StandardType | undefined {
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
  // Some runtimes keep the state of such a value under symbols. A new one then has those too, once it has been read.
  const isInternal = (symbol: symbol): boolean =>
    attempt(() => {
      const standard = standardTypeOf(value) as StandardType;
      const fresh = decoderOf(standard.name, value.constructor as Platform)(standard.encode(value));
      standard.encode(fresh);
      return symbol in fresh;
    }) === true;
  return [...Object.keys(value), ...enumerableSymbolsOf(value).filter((symbol) => !isInternal(symbol))];
}

function decoderOf(name: string, Type: Platform): (data: unknown) => object {
  const standard = STANDARD.get(name) as Standard;
  return (data): object => {
    if (!standard.accepts(data))
      throw new TypeError("its data was written by a type of the same name that this codec lacks");
    // The stored offset fixes the instant, even if the rules of its time zone have changed since.
    if (name.startsWith("Temporal.")) return Type.from(data, { offset: "use" });
    if (name !== "FormData") return new Type(data);
    const form = new Type() as FormData;
    for (const [key, value] of data as [string, string][]) form.append(key, value);
    return form;
  };
}

/** An entry that serves only for reading. */
function readOnly(name: string, Type: Class<unknown>, decode: (data: never) => unknown): Registered {
  const custom = { class: Type, encode: String, decode } as CustomType<object>;
  return { name, class: Type, prototype: Type.prototype as object, version: 1, migrate: undefined, custom };
}

/** The standard type of this name, if the runtime has it. `temporal` takes the place of the runtime's `Temporal`. */
export function standardTypeNamed(name: string, temporal: object | undefined): Registered | undefined {
  if (!STANDARD.has(name)) return undefined;
  const [global, member] = name.split(".");
  const Type = (member === undefined ? globals[global] : Reflect.get(temporal ?? globals[global] ?? {}, member)) as
    | Platform
    | undefined;
  return Type && readOnly(name, Type, decoderOf(name, Type));
}

/** If a class that was registered without `decode` is a standard type or a subclass of one, gives it that type's `decode`. */
export function withStandardDecode(registered: Registered): Registered {
  const { prototype } = registered;
  for (let link = prototype; link !== null; link = Object.getPrototypeOf(link)) {
    const name = ownData(link, Symbol.toStringTag) as string;
    if (!STANDARD.has(name)) continue;
    const decode = decoderOf(name, link.constructor as unknown as Platform);
    return {
      ...registered,
      custom: readOnly(name, registered.class, (data) => Object.setPrototypeOf(decode(data), prototype)).custom,
    };
  }
  return registered;
}
