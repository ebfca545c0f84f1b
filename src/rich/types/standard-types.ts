// The types of the language and the web platform that rich mode carries without registration.
import { Refusal } from "../../core/errors.ts";
import { globals } from "../../core/platform.ts";
import { typeName } from "../../values/kinds.ts";
import { attempt, enumerableSymbolsOf, findInChain, isObject, OMIT, ownData } from "../../values/properties.ts";
import { untaggedClassOf } from "../../values/untagged.ts";
import { classNameOf } from "./classes.ts";
import type { Class, CustomType, Registered } from "./registry.ts";

/** A constructor, as this runtime has it. */
interface Platform {
  new (...data: unknown[]): never;
  from(data: unknown, options?: object): never;
  prototype: object;
}

interface StandardForm {
  encode(value: never): unknown;
  /**
   * Whether stored data has the form that `encode` gives. A user's type of the same name may have stored another form.
   * Unchecked, the constructor would also turn nested arrays into text, which for a tiny payload can take for ever.
   */
  accepts(data: unknown): boolean;
  decode(Type: Platform, data: never): object;
}

type Pair = [name: string, value: string];

const isText = (data: unknown): data is string => typeof data === "string";
const isPair = (item: unknown): item is Pair => Array.isArray(item) && isText(item[0]);
/** Unlike `every`, this stops at a hole. */
const isPairList = (data: unknown, isValue: (value: unknown) => boolean): boolean =>
  Array.isArray(data) && data.findIndex((item) => !(isPair(item) && isValue(item[1]))) < 0;

/** About what a runtime takes for one header or parameter, apart from its text. */
const PAIR_BYTES = 64;

function costOf(data: unknown): number {
  if (!Array.isArray(data)) return isText(data) ? data.length : 0;
  let cost = 0;
  for (let i = 0; i < data.length && isPair(data[i]); i++)
    cost += PAIR_BYTES + data[i][0].length + (isText(data[i][1]) ? data[i][1].length : 0);
  return cost;
}

const AS_TEXT: StandardForm = {
  encode: (value: object) => value.toString(),
  accepts: isText,
  decode: (Type, text) => Type.from(text),
};

const AS_PAIRS: StandardForm = {
  encode: (value: Iterable<Pair>) => [...value],
  accepts: (data) => isPairList(data, isText),
  decode(Type, pairs: Pair[]): object {
    const list: URLSearchParams = new Type();
    for (const [name, value] of pairs) list.append(name, value);
    return list;
  },
};

/** The standard lists headers in this order, but Bun puts `set-cookie` last. */
const byName = ([a]: Pair, [b]: Pair): number => Number(a > b) - Number(a < b);

// `Headers` joins repeated values with ", " or "; ", so an empty last value leaves a trailing space, which `append`
// would trim. Such empty values are therefore appended one by one.
function headersFrom(Type: Platform, pairs: Pair[]): Headers {
  const headers: Headers = new Type();
  for (const [name, value] of pairs) {
    let end = value.length;
    while (value[end - 1] === " " && (value[end - 2] === "," || value[end - 2] === ";")) end -= 2;
    headers.append(name, value.slice(0, end));
    for (; end < value.length; end += 2) headers.append(name, "");
  }
  return headers;
}

/** A field of a form is a text or a Blob, or what `onUncloneable` has put in the place of a Blob. */
const isFormValue = (value: unknown): boolean =>
  isObject(value)
    ? value instanceof Blob || Object.getPrototypeOf(value) === Object.prototype
    : typeof value !== "bigint";

interface Zoned {
  readonly offset: string;
}

