import { copyOf } from "../../../bytes/memory.ts";
import { checkedView, isStore } from "../../../values/construct.ts";
import { VIEW_NAMES, ViewType } from "../../../values/views.ts";
import { Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";

export function readArrayBuffer(decoder: Decoder, tag: Tag): ArrayBuffer {
  const { input } = decoder;
  const byteLength = input.u64();
  if (tag === Tag.ArrayBuffer) return copyOf(input.borrow(byteLength)).buffer;
  const at = input.offset;
  return decoder.readResizable(byteLength, input.u64(), at);
}

function readStore(decoder: Decoder): ArrayBuffer {
  const { input } = decoder;
  const at = input.offset;
  const tag = input.u8();
  if (tag === Tag.ArrayBuffer || tag === Tag.ResizableBuffer) return decoder.objects.add(readArrayBuffer(decoder, tag));
  const store = tag === Tag.Reference ? decoder.readReference() : decoder.delegate(tag);
  return isStore(store) ? store : input.fail("MALFORMED", "a view has no buffer", at);
}

/**
 * Reads a Uint8Array that fills a store of its own, as most do. The engine keeps a short one inside the object, which is much
 * cheaper for as long as nobody asks for its store. Returns `undefined`, having read nothing, for any other view.
 */
function readWholeBytes(decoder: Decoder, byteLength: number): Uint8Array | undefined {
  const { input, objects } = decoder;
  const at = input.offset;
  if (at + 9 + byteLength > input.end || input.u8() !== Tag.ArrayBuffer || input.u64() !== byteLength) {
    input.offset = at;
    return undefined;
  }
  objects.add(undefined);
  return decoder.readBytes(byteLength);
}

export function readView(decoder: Decoder): ArrayBufferView {
  const { input } = decoder;
  const at = input.offset - 1;
  const kind = input.choice("view kind", VIEW_NAMES.length - 1);
  const byteOffset = input.u64();
  const byteLength = input.u64();
  const bytes = kind === ViewType.Uint8Array && byteOffset === 0 && readWholeBytes(decoder, byteLength);
  if (bytes) return bytes;
  // All 64 bits are set for a view that follows its buffer's length.
  const isUnbounded = byteLength > Number.MAX_SAFE_INTEGER && input.view.getBigInt64(input.offset - 8) === -1n;
  const store = readStore(decoder);
  const tracks = isUnbounded && (store.resizable || (store as { growable?: boolean }).growable);
  return checkedView(kind, store, byteOffset, tracks ? undefined : byteLength, at);
}
