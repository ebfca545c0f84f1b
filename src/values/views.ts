import { Refusal } from "../core/errors.ts";
import { hasOwn } from "../core/intrinsics.ts";
import type { SerializeOptions } from "../core/options.ts";
import { BUN_VERSION, builtin, NodeBuffer } from "../core/platform.ts";
import { canSkipIndices, namedKeysOf } from "./array-keys.ts";
import type { Extent } from "./coverage.ts";
import { getterOf, Kind, kindOf, slot } from "./kinds.ts";
import { attempt, OMIT } from "./properties.ts";

/** View constructors. A view's type is its position here. */
export const VIEW_NAMES: readonly string[] = [
  "DataView",
  "Int8Array",
  "Uint8Array",
  "Uint8ClampedArray",
  "Int16Array",
  "Uint16Array",
  "Int32Array",
  "Uint32Array",
  "Float32Array",
  "Float64Array",
  "BigInt64Array",
  "BigUint64Array",
  "Float16Array",
];

/** Bytes per element, by type. */
export const ELEMENT_BYTES: readonly number[] = [1, 1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8, 2];

export enum ViewType {
  DataView = 0,
  Uint8Array = 2,
}

/** What a view really is, whatever its class overrides. */
export interface ViewFacts {
  readonly type: ViewType;
  readonly store: ArrayBuffer;
  readonly byteOffset: number;
  readonly byteLength: number;
  readonly isBuffer: boolean;
}

const TypedArray: Uint8ArrayConstructor = /* @__PURE__ */ Object.getPrototypeOf(Uint8Array);

/** The getters that say what a view is and where it lies. Calling them is several times quicker than `slot`. */
interface ViewGetters {
  readonly buffer: { get(this: object): ArrayBuffer };
  readonly byteOffset: { get(this: object): number };
  readonly byteLength: { get(this: object): number };
  readonly [Symbol.toStringTag]: { get(this: object): string | undefined };
}

const OF_DATA_VIEW: ViewGetters = /* @__PURE__ */ Object.getOwnPropertyDescriptors(DataView.prototype) as never;
const OF_TYPED_ARRAY: ViewGetters = /* @__PURE__ */ Object.getOwnPropertyDescriptors(TypedArray.prototype) as never;

/** A view's length in bytes, or -1 if it is detached or out of bounds. */
function byteLengthOf(view: ArrayBufferView, type: ViewType): number {
  try {
    const byteLength = (type === ViewType.DataView ? OF_DATA_VIEW : OF_TYPED_ARRAY).byteLength.get.call(view);
    // Where a DataView's getter throws, a typed array's says 0. Its methods do throw.
    if (byteLength === 0 && type !== ViewType.DataView) TypedArray.prototype.at.call(view, 0);
    return byteLength;
  } catch {
    return -1;
  }
}

export function factsOf(view: ArrayBufferView): ViewFacts {
  const type = VIEW_NAMES.indexOf(OF_TYPED_ARRAY[Symbol.toStringTag].get.call(view) ?? "DataView");
  const byteLength = byteLengthOf(view, type);
  if (byteLength < 0) throw new Refusal("UNCLONEABLE", "cannot clone a detached or out-of-bounds view");
  const getters = type === ViewType.DataView ? OF_DATA_VIEW : OF_TYPED_ARRAY;
  return {
    type,
    store: getters.buffer.get.call(view),
    byteOffset: getters.byteOffset.get.call(view),
    byteLength,
    isBuffer: type === ViewType.Uint8Array && NodeBuffer?.isBuffer(view) === true,
  };
}

/** Returns `Kind.ArrayBuffer` or `Kind.SharedArrayBuffer`, with a shortcut for a plain ArrayBuffer. */
export function kindOfStore(store: ArrayBufferLike): Kind {
  return Object.getPrototypeOf(store) === ArrayBuffer.prototype ? Kind.ArrayBuffer : kindOf(store);
}

function storeType(kind: Kind): { prototype: object } {
  return kind === Kind.ArrayBuffer ? ArrayBuffer : SharedArrayBuffer;
}

