import { typeName } from "../values/kinds.ts";
import { enumerableSymbolsOf, isObject } from "../values/properties.ts";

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
  return [{ ...value }, `a ${Object.getPrototypeOf(value)?.constructor?.name ?? type}, shown as an object`];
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

/** Converts `root` to what JSON can hold, and tells `onLoss` of each difference. `depth` is that of the original. */
export function toJsonValue(root: unknown, payloadBytes: number, onLoss: OnLoss): { json: unknown; depth: number } {
  const open = new Set<object>();
  const seen = new Set<object>();
  let budget = payloadBytes + MAX_EXTRA_VALUES;
  let depth = 0;

  /** Loops and few calls, so that the deepest value fits the stack. A Map's entries `arePairs`, and no level of their own. */
  function convertParts(container: object, path: string, arePairs: boolean = false): unknown {
    const isArray = Array.isArray(container);
    const entries = Object.entries(container);
    for (const entry of entries) {
      const place = isArray ? `${path}[${entry[0]}]` : `${path}.${entry[0]}`;
      entry[1] = arePairs ? convertParts(entry[1], place) : convert(entry[1], place);
    }
    return isArray ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  function convertPrimitive(value: unknown, path: string): unknown {
    const lose = (what: string, replacement: unknown): unknown => {
      onLoss(what, path);
      return replacement;
    };
    if (value === undefined) return lose("undefined, shown as null", null);
    if (typeof value === "symbol") return lose("a symbol, shown as text", String(value));
    if (typeof value === "bigint") return lose("a BigInt, shown as text", `${value}`);
    if (Object.is(value, -0)) return lose("-0, shown as 0", 0);
    return typeof value === "number" && !Number.isFinite(value) ? lose(`${value}, shown as null`, null) : value;
  }

  function convert(value: unknown, path: string): unknown {
    budget -= typeof value === "string" ? 1 + value.length / 100 : 1;
    if (open.size > MAX_DEPTH || budget < 0) {
      throw new Error("the value is nested too deeply or shares too much to be shown: use `clonewire inspect`");
    }
    if (!isObject(value)) return convertPrimitive(value, path);
    if (open.has(value)) {
      onLoss('a cycle, shown as "[Circular]"', path);
      return "[Circular]";
    }
    if (seen.size === seen.add(value).size) onLoss("a shared object, shown as a copy", path);
    depth = Math.max(depth, open.add(value).size);
    const [shown, loss] = isJsonContainer(value) ? [value] : nearest(value);
    if (enumerableSymbolsOf(value).length > 0) onLoss("a symbol as a key, which is left out", path);
    if (loss !== undefined) onLoss(loss, path);
    const result = isObject(shown) ? convertParts(shown, path, value instanceof Map) : convert(shown, path);
    open.delete(value);
    return result;
  }

  return { json: convert(root, "value"), depth };
}
