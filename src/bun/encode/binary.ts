import { Refusal } from "../../core/errors.ts";
import { MAX_RESERVED_BYTES, reservedBytes } from "../../core/options.ts";
import { NodeBuffer } from "../../core/platform.ts";
import { Kind, kindOf, slot } from "../../values/kinds.ts";
import { ELEMENT_BYTES, VIEW_NAMES } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";

const TypedArray: Uint8ArrayConstructor = /* @__PURE__ */ Object.getPrototypeOf(Uint8Array);

function storeType(kind: Kind): { prototype: object } {
  return kind === Kind.ArrayBuffer ? ArrayBuffer : SharedArrayBuffer;
}

function canGrow(store: ArrayBufferLike, kind: Kind): boolean {
  return slot(storeType(kind), kind === Kind.ArrayBuffer ? "resizable" : "growable", store);
}

/** Layout: tag, `u64` byteLength, `u64` maxByteLength if resizable, bytes. Shared memory is copied. */
export function writeArrayBuffer(encoder: Encoder, store: ArrayBufferLike, kind: Kind): void {
  const { out } = encoder;
  let bytes: Uint8Array;
  try {
    bytes = new Uint8Array(store, 0, slot(storeType(kind), "byteLength", store));
  } catch {
    throw new Refusal("UNCLONEABLE", "cannot clone a detached ArrayBuffer");
  }
  const resizable = canGrow(store, kind);
  out.u8(resizable ? Tag.ResizableBuffer : Tag.ArrayBuffer);
  out.u64(bytes.length);
  if (resizable) {
    const maxByteLength: number = slot(storeType(kind), "maxByteLength", store);
    encoder.reservedBytes += reservedBytes(maxByteLength);
    if (encoder.reservedBytes > MAX_RESERVED_BYTES) throw new Refusal("LIMIT", "resizable buffers reserve over 64 GiB");
    out.u64(maxByteLength);
  }
  out.raw(bytes);
}

/** A view's length in bytes, or -1 if it is detached or out of bounds. */
function byteLengthOf(view: ArrayBufferView, viewKind: number): number {
  try {
    const byteLength: number = slot(viewKind === 0 ? DataView : TypedArray, "byteLength", view);
    // Where a DataView's getter throws, a typed array's says 0. Its methods do throw.
    if (byteLength === 0 && viewKind !== 0) TypedArray.prototype.at.call(view, 0);
    return byteLength;
  } catch {
    return -1;
  }
}

/** Nothing tells whether a view follows its buffer's length, so this resizes the buffer by one element and back. */
function tracksLength(view: ArrayBufferView, viewKind: number, byteOffset: number, store: ArrayBuffer): boolean {
  const byteLength = byteLengthOf(view, viewKind);
  const step = ELEMENT_BYTES[viewKind];
  const end = byteOffset + byteLength;
  const size = store.byteLength;
  if (end + step <= size) return false;
  const grows = end + step <= store.maxByteLength;
  // Shared memory cannot be put back, and an empty view at the maximum behaves the same either way.
  if (!store.resizable || (!grows && byteLength === 0)) return true;
  const trial = grows ? end + step : end - step;
  const cut = new Uint8Array(store.slice(trial));
  store.resize(trial);
  const tracks = byteLengthOf(view, viewKind) === trial - byteOffset;
  store.resize(size);
  new Uint8Array(store, 0, size).set(cut, size - cut.length);
  return tracks;
}

/** Layout: tag, `u8` kind, `u64` byteOffset, `u64` byteLength, buffer. The view is pooled after its buffer. */
export function writeView(encoder: Encoder, view: ArrayBufferView): void {
  const { out, objects, backingStores } = encoder;
  const index = objects.indexOf(view);
  if (index >= 0) {
    encoder.writeReference(index);
    return;
  }
  const viewKind = VIEW_NAMES.indexOf(Reflect.get(TypedArray.prototype, Symbol.toStringTag, view) ?? "DataView");
  const byteLength = byteLengthOf(view, viewKind);
  if (byteLength < 0) throw new Refusal("UNCLONEABLE", "cannot clone a detached or out-of-bounds view");
  const type = viewKind === 0 ? DataView : TypedArray;
  const store: ArrayBuffer = slot(type, "buffer", view);
  const byteOffset: number = slot(type, "byteOffset", view);
  const storeKind = kindOf(store);
  const isBuffer = NodeBuffer?.isBuffer(view);
  const trims =
    (backingStores === "trim" || (isBuffer && backingStores === "trim-buffers")) &&
    byteLength < store.byteLength &&
    !encoder.foreign?.claims(store, storeKind);
  out.u8(Tag.View);
  out.u8(viewKind);
  out.u64(trims ? 0 : byteOffset);
  if (!trims && canGrow(store, storeKind) && tracksLength(view, viewKind, byteOffset, store)) {
    out.u32(Mark.End);
    out.u32(Mark.End);
  } else out.u64(byteLength);
  if (trims) {
    objects.skip();
    out.u8(Tag.ArrayBuffer);
    out.u64(byteLength);
    out.raw(new Uint8Array(store, byteOffset, byteLength));
  } else if (encoder.enter(store) && !encoder.delegate(store, storeKind)) writeArrayBuffer(encoder, store, storeKind);
  objects.intern(view);
  if (isBuffer) encoder.buffers.push(view);
}
