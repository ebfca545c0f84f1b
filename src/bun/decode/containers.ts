import type { Reader } from "../../bytes/reader.ts";
import { isIndex } from "../layout.ts";
import { Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, Phase } from "./frame.ts";

/** An element takes at least an index and a tag. */
export const MIN_ELEMENT_BYTES = 5;
const LAST_INDEX = 0xfffffffe;

/** Makes an own data property without running a setter. */
export function define(target: object, key: PropertyKey, value: unknown, enumerable: boolean): void {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

/**
 * Engines allocate a slot for every index up to a moderately large one, so a few bytes could claim megabytes.
 * Touching the last index moves the elements to a hash table for good.
 */
export function makeSparse(frame: Frame): void {
  const target = frame.target as unknown[];
  frame.sparse = true;
  const length = Array.isArray(target) ? target.length : -1;
  define(target, LAST_INDEX, 0, true);
  delete target[LAST_INDEX];
  if (length >= 0) target.length = length;
}

/** Reads leading elements that are numbers, in order, with the cursor in a local. The walker reads what is left. */
function readNumbers(input: Reader, array: number[]): void {
  const { view, end } = input;
  let at = input.offset;
  for (let i = 0; i < array.length && at + 13 <= end && view.getUint32(at, true) === i; i++) {
    const tag = view.getUint8(at + 4);
    if (tag === Tag.Double) array[i] = view.getFloat64(at + 5, true);
    else if (tag === Tag.Int32) array[i] = view.getInt32(at + 5, true);
    else if (tag === Tag.Zero || tag === Tag.One) array[i] = tag - Tag.Zero;
    else break;
    at += tag === Tag.Double ? 13 : tag === Tag.Int32 ? 9 : 5;
  }
  input.offset = at;
}

/** Allocates by the declared length only while the input is long enough to fill every array so allocated. */
export function openArray(decoder: Decoder): unknown[] {
  const { input } = decoder;
  const length = input.u32();
  if (length > decoder.slotBudget) {
    const array = decoder.open(decoder.remember<unknown[]>([]), Phase.Elements);
    makeSparse(decoder.frame as Frame);
    array.length = length;
    return array;
  }
  decoder.slotBudget -= length;
  const firstTag = input.bytes[input.offset + 4];
  // V8 learns from each `new Array` in the source what it will hold. Arrays of numbers have their own, and stay unboxed.
  if (decoder.readsRuns && (firstTag === Tag.Double || (firstTag >= Tag.Int32 && firstTag <= Tag.One))) {
    const numbers = decoder.open(decoder.remember(new Array(length)), Phase.Elements);
    readNumbers(input, numbers);
    return numbers;
  }
  return decoder.open(decoder.remember(new Array(length)), Phase.Elements);
}

/** Stores under a key that may be inherited or an integer. */
export function storeCarefully(frame: Frame, key: string, value: unknown): void {
  const target = frame.target as Record<string, unknown>;
  if (isIndex(key) && !frame.sparse && +key > 16 + 8 * frame.count++) makeSparse(frame);
  if (!(key in target)) target[key] = value;
  else if (key !== "length" || !Array.isArray(target)) define(target, key, value, true);
}
