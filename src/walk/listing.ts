// What the tokenizers of all formats share. A tokenizer cuts a payload into the rows that `clonewire inspect` prints.
import { typeName } from "../values/kinds.ts";

/** A run of a payload's bytes, and what it means. */
export interface Row {
  start: number;
  end: number;
  depth: number;
  text: string;
}

/** Gives the form in which a string of the payload is shown. */
export type Quote = (text: string) => string;

/** A longer BigInt is not spelt out. */
const SHOWN_BIGINT_BITS = 320;

/** The text that follows the name of a value's tag in its row. It is empty for a container or a constant. */
export function detailOf(value: unknown, quote: Quote): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "number") return Object.is(value, -0) ? "-0" : `${value}`;
  if (typeof value === "bigint") return BigInt.asIntN(SHOWN_BIGINT_BITS, value) === value ? `${value}` : "…";
  if (value instanceof Date || value instanceof Number || value instanceof String || value instanceof BigInt)
    return detailOf(value.valueOf(), quote);
  if (value instanceof RegExp || value instanceof Error) return quote(`${value}`);
  if (value instanceof Blob) return `(${value.size} bytes)`;
  if (value instanceof ArrayBuffer) return `(${value.byteLength} bytes)`;
  return ArrayBuffer.isView(value) ? `${typeName(value)} (${value.byteLength} bytes)` : "";
}

/** Joins the parts of a row's text that are not empty, and adds the numbers of the objects that the row has made. */
export function rowText(parts: readonly string[], firstNew: number, objectCount: number): string {
  const last = objectCount - 1;
  // A row makes two objects when it holds a view together with its buffer.
  const numbers =
    last > firstNew ? `(objects #${firstNew} and #${last})` : last === firstNew ? `(object #${last})` : "";
  return [...parts, numbers].filter(Boolean).join(" ");
}