const OFFSET = /[+-][\d:.]+(?=\[)/;

const ZONED: StandardForm = {
  // `toString` rounds the offset to minutes, and many places had seconds in theirs before 1972.
  encode: (value: Zoned) => value.toString().replace(OFFSET, value.offset),
  accepts: isText,
  decode(Type, text: string): object {
    // The stored offset fixes the instant, even if the rules of its time zone have changed since.
    const stated: Zoned = Type.from(text, { offset: "use" });
    if (stated.offset === OFFSET.exec(text)?.[0]) return stated;
    // Earlier releases stored an offset rounded to minutes. The zone's rules then give the exact offset, if they agree.
    const matched = attempt((): object => Type.from(text, { offset: "reject" }));
    return matched === OMIT ? stated : matched;
  },
};

const FULL_DATE = /^([+-]?\d+)-(\d\d)-(\d\d)\[u-ca=(.+)]$/;

/**
 * The form of PlainYearMonth and PlainMonthDay. Each holds a whole date, all of which `equals` compares, but its text
 * omits the day or year, and `from` resets that. So the whole date is stored, unless it matches `usual`, which
 * describes the dates that `from` gives anyway.
 */
function partOfDate(
  usual: RegExp,
  argumentsOf: (year: number, month: number, day: number, calendar: string) => unknown[],
): StandardForm {
  return {
    encode(value: { toString(options?: object): string }): string {
      const full = value.toString({ calendarName: "always" });
      return usual.test(full) ? value.toString() : full;
    },
    accepts: isText,
    decode(Type, text: string): object {
      const [full, year, month, day, calendar] = FULL_DATE.exec(text) ?? [];
      return full === undefined ? Type.from(text) : new Type(...argumentsOf(+year, +month, +day, calendar));
    },
  };
}

const DURATION_UNITS = "years months weeks days hours minutes seconds milliseconds microseconds nanoseconds".split(" ");

/** By `Symbol.toStringTag`, which is also the name that is stored. */
const STANDARD = new Map<string, StandardForm>([
  ["URL", { ...AS_TEXT, decode: (Type, text) => new Type(text) }],
  ["URLSearchParams", AS_PAIRS],
  ["Headers", { ...AS_PAIRS, encode: (value: Iterable<Pair>) => [...value].sort(byName), decode: headersFrom }],
  ["FormData", { ...AS_PAIRS, accepts: (data) => isPairList(data, isFormValue) }],
  ["Temporal.Instant", AS_TEXT],
  ["Temporal.ZonedDateTime", ZONED],
  ["Temporal.PlainDate", AS_TEXT],
  ["Temporal.PlainTime", AS_TEXT],
  ["Temporal.PlainDateTime", AS_TEXT],
  [
    "Temporal.PlainYearMonth",
    partOfDate(/-01\[u-ca=iso8601/, (year, month, day, calendar) => [year, month, calendar, day]),
  ],
  [
    "Temporal.PlainMonthDay",
    partOfDate(/^1972-.*=iso8601/, (year, month, day, calendar) => [month, day, calendar, year]),
  ],
  [
    "Temporal.Duration",
    {
      ...AS_TEXT,
      // Its text would turn 1,500 milliseconds into a second and 500.
      encode: (value: Record<string, number>) => Object.fromEntries(DURATION_UNITS.map((unit) => [unit, value[unit]])),
      accepts: (data) =>
        isObject(data) && DURATION_UNITS.every((unit) => typeof (Reflect.get(data, unit) ?? 0) === "number"),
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

/** The name and `encode` for an instance of a standard type. It goes by the tag, so a polyfill's instances work. */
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

function decoderOf(name: string, Type: Platform): (data: unknown) => object {
  const standard = STANDARD.get(name) as StandardForm;
  return (data): object => {
    if (!standard.accepts(data))
      throw new TypeError("its data was written by a type of the same name that this codec lacks");
    return standard.decode(Type, data as never);
  };
}

/** An entry that serves only for reading. */
function readOnly(name: string, Type: Class<unknown>, decode: (data: never) => unknown): Registered {
  const custom = { class: Type, encode: String, decode } as CustomType<object>;
  return { name, class: Type, prototype: Type.prototype as object, version: 1, migrate: undefined, custom, costOf };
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
  const standard = findInChain(prototype, (link) => STANDARD.has(ownData(link, Symbol.toStringTag) as string));
  if (standard === undefined) return registered;
  const name = ownData(standard, Symbol.toStringTag) as string;
  const decode = decoderOf(name, standard.constructor as unknown as Platform);
  const { custom } = readOnly(name, registered.class, (data) => Object.setPrototypeOf(decode(data), prototype));
  return { ...registered, costOf, custom };
}
