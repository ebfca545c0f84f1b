import { Refusal } from "../../../core/errors.ts";
import { Kind, kindOf } from "../../../values/kinds.ts";
import {
  contentOf,
  factsOf,
  isImmutable,
  isTrimmed,
  maxByteLengthOf,
  rangeOf,
  tracksLength,
  VIEW_NAMES,
  type ViewFacts,
} from "../../../values/views.ts";
import { HOST_VIEW_TYPES, VIEW_KINDS } from "../layout.ts";
import { HostType, IpcSelector, Tag, ViewFlag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { writeTagged, writeVarint } from "./scalars.ts";

/** Layout: tag, varint byteLength, varint maxByteLength if resizable, bytes. `bytes` are all or part of `store`. */
function writeStore(encoder: Encoder, store: ArrayBuffer, bytes: Uint8Array, maxByteLength: number | undefined): void {
  const { out } = encoder;
  const fixedTag = isImmutable(store) ? Tag.ImmutableBuffer : Tag.ArrayBuffer;
  writeTagged(out, maxByteLength === undefined ? fixedTag : Tag.ResizableBuffer, bytes.length);
  if (maxByteLength !== undefined) {
    if (maxByteLength > 0xffff_ffff)
      throw new Refusal("UNCLONEABLE", "V8's format cannot hold a buffer that can grow to 4 GiB");
    encoder.reserveAddressSpace(maxByteLength);
    writeVarint(out, maxByteLength);
  }
  out.raw(bytes);
}

export function writeArrayBuffer(encoder: Encoder, store: ArrayBuffer): void {
  writeStore(encoder, store, contentOf(store, Kind.ArrayBuffer), maxByteLengthOf(store, Kind.ArrayBuffer));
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
  const { out } = encoder;
  const { store, byteOffset, byteLength } = facts;
  if (kindOf(store) !== Kind.ArrayBuffer)
    throw new Refusal("UNCLONEABLE", "V8's format cannot hold a native view of shared memory");
  const trims = isTrimmed(view, facts, encoder.settings.backingStores);
  const isResizable = !trims && maxByteLengthOf(store, Kind.ArrayBuffer) !== undefined;
  const tracks = isResizable && tracksLength(view, facts);
  if (trims) {
    encoder.objects.skip();
    writeStore(encoder, store, rangeOf(store, byteOffset, byteLength), undefined);
  } else if (encoder.enter(store, false)) writeArrayBuffer(encoder, store);
  out.u8(Tag.View);
  writeTagged(out, VIEW_KINDS[facts.type], trims ? 0 : byteOffset);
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
