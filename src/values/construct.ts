// Builds values from untrusted input: no setter runs, and a few bytes cannot claim much memory.
import { define, hasOwn } from "../core/intrinsics.ts";
import { NodeBuffer } from "../core/platform.ts";

const LAST_INDEX = 0xfffffffe;

/** A container that is being filled. */
export interface Filling {
  readonly target: object;
  /** How many integer keys it has been given. */
  count: number;
  /** Whether its elements have been moved to a hash table. */
  isSparse: boolean;
}

/**
 * Engines allocate a slot for every index up to a moderately large one, so a few bytes could claim megabytes.
 * Touching the last index moves the elements to a hash table for good.
 */
export function makeSparse(filling: Filling): void {
  const target = filling.target as unknown[];
  filling.isSparse = true;
  const length = Array.isArray(target) ? target.length : -1;
  define(target, LAST_INDEX, 0, true);
  delete target[LAST_INDEX];
  if (length >= 0) target.length = length;
}

/** Stores under a key that may be inherited or an integer. An array's `length` is left alone. */
export function store(filling: Filling, key: string, value: unknown, isPlain: boolean): void {
  const target = filling.target as Record<string, unknown>;
  // Integer keys may lie only so far apart before they go to a hash table.
  if (String.prototype.charCodeAt.call(key, 0) <= 0x39 && filling.isSparse === false && +key > 16 + 8 * filling.count++)
    makeSparse(filling);
  if (!(isPlain ? hasOwn(Object.prototype, key) : key in target)) target[key] = value;
  else if (key !== "length" || !Array.isArray(target)) define(target, key, value, true);
}

/** Captures no stack: doing so, only to replace it, would be most of the cost of decoding. */
export function createError(Type: ErrorConstructor, message: string | undefined): Error {
  const limit = Error.stackTraceLimit;
  try {
    if (limit > 0) Error.stackTraceLimit = 0;
  } catch {
    // It is read-only.
    return new Type(message);
  }
  try {
    return new Type(message);
  } finally {
    if (limit > 0) Error.stackTraceLimit = limit;
  }
}

/** Says where an Error came from. Without a stack, it gets none of these. */
export function setOrigin(
  error: Error,
  line: number,
  column: number,
  sourceURL: string | undefined,
  stack: string | undefined,
): void {
  if (stack === undefined) return void delete error.stack;
  // Zeros mean that the original had no position, as outside Bun, so none is made up.
  if (line > 0 || column > 0) {
    define(error, "line", line, false);
    define(error, "column", column, false);
  }
  if (sourceURL) define(error, "sourceURL", sourceURL, false);
  if (Object.hasOwn(error, "stack")) error.stack = stack;
  else define(error, "stack", stack, false);
}

/** Changes the view in place, which keeps its identity. Where there is no Buffer it stays a Uint8Array. */
export function markAsBuffer(view: Uint8Array): void {
  if (NodeBuffer !== undefined) Object.setPrototypeOf(view, NodeBuffer.prototype);
}

export type ViewConstructor = new (store: ArrayBufferLike, byteOffset: number, length?: number) => ArrayBufferView;

/** Node 20 refuses to track a buffer that ends in part of an element, so that part is cut off and put back. */
export function trackingView(
  View: ViewConstructor,
  store: ArrayBuffer,
  byteOffset: number,
  step: number,
): ArrayBufferView {
  const size = store.byteLength;
  const whole = size - (size % step);
  if (whole === size || !store.resizable) return new View(store, byteOffset);
  const cut = new Uint8Array(store.slice(whole));
  store.resize(whole);
  const view = new View(store, byteOffset);
  store.resize(size);
  new Uint8Array(store).set(cut, whole);
  return view;
}

export function resizableCopy(bytes: Uint8Array, maxByteLength: number): ArrayBuffer {
  const store = new ArrayBuffer(bytes.length, { maxByteLength });
  new Uint8Array(store).set(bytes);
  return store;
}
