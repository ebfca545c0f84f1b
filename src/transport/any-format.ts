import { decode as decodeBun } from "../bun/decode/payload.ts";
import { bytesOf } from "../bytes/reader.ts";
import { type BinaryInput, type DeserializeOptions, NO_OPTIONS } from "../core/options.ts";
import { decode as decodeV8 } from "../v8/decode/payload.ts";
import { looksLikeV8 } from "../v8/layout.ts";

/**
 * Decodes a payload in V8's format or in clonewire's own, which it tells by the first bytes.
 *
 * @throws {DecodeError} for bytes that are not exactly one valid payload of either.
 */
export function deserializeAny<T = unknown>(input: BinaryInput, options?: DeserializeOptions): T {
  const bytes = bytesOf(input);
  return (looksLikeV8(bytes) ? decodeV8(bytes, options ?? NO_OPTIONS) : decodeBun(bytes, options)) as T;
}