/** A view of part of a store. An immutable store is copied, because Node 26 refuses it as the source of a `set`. */
export function rangeOf(store: ArrayBufferLike, byteOffset: number, byteLength: number): Uint8Array {
  const bytes = new Uint8Array(store, byteOffset, byteLength);
  return isImmutable(store) ? bytes.slice() : bytes;
}

/** All the bytes of an ArrayBuffer or SharedArrayBuffer, as `rangeOf` gives them. */
export function contentOf(store: ArrayBufferLike, kind: Kind): Uint8Array {
  return rangeOf(store, 0, extentOfStore(store, kind).end);
}

const IS_RESIZABLE: (() => boolean) | undefined = /* @__PURE__ */ getterOf(ArrayBuffer, "resizable");

/** `undefined` for a store that cannot grow. */
export function maxByteLengthOf(store: ArrayBufferLike, kind: Kind): number | undefined {
  const canGrow = kind === Kind.ArrayBuffer ? IS_RESIZABLE?.call(store) : slot(SharedArrayBuffer, "growable", store);
  return canGrow === true ? slot(storeType(kind), "maxByteLength", store) : undefined;
}

/** Whether this is an ArrayBuffer that can never be written to, which only the newest runtimes have. */
export function isImmutable(store: ArrayBufferLike): boolean {
  return (store as { immutable?: boolean }).immutable === true;
}

/** Whether a view follows its buffer's length. No API says so, so this resizes the buffer by one element and back. */
export function tracksLength(view: ArrayBufferView, { type, store, byteOffset, byteLength }: ViewFacts): boolean {
  const step = ELEMENT_BYTES[type];
  const end = byteOffset + byteLength;
  const size = store.byteLength;
  if (end + step <= size) return false;
  const grows = end + step <= store.maxByteLength;
  // Assume that it does where we cannot try: shared memory cannot shrink again, and an empty view at the buffer's
  // maximum behaves the same either way.
  if (!store.resizable || (!grows && byteLength === 0)) return true;
  const trial = grows ? end + step : end - step;
  const cut = new Uint8Array(store.slice(trial));
  // The memory of a WebAssembly module only grows, and by whole pages, so it is treated as shared memory is.
  if (attempt(() => store.resize(trial)) === OMIT) return true;
  const tracks = byteLengthOf(view, type) === trial - byteOffset;
  store.resize(size);
  new Uint8Array(store, 0, size).set(cut, size - cut.length);
  return tracks;
}

/** All of an ArrayBuffer or SharedArrayBuffer, which must not be detached. */
export function extentOfStore(store: ArrayBufferLike, kind: Kind): Extent {
  try {
    return { start: 0, end: new Uint8Array(store, 0, slot(storeType(kind), "byteLength", store)).length };
  } catch {
    throw new Refusal("UNCLONEABLE", "cannot clone a detached ArrayBuffer");
  }
}

export function extentOfView({ byteOffset, byteLength }: ViewFacts): Extent {
  return { start: byteOffset, end: byteOffset + byteLength };
}

/** Views that `binary: "view"` made of a payload. The rest of their store is other data. */
export const borrowedViews: WeakSet<object> = /* @__PURE__ */ new WeakSet();

const pools: WeakMap<object, boolean> = /* @__PURE__ */ new WeakMap();

/**
 * Detects Buffer's pool on Node 20, which lacks `isMarkedAsUntransferable` but ignores a pool in a transfer list.
 * Listed twice, any other store makes Node 20 throw before anything is moved. Other runtimes would detach it.
 */
function isPassedOver(store: ArrayBuffer): boolean {
  try {
    structuredClone(0, { transfer: [store, store] });
    return true;
  } catch (error) {
    // Without `structuredClone`, the caller's check of the size has to be enough.
    return error instanceof ReferenceError;
  }
}

/** Whether this is one of the stores that Node cuts small Buffers from. Node marks those as untransferable. */
function isPool(store: ArrayBuffer): boolean {
  const isMarked = builtin("node:worker_threads")?.isMarkedAsUntransferable;
  if (isMarked !== undefined) return isMarked(store);
  if (store.byteLength !== 8192 && store.byteLength !== NodeBuffer?.poolSize) return false;
  const versions = globalThis.process?.versions;
  if (!versions?.node?.startsWith("20.") || versions.bun || versions.deno) return false;
  if (!pools.has(store)) pools.set(store, isPassedOver(store));
  return pools.get(store) as boolean;
}

