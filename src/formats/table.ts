import { bytesOf } from "../bytes/reader.ts";
import type { Format, Row } from "../core/format.ts";
import { type BinaryInput, type DeserializeOptions, NO_OPTIONS } from "../core/options.ts";
import { decode as decodeBun } from "./bun/decode/payload.ts";
import { encode as encodeBun } from "./bun/encode/payload.ts";
import { looksLikeBun } from "./bun/layout.ts";
import { tokenize as tokenizeBun } from "./bun/tokenizer.ts";
import { decode as decodeV8 } from "./v8/decode/payload.ts";
import { encode as encodeV8 } from "./v8/encode/payload.ts";
import { looksLikeV8 } from "./v8/layout.ts";
import { tokenize as tokenizeV8 } from "./v8/tokenizer.ts";

/** A format that can be told by its first bytes. */
export interface KnownFormat extends Format {
  /** Whether `bytes` open like a payload of this format, be it of a version that we do not read. */
  sniff(bytes: Uint8Array): boolean;
  /**
   * Lists a payload's bytes in order and without gaps. `quote` gives the form in which a string of the payload is shown.
   *
   * @throws {DecodeError} where the next row cannot be found, after all those before it.
   */
  tokenize(bytes: Uint8Array, quote: (text: string) => string): Iterable<Row>;
}

/** Every format, by the name that the command gives it. V8's format has no place for what hooks add, and ignores them. */
export const FORMATS: Readonly<Record<"bun" | "v8", KnownFormat>> = {
  bun: { sniff: looksLikeBun, encode: encodeBun, decode: decodeBun, tokenize: tokenizeBun },
  v8: {
    sniff: looksLikeV8,
    encode: (value, options) => encodeV8(value, options),
    decode: (bytes, options) => decodeV8(bytes, options),
    tokenize: tokenizeV8,
  },
};

/** The format that `bytes` look like, if they look like any. */
export function sniff(bytes: Uint8Array): KnownFormat | undefined {
  return Object.values(FORMATS).find((format) => format.sniff(bytes));
}

/** The format to read `bytes` with. For bytes that are no payload at all, that is Bun's, whose reader says what they are. */
export function formatFor(bytes: Uint8Array): KnownFormat {
  return sniff(bytes) ?? FORMATS.bun;
}

/**
 * Decodes a payload in V8's format or in clonewire's own, which it tells by the first bytes.
 *
 * @throws {DecodeError} for bytes that are not exactly one valid payload of either.
 */
export function deserializeAny<T = unknown>(input: BinaryInput, options?: DeserializeOptions): T {
  const bytes = bytesOf(input);
  return formatFor(bytes).decode(bytes, options ?? NO_OPTIONS) as T;
}
