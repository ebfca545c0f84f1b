// Reads the values that take a single token, and mean the same in every container.

import { allocateOutput, copyOf } from "../../../bytes/memory.ts";
import type { Reader } from "../../../bytes/reader.ts";
import { NodeBuffer } from "../../../core/platform.ts";
import { checkedView, markAsBuffer } from "../../../values/construct.ts";
import { borrowedViews, ViewType } from "../../../values/views.ts";
import { carriedObject } from "../../../walk/payload-reader.ts";
import { BinaryKind, Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";

export function isNumberTag(tag: number): boolean {
  return tag < Tag.ShortText || (tag >= Tag.Uint8 && tag <= Tag.Double);
}

/** The size of the body of each tag from `Tag.Uint8` to `Tag.Double`. */
const NUMBER_BYTES: Uint8Array = /* @__PURE__ */ Uint8Array.of(1, 2, 3, 6, 1, 2, 4, 2, 4, 4, 8);

/** Reads the body of a tag that `isNumberTag`. */
export function readNumber(input: Reader, tag: Tag): number {
  if (tag < Tag.ShortText) return tag;
  const { view } = input;
  const byteLength = NUMBER_BYTES[tag - Tag.Uint8];
  const at = input.take(byteLength);
  if (tag === Tag.Double) return view.getFloat64(at, true);
  // Read the four bytes that end where the number does, and shift the extra ones out. This never reads before the
  // input, since at least a tag and the two bytes of the block's head come first.
  const word = view.getInt32(at + byteLength - 4, true);
  if (tag <= Tag.Uint24) return word >>> (32 - 8 * byteLength);
  if (tag === Tag.Uint48) return (word >>> 0) * 0x1_0000 + view.getUint16(at, true);
  const integer = word >> (32 - 8 * byteLength);
  return tag <= Tag.Int32 ? integer : integer / (tag === Tag.Millionths32 ? 1e6 : 100);
}

/** Like `checkedView`, but `kind` may also be `BinaryKind.Buffer`. */
export function viewOf(
  kind: number,
  store: ArrayBuffer,
  byteOffset: number,
  byteLength: number | undefined,
  at: number,
): ArrayBufferView {
  const view = checkedView(kind === BinaryKind.Buffer ? ViewType.Uint8Array : kind, store, byteOffset, byteLength, at);
  if (kind === BinaryKind.Buffer) markAsBuffer(view as Uint8Array);
  return view;
}

/** Makes a binary object of `bytes`. If they are a view of the input, only a Buffer or Uint8Array avoids a copy. */
export function binaryOf(kind: number, bytes: Uint8Array, at: number): object {
  if (kind === BinaryKind.Buffer) markAsBuffer(bytes);
  if (kind === BinaryKind.Buffer || kind === ViewType.Uint8Array) return bytes;
  const store = (borrowedViews.has(bytes) ? copyOf(bytes).buffer : bytes.buffer) as ArrayBuffer;
  return kind === BinaryKind.ArrayBuffer ? store : viewOf(kind, store, 0, bytes.length, at);
}

/** Up to this size, as that of a hash or an id, a loop is quicker than making a view of the input to copy from. */
const HAND_COPIED_BYTES = 64;

/** Layout: `u8` kind, varint length, bytes. */
function readBinary(decoder: Decoder): object {
  const { input } = decoder;
  const at = input.offset - 1;
  const kind = input.choice("kind of binary object", BinaryKind.ArrayBuffer);
  const byteLength = input.varint();
  const isBuffer = kind === BinaryKind.Buffer && NodeBuffer !== undefined;
  if (byteLength > HAND_COPIED_BYTES || decoder.mayBorrow || !(isBuffer || kind === ViewType.Uint8Array))
    return binaryOf(kind, decoder.readBytes(byteLength), at);
  const from = input.take(byteLength);
  const { bytes } = input;
  const copy = isBuffer ? allocateOutput(byteLength) : new Uint8Array(byteLength);
  for (let i = 0; i < byteLength; i++) copy[i] = bytes[from + i];
  return copy;
}

function readDate(decoder: Decoder): Date {
  const tag = decoder.input.u8();
  return new Date(isNumberTag(tag) ? readNumber(decoder.input, tag) : decoder.malformed("a Date has no time"));
}

/** Whether a token is a whole value, wherever it is. */
export function isScalarTag(tag: number): boolean {
  return tag < Tag.ShortShape || (tag >= Tag.Uint8 && tag <= Tag.Carried);
}

/** Reads the body of a tag that `isScalarTag`. */
export function readScalar(decoder: Decoder, tag: Tag): unknown {
  if (tag < Tag.ShortText) return tag;
  if (tag < Tag.ShortShape) return decoder.text(tag - Tag.ShortText);
  return tag <= Tag.Double ? readNumber(decoder.input, tag) : readRareScalar(decoder, tag);
}

/** Like `readScalar`, for the tags from `Tag.Null` on. */
export function readRareScalar(decoder: Decoder, tag: Tag): unknown {
  const { input } = decoder;
  switch (tag) {
    case Tag.Null:
      return null;
    case Tag.Undefined:
      return undefined;
    case Tag.False:
      return false;
    case Tag.True:
      return true;
    case Tag.BigInt64:
      return input.view.getBigInt64(input.take(8), true);
    case Tag.Text:
      return decoder.text(input.varint());
    case Tag.Date:
      return decoder.objects.add(readDate(decoder));
    case Tag.Binary:
      return decoder.objects.add(readBinary(decoder));
    case Tag.Reference:
      return decoder.readReference();
    default:
      return decoder.objects.add(carriedObject(decoder.context.carried ?? [], input.varint(), input.offset - 1));
  }
}