/**
 * The option `backingStores`, or `"shown-buffers"`, which `clone` and ports use. That rule is `"shown"` for Buffers and
 * views of Node's pool, and `"whole"` for all other views.
 */
export type StoreRule = NonNullable<SerializeOptions["backingStores"]> | "shown-buffers";

/** Whether a view is to be copied without the rest of its store. */
export function isTrimmed(view: object, facts: ViewFacts, rule: StoreRule): boolean {
  if (rule === "whole" || facts.byteLength >= facts.store.byteLength) return false;
  return (
    (rule !== "trim-buffers" && rule !== "shown-buffers") ||
    facts.isBuffer ||
    borrowedViews.has(view) ||
    isPool(facts.store)
  );
}

/** Whether trimmed views that overlap, or whose ArrayBuffer the value has too, still share their memory. */
export function joinsViews(rule: StoreRule): boolean {
  return rule === "shown" || rule === "shown-buffers";
}

/**
 * Unless `canSkipIndices`, finding a typed array's named keys makes a string for each element. That is too slow from
 * this size on, which is the size of a stream's chunks, so such keys are then not looked for.
 */
const LISTED_MAX_BYTES = 0x1_0000;

export function canListKeysOf({ byteLength }: ViewFacts): boolean {
  return byteLength < LISTED_MAX_BYTES || canSkipIndices();
}

/** From this length, a comparison costs less than listing the keys (`npm run bench`: small-buffers and vectors). */
const COMPARED_MIN_LENGTH: number = BUN_VERSION === undefined ? 80 : 8;
/** The comparison reads the bytes too, so above this size `util.inspect` is quicker. */
const COMPARED_MAX_BYTES = 0x2000;

/** Whether this runtime's deep equality looks at the named keys of typed arrays. It is found out on first use. */
let comparesKeys: boolean | undefined;

/** Proves that a view has no named keys by deep equality with a fresh view, which makes no string for each index. */
function equalsItsTwin(view: object, { byteLength, type }: ViewFacts): boolean {
  if (byteLength < COMPARED_MIN_LENGTH * ELEMENT_BYTES[type] || byteLength > COMPARED_MAX_BYTES) return false;
  const isEqual = builtin("node:util")?.isDeepStrictEqual;
  comparesKeys ??= isEqual?.(Object.assign(new Uint8Array(1), { key: 0 }), new Uint8Array(1)) === false;
  return comparesKeys && isEqual?.(view, Object.getPrototypeOf(view).subarray.call(view)) === true;
}

/**
 * Whether a view has no named keys. Without `looksHard`, or if listing the keys costs too much, this checks only for
 * own properties that hide the view's getters, such as `length`.
 */
export function isBareView(view: object, facts: ViewFacts, looksHard: boolean): boolean {
  if (hasOwn(view, "length") || hasOwn(view, "byteLength") || hasOwn(view, "byteOffset") || hasOwn(view, "buffer"))
    return false;
  if (!looksHard || equalsItsTwin(view, facts) || !canListKeysOf(facts)) return true;
  return namedKeysOfTypedArray(view, facts).length === 0;
}

/** The enumerable own keys, other than indices, of an object that is no container, such as a view or a Date. */
export function namedKeysOfLeaf(leaf: object): readonly string[] {
  const facts = ArrayBuffer.isView(leaf) ? factsOf(leaf) : undefined;
  if (facts === undefined || facts.type === ViewType.DataView)
    return Object.keys(leaf).slice(kindOf(leaf) === Kind.String ? String.prototype.valueOf.call(leaf).length : 0);
  return namedKeysOfTypedArray(leaf, facts);
}

function namedKeysOfTypedArray(view: object, { byteLength, type }: ViewFacts): readonly string[] {
  try {
    return namedKeysOf(view, byteLength / ELEMENT_BYTES[type]);
  } catch (error) {
    throw error instanceof RangeError
      ? new Refusal("LIMIT", "this runtime cannot list the keys of so long a view")
      : error;
  }
}
