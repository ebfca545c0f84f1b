import { MAX_RESERVED_BYTES, reservedBytes } from "../../core/options.ts";
import { copyOf } from "../../core/platform.ts";
import { ELEMENT_BYTES, VIEW_NAMES } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { globalType } from "./host.ts";

type ViewConstructor = new (store: ArrayBufferLike, byteOffset: number, length?: number) => ArrayBufferView;

export function readArrayBuffer(decoder: Decoder, tag: Tag): ArrayBuffer {
  const { input } = decoder;
  const byteLength = input.u64();
  if (tag === Tag.ArrayBuffer) return copyOf(input.borrow(byteLength)).buffer;
  const at = input.offset;
  const maxByteLength = input.u64();
  const bytes = input.borrow(byteLength);
  if (maxByteLength < byteLength) input.fail("MALFORMED", "a buffer is longer than its maximum", at);
  decoder.reservedBytes += reservedBytes(maxByteLength);
  if (decoder.reservedBytes > MAX_RESERVED_BYTES) input.fail("LIMIT", "resizable buffers reserve over 64 GiB", at);
  const store = new ArrayBuffer(byteLength, { maxByteLength });
  new Uint8Array(store).set(bytes);
  return store;
}

function readStore(decoder: Decoder): ArrayBuffer {
  const { input } = decoder;
  const at = input.offset;
  const tag = input.tag();
  if (tag === Tag.ArrayBuffer || tag === Tag.ResizableBuffer) return decoder.remember(readArrayBuffer(decoder, tag));
  const store = tag === Tag.Reference ? decoder.readReference() : decoder.delegate(tag);
  return /ArrayBuffer]$/.test(Object.prototype.toString.call(store))
    ? (store as ArrayBuffer)
    : input.fail("MALFORMED", "a view has no buffer", at);
}

/** Node 20 refuses to track a buffer that ends in part of an element, so that part is cut off and put back. */
function trackingView(View: ViewConstructor, store: ArrayBuffer, byteOffset: number, step: number): ArrayBufferView {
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

export function readView(decoder: Decoder): ArrayBufferView {
  const { input } = decoder;
  const at = input.offset - 1;
  const kind = input.choice("view kind", VIEW_NAMES.length - 1);
  const byteOffset = input.u64();
  const byteLength = input.u64();
  // All 64 bits are set for a view that follows its buffer's length.
  const isUnbounded = byteLength > Mark.End && input.view.getBigInt64(input.offset - 8) === -1n;
  const store = readStore(decoder);
  const View = globalType<ViewConstructor>(input, VIEW_NAMES[kind], at);
  const step = ELEMENT_BYTES[kind];
  const tracks = isUnbounded && (store.resizable || (store as { growable?: boolean }).growable);
  const fixedLength = tracks ? 0 : byteLength;
  if (byteOffset % step !== 0 || fixedLength % step !== 0 || byteOffset + fixedLength > store.byteLength) {
    input.fail("MALFORMED", "a view is misaligned or outside its buffer", at);
  }
  return tracks ? trackingView(View, store, byteOffset, step) : new View(store, byteOffset, byteLength / step);
}
