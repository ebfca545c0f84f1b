import buffer from "node:buffer";
import { type InspectOptions, inspect } from "node:util";
import { shifted } from "../core/errors.ts";
import { objectsIn } from "../values/children.ts";
import { typeName } from "../values/kinds.ts";
import { toJsonValue } from "./json.ts";
import type { Located } from "./payloads.ts";
import { valueIn } from "./reading.ts";
import { escapeControls, print, usesColour, warn } from "./terminal.ts";

/** `util.inspect` runs out of stack not far past this. */
const MAX_LEVELS = 500;
/** After this much output, `util.inspect` opens no more objects. */
const MAX_CHARS = 2 ** 27;
/** Listing binary data by its elements takes most of a second for this much. */
const MAX_LISTED_BYTES = 2 ** 20;
const IN_FULL: InspectOptions = { depth: MAX_LEVELS - 1, maxArrayLength: null, maxStringLength: null };
const WAY_OUT = "`clonewire show --json` prints them";

/** Has the binary data that is too much to list shown as one run of hex. */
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

/** `util.inspect` escapes strings, but not an Error's message or stack. Text that needs escaping gets no colour. */
function inspected(value: unknown, depth: number): string {
  condenseBinary(value);
  const plain = inspect(value, IN_FULL);
  if (depth > MAX_LEVELS) warn(`the levels past ${MAX_LEVELS} of ${depth} are left out: ${WAY_OUT}`);
  if (plain.length > MAX_CHARS) warn(`any objects after the first ${MAX_CHARS} characters are left out: ${WAY_OUT}`);
  const safe = escapeControls(plain);
  return safe === plain && usesColour() ? inspect(value, { ...IN_FULL, colors: true }) : safe;
}

/** Prints each value. As JSON, a log or stream gives one line a value, and each kind of loss is reported once. */
export async function show(payloads: AsyncIterable<Located>, asJson: boolean, isSingle: boolean): Promise<void> {
  Reflect.set(buffer, "INSPECT_MAX_BYTES", Infinity);
  const reported = new Set<string>();
  const onLoss = (what: string, path: string): void => {
    if (asJson && reported.size < reported.add(what).size) warn(`JSON cannot hold ${what} (first at ${path})`);
  };
  for await (const payload of payloads) {
    const { bytes, offset } = payload;
    const value = await valueIn(payload).catch((error: unknown) => Promise.reject(shifted(error, offset)));
    // Also when no JSON is wanted: this refuses a value that `util.inspect` would expand until memory runs out.
    const { json, depth } = toJsonValue(value, bytes.length, onLoss);
    await print(`${asJson ? escapeControls(JSON.stringify(json, null, isSingle ? 2 : 0)) : inspected(value, depth)}\n`);
  }
}
