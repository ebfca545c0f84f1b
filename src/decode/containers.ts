import { isIndex } from "../format/layout.ts";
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

/** Allocates by the declared length only while the input is long enough to fill every array so allocated. */
export function openArray(decoder: Decoder): unknown[] {
  const length = decoder.input.u32();
  const fits = length <= decoder.slotBudget;
  const array = decoder.open(decoder.remember(new Array(fits ? length : 0)), Phase.Elements);
  if (fits) decoder.slotBudget -= length;
  else {
    makeSparse(decoder.frame as Frame);
    array.length = length;
  }
  return array;
}

/** Stores under a key that may be inherited or an integer. */
export function storeCarefully(frame: Frame, key: string, value: unknown): void {
  const target = frame.target as Record<string, unknown>;
  if (isIndex(key) && !frame.sparse && +key > 16 + 8 * frame.count++) makeSparse(frame);
  if (!(key in target)) target[key] = value;
  else if (key !== "length" || !Array.isArray(target)) define(target, key, value, true);
}
