// Builds values from untrusted input: no setter runs, and a few bytes cannot claim much memory.
import { copyOf } from "../bytes/memory.ts";
import { DecodeError } from "../core/errors.ts";
import { define, hasOwn } from "../core/intrinsics.ts";
import { NodeBuffer } from "../core/platform.ts";
import { indexIn } from "./array-keys.ts";
import { globalType } from "./keys.ts";
import { attempt, OMIT } from "./properties.ts";
import { ELEMENT_BYTES, VIEW_NAMES, type ViewType } from "./views.ts";

const LAST_INDEX = 0xfffffffe;

/** A container that is being filled. */
export interface Filling {
  readonly target: object;
  /** The engine is taken to have allocated a slot for each index below this. */
  slotCount: number;
  /** Whether `makeSparse` has moved the target's elements to a hash table. */
  isSparse: boolean;
}

export function fillingOf(target: object): Filling {
  return { target, slotCount: 0, isSparse: false };
}

/**
 * Engines allocate a slot for every index up to a moderately large one, so a few bytes could claim megabytes.
 * Touching the last index moves the elements to a hash table for good. An array ends up with at least `minLength`,
 * which must not be 0: V8 gives an array that is emptied its slots back.
 */
export function makeSparse(filling: Filling, minLength: number): void {
  const target = filling.target as unknown[];
  filling.isSparse = true;
  const length = Array.isArray(target) ? Math.max(target.length, minLength) : -1;
  define(target, LAST_INDEX, 0, true);
  delete target[LAST_INDEX];
  if (length >= 0) target.length = length;
}

/** Adds an element to an array that may not have been allocated at its declared length. `isPlain` says that it inherits none. */
export function addElement(filling: Filling, index: number, value: unknown, isPlain: boolean): void {
  const array = filling.target as unknown[];
  if (index > array.length && !filling.isSparse) makeSparse(filling, index + 1);
  if (isPlain) array[index] = value;
  else define(array, index, value, true);
}

/** Gives such an array its declared `length`, once it has all its elements. */
export function endElements(filling: Filling, length: number): void {
  const array = filling.target as unknown[];
  if (array.length >= length) return;
  if (!filling.isSparse) makeSparse(filling, length);
  array.length = length;
}

/** Says whether `count` more slots may be allocated for elements that may never come. */
export interface SlotBudget {
  takeSlots(count: number): boolean;
}

/** Stores under an integer key. The slots below it are charged to the budget, or else the target is made sparse. */
export function setElement(filling: Filling, index: number, value: unknown, budget: SlotBudget): void {
  const target = filling.target as unknown[];
  if (index >= filling.slotCount && !filling.isSparse) {
    if (budget.takeSlots(index + 1 - filling.slotCount)) filling.slotCount = index + 1;
    else makeSparse(filling, index + 1);
  }
  if (index in target) define(target, index, value, true);
  else target[index] = value;
}

/** Stores under any key but an array's `length`, without running a setter. `isPlain` means a plain object. */
export function setProperty(
  filling: Filling,
  key: string | number,
  value: unknown,
  isPlain: boolean,
  budget: SlotBudget,
): void {
  const target = filling.target as Record<string, unknown>;
  const index = typeof key === "string" ? indexIn(key) : key;
  if (index >>> 0 === index && index <= LAST_INDEX) setElement(filling, index, value, budget);
  else if (!(isPlain ? hasOwn(Object.prototype, key) : key in target)) target[key] = value;
  else if (key !== "length" || !Array.isArray(target)) define(target, key, value, true);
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

/** A view of `store`, for the record at the offset `at`. Without `byteLength`, it follows the store's length. */
export function checkedView(
  type: ViewType,
  store: ArrayBuffer,
  byteOffset: number,
  byteLength: number | undefined,
  at: number,
): ArrayBufferView {
  const View = globalType<ViewConstructor>(VIEW_NAMES[type], at);
  const step = ELEMENT_BYTES[type];
  const length = byteLength ?? 0;
  if (byteOffset % step !== 0 || length % step !== 0 || byteOffset + length > store.byteLength)
    throw new DecodeError("MALFORMED", "a view is misaligned or outside its buffer", at);
  return byteLength === undefined
    ? trackingView(View, store, byteOffset, step)
    : new View(store, byteOffset, byteLength / step);
}

/** Whether a view can be made of `value`. Only an ArrayBuffer or a SharedArrayBuffer will do, of any realm. */
export function isStore(value: unknown): value is ArrayBuffer {
  return attempt(() => new DataView(value as ArrayBuffer)) !== OMIT;
}

/** The RegExp of the record at the offset `at`. */
export function checkedRegExp(source: string, flags: string, at: number): RegExp {
  try {
    return new RegExp(source, flags);
  } catch (cause) {
    throw new DecodeError("MALFORMED", "invalid RegExp", at, { cause });
  }
}

/** Where the runtime has no immutable ArrayBuffers, the copy is an ordinary one. */
export function immutableCopy(bytes: Uint8Array): ArrayBuffer {
  const store: ArrayBuffer & { transferToImmutable?(): ArrayBuffer } = copyOf(bytes).buffer;
  return store.transferToImmutable?.() ?? store;
}

export function resizableCopy(bytes: Uint8Array, maxByteLength: number): ArrayBuffer {
  const store = new ArrayBuffer(bytes.length, { maxByteLength });
  new Uint8Array(store).set(bytes);
  return store;
}
