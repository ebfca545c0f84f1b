// The functions of `clonewire/v8`.

import { finish } from "../bytes/memory.ts";
import { bytesOf } from "../bytes/reader.ts";
import type { Decoded } from "../core/format.ts";
import type { BinaryInput, DeserializeOptions } from "../core/options.ts";
import type { Bytes } from "../core/platform.ts";
import { type Family, LIMITS, READ_FAMILIES, resolveOptions, V8_WRITING, WRITING } from "../core/resolver.ts";
import { decodeFrom } from "../walk/payload-reader.ts";
import { decode, decodeFirst } from "./v8/decode/payload.ts";
import type { V8SerializeOptions } from "./v8/encode/encoder.ts";
import { encode } from "./v8/encode/walker.ts";

export type { V8SerializeOptions };

const WRITE_FAMILIES: readonly Family[] = [LIMITS, WRITING, V8_WRITING];

/**
 * Encodes a value in version 15 of V8's format, which `v8.deserialize` reads in Node and Deno.
 *
 * @returns bytes that fill an ArrayBuffer of their own, so they can be kept or transferred.
 * @throws {DataCloneError} for a value that the format cannot hold, or that is past a limit.
 */
export function serialize(value: unknown, options?: V8SerializeOptions): Bytes {
  return finish(encode(value, resolveOptions(options, "serialize from clonewire/v8", WRITE_FAMILIES)));
}

/**
 * Decodes V8's format in versions 13 to 16, as Node, Deno, Deno KV, workerd or Chromium wrote it.
 *
 * @returns a value that shares no memory with `input`, unless `binary` is `"view"`.
 * @throws {DecodeError} for bytes that are not exactly one valid payload.
 */
export function deserialize<T = unknown>(input: BinaryInput, options?: DeserializeOptions): T {
  return decode(bytesOf(input), resolveOptions(options, "deserialize from clonewire/v8", READ_FAMILIES)) as T;
}

/**
 * Decodes the payload in V8's format that starts at `offset`, which other bytes may follow.
 *
 * @returns the value, and the offset after the payload's last byte.
 * @throws {DecodeError} if no valid payload starts there. Its offset counts from the start of `input`.
 */
export function deserializeFrom<T = unknown>(
  input: BinaryInput,
  offset: number = 0,
  options?: DeserializeOptions,
): Decoded<T> {
  return decodeFrom(input, offset, resolveOptions(options, "deserializeFrom", READ_FAMILIES), decodeFirst);
}
