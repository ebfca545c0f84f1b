import { type Kind, kindOf } from "../../../values/kinds.ts";
import { contentOf, factsOf, isTrimmed, maxByteLengthOf, rangeOf, tracksLength } from "../../../values/views.ts";
import { Tag } from "../tags.ts";
import { writeContent } from "./borrow.ts";
import type { Encoder } from "./encoder.ts";
import { Envelope } from "./envelope.ts";
import { delegate } from "./host.ts";

/** Layout: tag, `u64` byteLength, `u64` maxByteLength if resizable. Returns the bytes that are to follow. */
function openStore(encoder: Encoder, bytes: Uint8Array, maxByteLength: number | undefined): Uint8Array {
  const { out } = encoder;
  out.u8(maxByteLength === undefined ? Tag.ArrayBuffer : Tag.ResizableBuffer);
  out.u64(bytes.length);
  if (maxByteLength === undefined) return bytes;
  encoder.reserveAddressSpace(maxByteLength);
  out.u64(maxByteLength);
  return bytes;
}

/** A SharedArrayBuffer is written as a copy of its content. */
export function writeArrayBuffer(encoder: Encoder, store: ArrayBufferLike, kind: Kind): void {
  writeContent(encoder, openStore(encoder, contentOf(store, kind), maxByteLengthOf(store, kind)));
}

/** Layout: tag, `u8` kind, `u64` byteOffset, `u64` byteLength, buffer. The view is pooled after its buffer. */
export function writeView(encoder: Encoder, view: ArrayBufferView): void {
  const { out, objects } = encoder;
  if (encoder.isWritten(view)) return void encoder.enter(view, false);
  const facts = factsOf(view);
  const { store, byteOffset, byteLength } = facts;
  const kind = kindOf(store);
  const trims = isTrimmed(view, facts, encoder.settings.backingStores) && !encoder.hooks.claims(store, kind);
  const maxByteLength = trims ? undefined : maxByteLengthOf(store, kind);
  out.u8(Tag.View);
  out.u8(facts.type);
  out.u64(trims ? 0 : byteOffset);
  if (maxByteLength !== undefined && tracksLength(view, facts)) {
    // All 64 bits are set.
    out.u32(-1);
    out.u32(-1);
  } else out.u64(byteLength);
  let content: Uint8Array | undefined;
  if (trims) {
    objects.skip();
    content = openStore(encoder, rangeOf(store, byteOffset, byteLength), undefined);
  } else if (encoder.enter(store, false) && !delegate(encoder, store, kind)) {
    content = openStore(encoder, contentOf(store, kind), maxByteLength);
  }
  if (facts.isBuffer) {
    encoder.envelope ??= new Envelope();
    encoder.envelope.noteBuffer(view, objects.size, encoder);
  }
  objects.intern(view);
  if (content !== undefined) writeContent(encoder, content);
}
