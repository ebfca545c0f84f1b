import { afterVarint, varintBytes } from "../../../bytes/varint.ts";
import { Refusal } from "../../../core/errors.ts";
import { Kind, kindOf } from "../../../values/kinds.ts";
import {
  ELEMENT_BYTES,
  extentOfStore,
  extentOfView,
  factsOf,
  isImmutable,
  maxByteLengthOf,
  rangeOf,
  tracksLength,
  VIEW_NAMES,
  type ViewFacts,
} from "../../../values/views.ts";
import { type Excerpt, excerptOf, replaceStore } from "../../../walk/partial-views.ts";
import { HOST_VIEW_TYPES, VIEW_KINDS } from "../layout.ts";
import { HostType, IpcSelector, Tag, ViewFlag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { writeTagged, writeVarint } from "./scalars.ts";

/** Layout: tag, varint byteLength, varint maxByteLength if resizable, bytes. `excerpt` is all or part of `store`. */
function writeStore(encoder: Encoder, store: ArrayBuffer, excerpt: Excerpt, isWhole: boolean): void {
  const { out } = encoder;
  const { start, end, maxEnd } = excerpt;
  const fixedTag = isImmutable(store) ? Tag.ImmutableBuffer : Tag.ArrayBuffer;
  writeTagged(out, maxEnd === undefined ? fixedTag : Tag.ResizableBuffer, end - start);
  if (maxEnd !== undefined) {
    if (maxEnd > 0xffff_ffff)
      throw new Refusal("UNCLONEABLE", "V8's format cannot hold a buffer that can grow to 4 GiB");
    encoder.reserveAddressSpace(maxEnd - start);
    writeVarint(out, maxEnd - start);
  }
  encoder.writeExcerpt(store, excerpt, isWhole, (bytes) => out.raw(bytes));
}

export function writeArrayBuffer(encoder: Encoder, store: ArrayBuffer): void {
  const extent = extentOfStore(store, Kind.ArrayBuffer);
  const maxEnd = maxByteLengthOf(store, Kind.ArrayBuffer);
  writeStore(encoder, store, excerptOf(extent, 1, maxEnd, encoder.objects.size - 1, encoder.out.offset), true);
}

/** Layout: tag, in a message a selector, varint type, varint byteLength, the view's own bytes. */
function writeHostView(
  { out, isMessage }: Encoder,
  { type, store, byteOffset, byteLength, isBuffer }: ViewFacts,
): void {
  out.u8(Tag.HostObject);
  if (isMessage) out.u8(IpcSelector.View);
  writeTagged(out, isBuffer ? HostType.Buffer : HOST_VIEW_TYPES[type], byteLength);
  out.raw(rangeOf(store, byteOffset, byteLength));
}

/** Layout: its buffer, tag, `u8` kind, varint byteOffset, varint byteLength, varint flags. */
function writeNativeView(encoder: Encoder, view: ArrayBufferView, facts: ViewFacts): void {
  const { out, objects } = encoder;
  const { store, byteOffset, byteLength } = facts;
  if (kindOf(store) !== Kind.ArrayBuffer)
    throw new Refusal("UNCLONEABLE", "V8's format cannot hold a native view of shared memory");
  const isCutOut = encoder.isCutOut(view, facts);
  const maxEnd = maxByteLengthOf(store, Kind.ArrayBuffer);
  const mayTrack = maxEnd !== undefined && (!isCutOut || encoder.settings.backingStores === "shown");
  const tracks = mayTrack && tracksLength(view, facts);
  const isResizable = isCutOut ? tracks : mayTrack;
  if (isCutOut) {
    const step = ELEMENT_BYTES[facts.type];
    const excerpt = excerptOf(extentOfView(facts), step, tracks ? maxEnd : undefined, objects.size, out.offset);
    objects.skip();
    writeStore(encoder, store, excerpt, false);
    // The offset comes after the view's tag and kind.
    excerpt.offsetAt = out.offset + 2;
  } else if (encoder.enter(store, false)) writeArrayBuffer(encoder, store);
  out.u8(Tag.View);
  writeTagged(out, VIEW_KINDS[facts.type], isCutOut ? 0 : byteOffset);
  writeVarint(out, tracks ? 0 : byteLength);
  out.u8((tracks ? ViewFlag.TracksLength : 0) | (isResizable ? ViewFlag.IsResizable : 0));
}

/** A native view gets its id after its buffer. */
export function writeView(encoder: Encoder, view: ArrayBufferView): void {
  if (encoder.isWritten(view)) return void encoder.enter(view, false);
  const facts = factsOf(view);
  if (encoder.isMessage && VIEW_NAMES[facts.type] === "Float16Array") {
    throw new Refusal("UNSAFE_FOR_VERSION", "Node 20 and 22 cannot read a Float16Array");
  }
  if (encoder.views === "native") writeNativeView(encoder, view, facts);
  else writeHostView(encoder, facts);
  encoder.objects.intern(view);
}

/** Call it after the walk. It lets native views that overlap share a store. */
export function joinViews({ out, partialViews, references }: Encoder): void {
  const joined = partialViews?.join(out, {
    storeHead({ storeAt }, byteLength, maxByteLength): Uint8Array {
      if (maxByteLength === undefined) return Uint8Array.of(out.bytes[storeAt], ...varintBytes(byteLength));
      return Uint8Array.of(Tag.ResizableBuffer, ...varintBytes(byteLength), ...varintBytes(maxByteLength));
    },
    moveView(offsetAt, byteOffset, isResizable): void {
      out.replace(offsetAt, 1, varintBytes(byteOffset));
      // The flags follow the length.
      if (isResizable) out.bytes[afterVarint(out.bytes, offsetAt + 1, out.offset)] |= ViewFlag.IsResizable;
    },
  });
  if (joined === undefined) return;
  references?.forEach((at, id) => {
    if (joined.indexOf(id) !== id)
      out.replace(at, afterVarint(out.bytes, at, out.offset) - at, varintBytes(joined.indexOf(id)));
  });
  for (const excerpt of joined.dropped)
    replaceStore(out, excerpt, Uint8Array.of(Tag.Reference, ...varintBytes(joined.indexOf(excerpt.index))));
}
