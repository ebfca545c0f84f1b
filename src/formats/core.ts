// The functions of the core, which write and read Bun's format.

import { payloadAsText, payloadInText } from "../bytes/base64.ts";
import { finish } from "../bytes/memory.ts";
import { bytesOf } from "../bytes/reader.ts";
import type { Decoded, Payload } from "../core/format.ts";
import {
  type BinaryInput,
  type Codec,
  checkOffset,
  type DeserializeOptions,
  type SerializeOptions,
} from "../core/options.ts";
import type { Bytes } from "../core/platform.ts";
import { BUN_WRITING, type Family, LIMITS, READ_FAMILIES, resolveOptions, WRITING } from "../core/resolver.ts";
import { decodeFrom } from "../walk/payload-reader.ts";
import { NO_EXTRAS } from "./bun/decode/extras.ts";
import { decode, decodeFirst } from "./bun/decode/payload.ts";
import { encode } from "./bun/encode/payload.ts";
import { decodeAsync, encodeAsync } from "./bun/host/async.ts";
import { type ReadingSide, type WritingSide, withSide } from "./codec.ts";

const WRITE_FAMILIES: readonly Family[] = [LIMITS, WRITING, BUN_WRITING];

function write(value: unknown, options: SerializeOptions | undefined, taker: string): Payload {
  return encode(value, resolveOptions(options, taker, WRITE_FAMILIES));
}

function read<T>(bytes: Uint8Array, options: DeserializeOptions | undefined, taker: string): T {
  return decode(bytes, resolveOptions(options, taker, READ_FAMILIES)) as T;
}

/**
 * Encodes a value: in version 14, or 15 if an `Error.cause` is written.
 *
 * @returns bytes that fill an ArrayBuffer of their own, so they can be kept or transferred.
 * @throws {DataCloneError} for a value that cannot be cloned or is past a limit.
 */
export const serialize: (value: unknown, options?: SerializeOptions) => Bytes = /* @__PURE__ */ withSide(
  (value: unknown, options?: SerializeOptions): Bytes => finish(write(value, options, "the core's serialize")),
  {
    format: "bun",
    families: WRITE_FAMILIES,
    open: (options) => (value, context) => encode(value, options, context),
  } satisfies WritingSide,
);

/**
 * Decodes a payload of version 13 to 16, bare or in the Buffer envelope.
 *
 * @returns a value that shares no memory with `input`, unless `binary` is `"view"`.
 * @throws {DecodeError} for bytes that are not exactly one valid payload.
 */
export const deserialize: <T = unknown>(input: BinaryInput, options?: DeserializeOptions) => T =
  /* @__PURE__ */ withSide(
    <T>(input: BinaryInput, options?: DeserializeOptions): T => read(bytesOf(input), options, "the core's deserialize"),
    {
      format: "bun",
      families: READ_FAMILIES,
      open: (options) => (bytes, context) =>
        decode(bytes, options, context && { ...NO_EXTRAS, carried: context.carried }),
    } satisfies ReadingSide,
  );

/**
 * Writes the bytes of `serialize` into `target`, from `offset`. On any error, `target` is left as it was.
 *
 * @returns the offset after the last byte written.
 * @throws {RangeError} if the bytes do not fit. Its `byteLength` property is the size of the payload.
 */
export function serializeInto(
  value: unknown,
  target: Uint8Array,
  offset: number = 0,
  options?: SerializeOptions,
): number {
  if (!ArrayBuffer.isView(target) || target.BYTES_PER_ELEMENT !== 1) throw new TypeError("target must be a Uint8Array");
  checkOffset(offset);
  const payload = write(value, options, "serializeInto");
  try {
    const byteLength = payload.measure();
    if (byteLength > target.length - offset) {
      const message = `${byteLength} bytes do not fit at offset ${offset} of a ${target.length}-byte target`;
      throw Object.assign(new RangeError(message), { code: "TARGET_TOO_SMALL", byteLength });
    }
    payload.copyTo(target, offset);
    return offset + byteLength;
  } finally {
    payload.release();
  }
}

/**
 * Decodes the payload that starts at `offset`, which other bytes may follow. It is the counterpart of `serializeInto`.
 *
 * @returns the value, and the offset after the payload's last byte.
 * @throws {DecodeError} if no valid payload starts there. Its offset counts from the start of `input`.
 */
export function deserializeFrom<T = unknown>(
  input: BinaryInput,
  offset: number = 0,
  options?: DeserializeOptions,
): Decoded<T> {
  return decodeFrom(input, offset, resolveOptions(options, "the core's deserializeFrom", READ_FAMILIES), decodeFirst);
}

/**
 * Like `serialize`, and also writes Blobs, Files and extractable CryptoKeys. The value is captured at the call.
 * Key material is written in the clear.
 */
export async function serializeAsync(value: unknown, options?: SerializeOptions): Promise<Bytes> {
  return encodeAsync(value, resolveOptions(options, "the core's serializeAsync", WRITE_FAMILIES));
}

/** Like `deserialize`, and also reads CryptoKeys. The input is captured at the call. */
export async function deserializeAsync<T = unknown>(input: BinaryInput, options?: DeserializeOptions): Promise<T> {
  return decodeAsync(bytesOf(input), resolveOptions(options, "the core's deserializeAsync", READ_FAMILIES)) as T;
}

/** The payload of `serialize` as base64 text, for stores and libraries that take strings. */
export function stringify(value: unknown, options?: SerializeOptions): string {
  return payloadAsText(write(value, options, "the core's stringify"));
}

/**
 * Decodes the text that `stringify` made.
 *
 * @throws {DecodeError} for text that is not exactly one valid payload in base64.
 */
export function parse<T = unknown>(text: string, options?: DeserializeOptions): T {
  return read(payloadInText(text), options, "the core's parse");
}

/** The default codec of streams, ports, channels and `clone`. */
export const CORE: Codec = { serialize, deserialize };
