import { fromBase64, toBase64 } from "../bytes/base64.ts";
import type { DeserializeOptions, SerializeOptions } from "../core/options.ts";
import { deserialize } from "./bun/decode/payload.ts";
import { serialize } from "./bun/encode/serialize.ts";

/** The payload of `serialize` as base64 text, for stores and libraries that take strings. */
export function stringify(value: unknown, options?: SerializeOptions): string {
  return toBase64(serialize(value, options));
}

/**
 * Decodes the text that `stringify` made.
 *
 * @throws {DecodeError} for text that is not exactly one valid payload in base64.
 */
export function parse<T = unknown>(text: string, options?: DeserializeOptions): T {
  return deserialize<T>(fromBase64(text), options);
}
