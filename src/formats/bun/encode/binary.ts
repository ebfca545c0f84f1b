import { BULK_BYTES, type Writer } from "../../../bytes/writer.ts";
import type { Extent } from "../../../values/coverage.ts";
import { type Kind, kindOf } from "../../../values/kinds.ts";
import {
  ELEMENT_BYTES,
  extentOfStore,
  extentOfView,
  factsOf,
  maxByteLengthOf,
  tracksLength,
} from "../../../values/views.ts";
import { canRunNoMoreCode, keysLeftIn, LOOKAHEAD } from "../../../walk/borrow.ts";
import { type Excerpt, excerptOf, type Rewriter } from "../../../walk/partial-views.ts";
import { Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { Envelope } from "./envelope.ts";
import { delegate } from "./leaves.ts";
import { Phase, type WriteLevel } from "./level.ts";

function keysLeft({ source, phase, keys, index, length }: WriteLevel): readonly string[] | undefined {
  if (phase === Phase.Elements) return keysLeftIn(source, index, length);
  return phase === Phase.Properties && keys.length - index <= LOOKAHEAD ? keys.slice(index) : undefined;
}

/** Writes the content of a store or view. It must be the last thing that its record reads from the value. */
function writeContent({ out, trail, envelope, references, gaps }: Encoder, bytes: Uint8Array): void {
  // The envelope's scan visits the value again after the walk, and could run user code, so it rules out borrowing.
  const mayScan = envelope !== undefined && !(envelope.isInReverseOrder && references === undefined);
  const mayBorrow = bytes.length >= BULK_BYTES && !mayScan && gaps?.isEmpty !== false;
  if (mayBorrow && canRunNoMoreCode(trail, keysLeft)) out.insert(out.offset, bytes);
  else out.raw(bytes);
}

/** Layout: tag, `u64` byteLength, `u64` maxByteLength if resizable. The content is to follow. */
function openStore(encoder: Encoder, extent: Extent, step: number, maxEnd: number | undefined): Excerpt {
  const { out, objects } = encoder;
  const excerpt = excerptOf(extent, step, maxEnd, objects.size - 1, out.offset);
  out.u8(maxEnd === undefined ? Tag.ArrayBuffer : Tag.ResizableBuffer);
  out.u64(extent.end - extent.start);
  if (maxEnd === undefined) return excerpt;
  encoder.reserveAddressSpace(maxEnd - extent.start);
  out.u64(maxEnd - extent.start);
  return excerpt;
}

/** A SharedArrayBuffer is written as a copy of its content. */
export function writeArrayBuffer(encoder: Encoder, store: ArrayBufferLike, kind: Kind): void {
  const excerpt = openStore(encoder, extentOfStore(store, kind), 1, maxByteLengthOf(store, kind));
  encoder.writeExcerpt(store, excerpt, true, (bytes) => writeContent(encoder, bytes));
}

/** Layout: tag, `u8` kind, `u64` byteOffset, `u64` byteLength, buffer. The view is pooled after its buffer. */
export function writeView(encoder: Encoder, view: ArrayBufferView): void {
  const { out, objects } = encoder;
  if (encoder.isWritten(view)) return void encoder.enter(view, false);
  const facts = factsOf(view);
  const { store, byteOffset, byteLength } = facts;
  const kind = kindOf(store);
  const isCutOut = encoder.isCutOut(view, facts) && !encoder.isCarried(store, kind);
  const maxByteLength = maxByteLengthOf(store, kind);
  const mayTrack = maxByteLength !== undefined && (!isCutOut || encoder.settings.backingStores === "shown");
  const tracks = mayTrack && tracksLength(view, facts);
  out.u8(Tag.View);
  out.u8(facts.type);
  const offsetAt = out.offset;
  out.u64(isCutOut ? 0 : byteOffset);
  if (tracks) {
    // A byteLength with all 64 bits set marks a view that follows its buffer's length.
    out.u32(-1);
    out.u32(-1);
  } else out.u64(byteLength);
  let excerpt: Excerpt | undefined;
  if (isCutOut) {
    objects.skip();
    if (tracks) delegate(encoder, store, kind);
    excerpt = openStore(encoder, extentOfView(facts), ELEMENT_BYTES[facts.type], tracks ? maxByteLength : undefined);
    excerpt.offsetAt = offsetAt;
  } else if (encoder.enter(store, false) && !delegate(encoder, store, kind))
    excerpt = openStore(encoder, extentOfStore(store, kind), 1, maxByteLength);
  if (facts.isBuffer) {
    encoder.envelope ??= new Envelope();
    encoder.envelope.noteBuffer(view, objects.size, encoder);
  }
  objects.intern(view);
  if (excerpt !== undefined) encoder.writeExcerpt(store, excerpt, !isCutOut, (bytes) => writeContent(encoder, bytes));
}

/** Patches the records of Bun's format when overlapping views are joined. */
export function rewriterOf(out: Writer): Rewriter {
  return {
    storeHead(_, byteLength, maxByteLength): Uint8Array {
      const sizes = BigUint64Array.from(
        maxByteLength === undefined ? [byteLength] : [byteLength, maxByteLength],
        BigInt,
      );
      return Uint8Array.of(sizes.length === 1 ? Tag.ArrayBuffer : Tag.ResizableBuffer, ...new Uint8Array(sizes.buffer));
    },
    moveView: (offsetAt, byteOffset) => out.view.setBigUint64(offsetAt, BigInt(byteOffset), true),
  };
}
