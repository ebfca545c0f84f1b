import { globals } from "../../core/platform.ts";
import { attempt, findInChain, isObject, OMIT, ownData } from "../../values/properties.ts";
import type { Class, CustomType, Registered } from "./registry.ts";

/** A constructor, as this runtime has it. */
export interface Platform {
  new (...data: unknown[]): never;
  from(data: unknown, options?: object): never;
  prototype: object;
}

interface StandardForm {
  /**
   * Whether stored data has the form that we write. A user's type of the same name may have stored another form.
   * Unchecked, the constructor would also turn nested arrays into text, which for a tiny payload can take for ever.
   */
  accepts(data: unknown): boolean;
  decode(Type: Platform, data: never): object;
}

export type Pair = [name: string, value: string];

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
  accepts: isText,
  decode: (Type, text) => Type.from(text),
};

const AS_PAIRS: StandardForm = {
  accepts: (data) => isPairList(data, isText),
  decode(Type, pairs: Pair[]): object {
    const list: URLSearchParams = new Type();
    for (const [name, value] of pairs) list.append(name, value);
    return list;
  },
};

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

export interface Zoned {
  readonly offset: string;
}

export const OFFSET = /[+-][\d:.]+(?=\[)/;

const ZONED: StandardForm = {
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

/** The form of PlainYearMonth and PlainMonthDay, which are stored as a whole date if `from` would not give that back. */
function partOfDate(
  argumentsOf: (year: number, month: number, day: number, calendar: string) => unknown[],
): StandardForm {
  return {
    accepts: isText,
    decode(Type, text: string): object {
      const [full, year, month, day, calendar] = FULL_DATE.exec(text) ?? [];
      return full === undefined ? Type.from(text) : new Type(...argumentsOf(+year, +month, +day, calendar));
    },
  };
}

export const DURATION_UNITS =
  "years months weeks days hours minutes seconds milliseconds microseconds nanoseconds".split(" ");

/** By `Symbol.toStringTag`, which is also the name that is stored. */
const STANDARD = new Map<string, StandardForm>([
  ["URL", { ...AS_TEXT, decode: (Type, text) => new Type(text) }],
  ["URLSearchParams", AS_PAIRS],
  ["Headers", { ...AS_PAIRS, decode: headersFrom }],
  ["FormData", { ...AS_PAIRS, accepts: (data) => isPairList(data, isFormValue) }],
  ["Temporal.Instant", AS_TEXT],
  ["Temporal.ZonedDateTime", ZONED],
  ["Temporal.PlainDate", AS_TEXT],
  ["Temporal.PlainTime", AS_TEXT],
  ["Temporal.PlainDateTime", AS_TEXT],
  ["Temporal.PlainYearMonth", partOfDate((year, month, day, calendar) => [year, month, calendar, day])],
  ["Temporal.PlainMonthDay", partOfDate((year, month, day, calendar) => [month, day, calendar, year])],
  [
    "Temporal.Duration",
    {
      ...AS_TEXT,
      accepts: (data) =>
        isObject(data) && DURATION_UNITS.every((unit) => typeof (Reflect.get(data, unit) ?? 0) === "number"),
    },
  ],
]);

export function isStandardName(name: string): boolean {
  return STANDARD.has(name);
}

export function decoderOf(name: string, Type: Platform): (data: unknown) => object {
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
