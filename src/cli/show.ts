import buffer, { Buffer } from "node:buffer";
import { type InspectOptions, inspect } from "node:util";
import { objectsIn } from "../values/children.ts";
import { typeName } from "../values/kinds.ts";
import { enumerableSymbolsOf, isObject } from "../values/properties.ts";
import { type FoundPayload, valueIn } from "./reading.ts";
import { escapeControls, print, usesColour, warn } from "./terminal.ts";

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
  // As a JSON array, its holes would be written out one by one, and there may be billions.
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
const MAX_JSON_DEPTH = 1000;

/** Converts `root` to what JSON can hold, and tells `onLoss` of each difference. `depth` is that of the original. */
function toJsonValue(root: unknown, payloadBytes: number, onLoss: OnLoss): { json: unknown; depth: number } {
  const open = new Set<object>();
  const seen = new Set<object>();
  let budget = payloadBytes + MAX_EXTRA_VALUES;
  let depth = 0;

  /**
   * Converts the items of a container, in a loop since callbacks would overflow the stack at the greatest depth. With `arePairs`
   * they are a Map's entries, which do not count as a level of nesting.
   */
  function jsonOfParts(container: object, path: string, arePairs: boolean = false): unknown {
    const isArray = Array.isArray(container);
    const entries = Object.entries(container);
    for (const entry of entries) {
      const place = isArray ? `${path}[${entry[0]}]` : `${path}.${entry[0]}`;
      entry[1] = arePairs ? jsonOfParts(entry[1], place) : jsonOf(entry[1], place);
    }
    return isArray ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  function jsonOfPrimitive(value: unknown, path: string): unknown {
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

  function jsonOf(value: unknown, path: string): unknown {
    budget -= typeof value === "string" ? 1 + value.length / 100 : 1;
    if (open.size > MAX_JSON_DEPTH || budget < 0) {
      throw new Error("the value is nested too deeply or shares too much to be shown: use `clonewire inspect`");
    }
    if (!isObject(value)) return jsonOfPrimitive(value, path);
    if (open.has(value)) {
      onLoss('a cycle, shown as "[Circular]"', path);
      return "[Circular]";
    }
    if (seen.size === seen.add(value).size) onLoss("a shared object, shown as a copy", path);
    depth = Math.max(depth, open.add(value).size);
    const [shown, loss] = isJsonContainer(value) ? [value] : nearest(value);
    if (enumerableSymbolsOf(value).length > 0) onLoss("a symbol as a key, which is left out", path);
    if (loss !== undefined) onLoss(loss, path);
    const result = isObject(shown) ? jsonOfParts(shown, path, value instanceof Map) : jsonOf(shown, path);
    open.delete(value);
    return result;
  }

  return { json: jsonOf(root, "value"), depth };
}

/** `util.inspect` runs out of stack not far past this. */
const MAX_LEVELS = 500;
/** After this much output, `util.inspect` opens no more objects. */
const MAX_CHARS = 2 ** 27;
/** Listing binary data by its elements takes most of a second for this much. */
const MAX_LISTED_BYTES = 2 ** 20;
const IN_FULL: InspectOptions = { depth: MAX_LEVELS - 1, maxArrayLength: null, maxStringLength: null };
const WAY_OUT = "`clonewire show --json` prints them";

/** Makes `util.inspect` print binary data as one run of hex, once there is too much of it to list by its elements. */
function condenseBinary(root: unknown): void {
  let listedBytes = 0;
  for (const [value] of objectsIn(root)) {
    if (!ArrayBuffer.isView(value) && !(value instanceof ArrayBuffer)) continue;
    // A DataView is listed with its whole store.
    const { byteLength } = value instanceof DataView ? value.buffer : value;
    if (listedBytes + byteLength <= MAX_LISTED_BYTES) {
      listedBytes += byteLength;
      continue;
    }
    const bytes = ArrayBuffer.isView(value)
      ? Buffer.from(value.buffer, value.byteOffset, value.byteLength)
      : Buffer.from(value);
    const name = Buffer.isBuffer(value) ? "Buffer" : typeName(value);
    Reflect.set(value, inspect.custom, () => `<${name} of ${bytes.length} bytes: ${bytes.toString("hex")}>`);
  }
}

/**
 * `util.inspect` escapes control characters in strings, but not in an Error's message or stack, so the whole text is escaped
 * here. That would also break colour codes, so text that needs it gets no colour.
 */
function inspected(value: unknown, depth: number): string {
  condenseBinary(value);
  const plain = inspect(value, IN_FULL);
  if (depth > MAX_LEVELS) warn(`the levels past ${MAX_LEVELS} of ${depth} are left out: ${WAY_OUT}`);
  if (plain.length > MAX_CHARS) warn(`any objects after the first ${MAX_CHARS} characters are left out: ${WAY_OUT}`);
  const safe = escapeControls(plain);
  return safe === plain && usesColour() ? inspect(value, { ...IN_FULL, colors: true }) : safe;
}

/** Prints each value. As JSON, a log or stream gives one line a value, and each kind of loss is reported once. */
export async function show(payloads: AsyncIterable<FoundPayload>, asJson: boolean, isSingle: boolean): Promise<void> {
  Reflect.set(buffer, "INSPECT_MAX_BYTES", Infinity);
  const reported = new Set<string>();
  const onLoss = (what: string, path: string): void => {
    if (asJson && reported.size < reported.add(what).size) warn(`JSON cannot hold ${what} (first at ${path})`);
  };
  for await (const payload of payloads) {
    const value = await valueIn(payload);
    // This runs even without `--json`, because it refuses a value that `util.inspect` would expand until memory runs out.
    const { json, depth } = toJsonValue(value, payload.bytes.length, onLoss);
    await print(`${asJson ? escapeControls(JSON.stringify(json, null, isSingle ? 2 : 0)) : inspected(value, depth)}\n`);
  }
}
