// The values that are whole in one token, which the general walker and the fast lane both read with these functions.

import { copyOf } from "../../../bytes/memory.ts";
import type { Reader } from "../../../bytes/reader.ts";
import { DecodeError } from "../../../core/errors.ts";
import { NodeBuffer } from "../../../core/platform.ts";
import type { ViewConstructor } from "../../../values/construct.ts";
import { markAsBuffer, trackingView } from "../../../values/construct.ts";
import { globalType } from "../../../values/keys.ts";
import { borrowedViews, ELEMENT_BYTES, VIEW_NAMES, ViewType } from "../../../values/views.ts";
import { carriedObject } from "../../../walk/payload-reader.ts";
import { BinaryKind, Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";

export function isNumberTag(tag: number): boolean {
  return tag < Tag.ShortText || (tag >= Tag.Uint8 && tag <= Tag.Double);
}

/** Reads the body of a tag that `isNumberTag`. */
export function readNumber(input: Reader, tag: Tag): number {
  const { view } = input;
  switch (tag) {
    case Tag.Uint8:
      return view.getUint8(input.take(1));
    case Tag.Uint16:
      return view.getUint16(input.take(2), true);
    case Tag.Uint24:
      return view.getUint32(input.take(3) - 1, true) >>> 8;
    case Tag.Uint48:
      return input.u32() + view.getUint16(input.take(2), true) * 0x1_0000_0000;
    case Tag.Int8:
      return view.getInt8(input.take(1));
    case Tag.Int16:
      return view.getInt16(input.take(2), true);
    case Tag.Int32:
      return view.getInt32(input.take(4), true);
    case Tag.Hundredths16:
      return view.getInt16(input.take(2), true) / 100;
    case Tag.Hundredths32:
      return view.getInt32(input.take(4), true) / 100;
    case Tag.Millionths32:
      return view.getInt32(input.take(4), true) / 1e6;
    case Tag.Double:
      return view.getFloat64(input.take(8), true);
    default:
      return tag - Tag.SmallInteger;
  }
}

export function stepOf(kind: number): number {
  return kind < BinaryKind.Buffer ? ELEMENT_BYTES[kind] : 1;
}

/** A view of `store`. Without `byteLength`, it follows the store's length. `at` is where its record is. */
export function viewOf(
  kind: number,
  store: ArrayBuffer,
  byteOffset: number,
  byteLength: number | undefined,
  at: number,
): ArrayBufferView {
  const View = kind === BinaryKind.Buffer ? Uint8Array : globalType<ViewConstructor>(VIEW_NAMES[kind], at);
  const step = stepOf(kind);
  const length = byteLength ?? 0;
  if (byteOffset % step !== 0 || length % step !== 0 || byteOffset + length > store.byteLength)
    throw new DecodeError("MALFORMED", "a view is misaligned or outside its buffer", at);
  if (kind === BinaryKind.Buffer && NodeBuffer !== undefined) return NodeBuffer.from(store, byteOffset, byteLength);
  return byteLength === undefined
    ? trackingView(View, store, byteOffset, step)
    : new View(store, byteOffset, byteLength / step);
}

/** The binary object of this kind that has just `bytes`, which are either the reader's own copy or a view of the input. */
export function binaryOf(kind: number, bytes: Uint8Array, at: number): object {
  if (kind === BinaryKind.Buffer) markAsBuffer(bytes);
  if (kind === BinaryKind.Buffer || kind === ViewType.Uint8Array) return bytes;
  const store = (borrowedViews.has(bytes) ? copyOf(bytes).buffer : bytes.buffer) as ArrayBuffer;
  return kind === BinaryKind.ArrayBuffer ? store : viewOf(kind, store, 0, bytes.length, at);
}

/** Layout: `u8` kind, varint length, bytes. */
function readBinary(decoder: Decoder): object {
  const { input } = decoder;
  const at = input.offset - 1;
  const kind = input.choice("kind of binary object", BinaryKind.ArrayBuffer);
  return binaryOf(kind, decoder.readBytes(input.varint()), at);
}

function readDate(decoder: Decoder): Date {
  const tag = decoder.input.u8();
  return new Date(isNumberTag(tag) ? readNumber(decoder.input, tag) : decoder.malformed("a Date has no time"));
}

/** Reads the body of a tag from `Tag.Uint8` to `Tag.Carried`. */
export function readScalar(decoder: Decoder, tag: Tag): unknown {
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
    case Tag.Carried:
      return decoder.objects.add(carriedObject(decoder.context.carried ?? [], input.varint(), input.offset - 1));
    default:
      return readNumber(input, tag);
  }
}
