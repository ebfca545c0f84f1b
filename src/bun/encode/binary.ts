import { LARGE_BYTES } from "../../bytes/writer.ts";
import { Refusal } from "../../core/errors.ts";
import { NO_WRITE_HOOKS } from "../../core/hooks.ts";
import { MAX_RESERVED_BYTES, reservedBytes } from "../../core/options.ts";
import { NodeBuffer } from "../../core/platform.ts";
import { type Kind, kindOf } from "../../values/kinds.ts";
import {
  contentOf,
  factsOf,
  isTrimmed,
  liveFactsOf,
  maxByteLengthOf,
  tracksLength,
  type ViewFacts,
} from "../../values/views.ts";
import { Mark, Tag } from "../tags.ts";
import { writeContent } from "./borrow.ts";
import type { Encoder } from "./encoder.ts";
import { Envelope } from "./envelope.ts";
import { delegate } from "./host.ts";

/** A view's record and its store's, without the content. */
const VIEW_HEAD_BYTES = 27;

/** Layout: tag, `u64` byteLength, `u64` maxByteLength if resizable. Returns the bytes that are to follow. */
function openStore(encoder: Encoder, bytes: Uint8Array, maxByteLength: number | undefined): Uint8Array {
  const { out } = encoder;
  out.u8(maxByteLength === undefined ? Tag.ArrayBuffer : Tag.ResizableBuffer);
  out.u64(bytes.length);
  if (maxByteLength === undefined) return bytes;
  encoder.reservedBytes += reservedBytes(maxByteLength);
  if (encoder.reservedBytes > MAX_RESERVED_BYTES) throw new Refusal("LIMIT", "resizable buffers reserve over 64 GiB");
  out.u64(maxByteLength);
  return bytes;
}

/** Shared memory is copied. */
export function writeArrayBuffer(encoder: Encoder, store: ArrayBufferLike, kind: Kind): void {
  writeContent(encoder, openStore(encoder, contentOf(store, kind), maxByteLengthOf(store, kind)));
}

/**
 * For the fast lane, which keeps no trail: writes a view if that cannot be refused and no Buffer is to be looked for.
 * Returns the offset after it, or else 0.
 */
export function putSmallView(encoder: Encoder, view: ArrayBufferView, at: number): number {
  const { out, settings, hooks } = encoder;
  if (hooks !== NO_WRITE_HOOKS || (!settings.tree && NodeBuffer?.isBuffer(view))) return 0;
  const facts = liveFactsOf(view);
  if (facts?.store.resizable !== false) return 0;
  const { byteLength } = isTrimmed(view, facts, settings.backingStores) ? facts : facts.store;
  if (byteLength >= LARGE_BYTES || at + VIEW_HEAD_BYTES + byteLength > out.limit) return 0;
  out.offset = at;
  writeView(encoder, view, facts);
  return out.offset;
}

/** Layout: tag, `u8` kind, `u64` byteOffset, `u64` byteLength, buffer. The view is pooled after its buffer. */
export function writeView(encoder: Encoder, view: ArrayBufferView, known?: ViewFacts): void {
  const { out, objects } = encoder;
  if (encoder.isWritten(view)) return void encoder.enter(view, false);
  const facts = known ?? factsOf(view);
  const { store, byteOffset, byteLength } = facts;
  const kind = kindOf(store);
  const trims = isTrimmed(view, facts, encoder.settings.backingStores) && !encoder.hooks.claims(store, kind);
  const maxByteLength = trims ? undefined : maxByteLengthOf(store, kind);
  out.u8(Tag.View);
  out.u8(facts.type);
  out.u64(trims ? 0 : byteOffset);
  if (maxByteLength !== undefined && tracksLength(view, facts)) {
    out.u32(Mark.End);
    out.u32(Mark.End);
  } else out.u64(byteLength);
  let content: Uint8Array | undefined;
  if (trims) {
    objects.skip();
    content = openStore(encoder, new Uint8Array(store, byteOffset, byteLength), undefined);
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
