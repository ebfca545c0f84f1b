// Primitives, and the compounds that are made of them.

import { copyOf } from "../../../bytes/memory.ts";
import { BULK_BYTES } from "../../../bytes/writer.ts";
import { Refusal } from "../../../core/errors.ts";
import { canRunNoMoreCode, keysLeftIn, LOOKAHEAD } from "../../../walk/borrow.ts";
import { Compound, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { Phase, type WriteLevel } from "./level.ts";
import { putBigInt64, putNumber } from "./numbers.ts";

/** Longer binary data follows its block, where it is in one piece however long it is. */
export const INLINE_MAX_BYTES = 0x4000;
/** A stream copies this much binary data at a time. */
const SLICE_BYTES = 0x4_0000;

/** Writes any primitive but a symbol that `Symbol.for` did not make. There must be room for a token. */
export function writePrimitive(encoder: Encoder, value: unknown): void {
  const { out } = encoder;
  if (value === null || value === undefined) out.u8(value === null ? Tag.Null : Tag.Undefined);
  else if (typeof value === "boolean") out.u8(value ? Tag.True : Tag.False);
  else if (typeof value === "string") encoder.blocks.writeText(value);
  else if (typeof value === "number") out.offset = putNumber(out.view, out.offset, value);
  else if (typeof value === "bigint") writeBigInt(encoder, value);
  else writeCompound(encoder, Compound.Symbol, [Symbol.keyFor(value as symbol)]);
}

function writeBigInt(encoder: Encoder, value: bigint): void {
  const { out } = encoder;
  const end = putBigInt64(out.view, out.offset, value);
  if (end > 0) out.offset = end;
  else writeCompound(encoder, Compound.BigInt, [value.toString(16)]);
}

function keysLeft({ source, phase, keys, index, length, plan }: WriteLevel): readonly string[] | undefined {
  if (plan !== undefined && plan.properties.length > 0) return undefined;
  if (phase === Phase.Elements) return keysLeftIn(source, index, length);
  return phase === Phase.Fields && length - index <= LOOKAHEAD ? keys.slice(index) : undefined;
}

function* slicesOf(bytes: Uint8Array, length: number): Generator<Uint8Array, void> {
  for (let from = 0; from < length; from += SLICE_BYTES) {
    if (bytes.length !== length)
      throw new Refusal("UNCLONEABLE", "binary data was detached or resized while it was being written");
    yield copyOf(bytes.subarray(from, from + SLICE_BYTES));
  }
}

function writeData({ out, blocks, trail, gaps }: Encoder, bytes: Uint8Array): void {
  if (bytes.length <= INLINE_MAX_BYTES) {
    out.u8(Tag.Data);
    out.varint(bytes.length);
    return void out.raw(bytes);
  }
  blocks.writeDataBlock(() => {
    out.varint(bytes.length);
    if (blocks.stream !== undefined) return blocks.stream.postpone(out.offset, slicesOf(bytes, bytes.length), true);
    const mayBorrow = bytes.length >= BULK_BYTES && gaps?.isEmpty !== false;
    if (mayBorrow && canRunNoMoreCode(trail, keysLeft)) out.insert(out.offset, bytes);
    else out.raw(bytes);
  });
}

/** Layout: tag, `u8` kind, varint count, the parts. Each is a primitive or bytes. The caller writes `laterCount` more. */
export function writeCompound(
  encoder: Encoder,
  kind: Compound,
  parts: readonly unknown[],
  laterCount: number = 0,
): void {
  encoder.out.u8(Tag.Compound);
  encoder.tagged(kind as number, parts.length + laterCount);
  for (const part of parts) {
    encoder.ensureRoom();
    if (ArrayBuffer.isView(part)) writeData(encoder, part as Uint8Array);
    else writePrimitive(encoder, part);
  }
}
