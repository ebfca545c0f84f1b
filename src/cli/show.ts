import { type InspectOptions, inspect } from "node:util";
import { shifted } from "../core/errors.ts";
import { codecOf } from "../rich/codec.ts";
import { standInFormat } from "../rich/stand-ins.ts";
import type { Input } from "./input.ts";
import { toJsonValue } from "./json.ts";
import { payloadsOf } from "./payloads.ts";
import { escapeControls, print, usesColour, warn } from "./terminal.ts";

const IN_FULL: InspectOptions = { depth: null, maxArrayLength: null, maxStringLength: null };

/** `util.inspect` escapes strings, but not an Error's message or stack. Text that needs escaping gets no colour. */
function inspected(value: unknown): string {
  const plain = inspect(value, IN_FULL);
  const safe = escapeControls(plain);
  return safe === plain && usesColour() ? inspect(value, { ...IN_FULL, colors: true }) : safe;
}

/** Prints each value. As JSON, a log or stream gives one line a value, and each kind of loss is reported once. */
export async function show(input: Input, asJson: boolean): Promise<void> {
  const codec = codecOf(standInFormat());
  const reported = new Set<string>();
  const onLoss = (what: string, path: string): void => {
    if (asJson && reported.size < reported.add(what).size) warn(`JSON cannot hold ${what} (first at ${path})`);
  };
  for await (const { bytes, offset } of payloadsOf(input)) {
    const value = await codec.deserializeAsync(bytes).catch((error: unknown) => Promise.reject(shifted(error, offset)));
    // Also when no JSON is wanted: this refuses a value that `util.inspect` would expand until memory runs out.
    const json = toJsonValue(value, bytes.length, onLoss);
    await print(
      `${asJson ? escapeControls(JSON.stringify(json, null, input.kind === "payload" ? 2 : 0)) : inspected(value)}\n`,
    );
  }
}
