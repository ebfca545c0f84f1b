import { typeName } from "../values/kinds.ts";

type OnLoss = (what: string, path: string) => void;

/** The nearest thing to a non-JSON object that JSON can hold, and what to call the original. */
function nearest(value: object): [unknown, string] {
  const type = typeName(value);
  if (value instanceof Error) {
    const own = Object.getOwnPropertyNames(value).map((key) => [key, Reflect.get(value, key)]);
    return [
      Object.fromEntries([["name", value.name], ["message", value.message], ...own]),
      "an Error, shown as an object",
    ];
  }
  if (value instanceof Map || value instanceof Set) return [[...value], `a ${type}, shown as an array`];
  if (value instanceof Date) return [value.toJSON(), "a Date, shown as text"];
  if (value instanceof RegExp) return [String(value), "a RegExp, shown as text"];
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) {
    const bytes =
      value instanceof ArrayBuffer ? Buffer.from(value) : Buffer.from(value.buffer, value.byteOffset, value.byteLength);
    return [bytes.toString("base64"), `binary data (${type}), shown as base64`];
  }
  if (/^(Boolean|Number|String|BigInt)$/.test(type)) return [value.valueOf(), `a boxed ${type}, shown as its value`];
  // For an array: holes would be written out one by one, and there may be billions.
  if (Array.isArray(value))
    return [{ ...value, length: value.length }, "an array with holes or named keys, shown as an object"];
  return [{ ...value }, `a ${value.constructor.name}, shown as an object`];
}

function isJsonContainer(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  if (prototype !== Array.prototype) return prototype === Object.prototype;
  const keys = Object.keys(value);
  return keys.length === (value as unknown[]).length && (keys.length === 0 || keys.at(-1) === `${keys.length - 1}`);
}

/** Shared objects are written out each time, so a small payload could expand without end. */
const MAX_EXTRA_VALUES = 1_000_000;
const MAX_DEPTH = 1000;

/** Converts `root` to what JSON can hold, and tells `onLoss` of each difference. */
export function toJsonValue(root: unknown, payloadBytes: number, onLoss: OnLoss): unknown {
  const open = new Set<object>();
  const seen = new Set<object>();
  let budget = payloadBytes + MAX_EXTRA_VALUES;

  function convertObject(value: object, path: string): unknown {
    if (!isJsonContainer(value)) {
      const [replacement, what] = nearest(value);
      onLoss(what, path);
      return convert(replacement, path);
    }
    const entries = Object.entries(value);
    if (Array.isArray(value)) return entries.map(([index, item]) => convert(item, `${path}[${index}]`));
    return Object.fromEntries(entries.map(([key, item]) => [key, convert(item, `${path}.${key}`)]));
  }

  function convert(value: unknown, path: string): unknown {
    const lose = (what: string, replacement: unknown): unknown => {
      onLoss(what, path);
      return replacement;
    };
    budget -= typeof value === "string" ? 1 + value.length / 100 : 1;
    if (open.size > MAX_DEPTH || budget < 0) {
      throw new Error("the value is nested too deeply or shares too much to be shown: use `clonewire inspect`");
    }
    if (value === undefined) return lose("undefined, shown as null", null);
    if (typeof value === "bigint") return lose("a BigInt, shown as text", `${value}`);
    if (Object.is(value, -0)) return lose("-0, shown as 0", 0);
    if (typeof value === "number" && !Number.isFinite(value)) return lose(`${value}, shown as null`, null);
    if (typeof value !== "object" || value === null) return value;
    if (open.has(value)) return lose('a cycle, shown as "[Circular]"', "[Circular]");
    if (seen.size === seen.add(value).size) onLoss("a shared object, shown as a copy", path);
    open.add(value);
    const result = convertObject(value, path);
    open.delete(value);
    return result;
  }

  return convert(root, "value");
}
