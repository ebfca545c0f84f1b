import type { Reader } from "../../../bytes/reader.ts";
import { maxPatternChars, TOO_MANY_PATTERNS } from "../layout.ts";
import type { Decoder } from "./decoder.ts";

/** The longest BigInt that V8 holds. */
const MAX_BIGINT_WORDS = 0x100_0000;

export function readBigInt(input: Reader): bigint {
  const negative = input.u8() !== 0;
  const count = input.u32();
  const at = input.take(count * 8);
  const magnitude = readWords(input, at, count);
  return negative ? -magnitude : magnitude;
}

/** Joins halves, which is nearly linear where joining word by word is quadratic. */
function readWords(input: Reader, at: number, count: number): bigint {
  if (count > MAX_BIGINT_WORDS) input.fail("LIMIT", "a BigInt is too long", at);
  if (count <= 1) return count === 0 ? 0n : input.view.getBigUint64(at, true);
  const low = count >> 1;
  return readWords(input, at, low) | (readWords(input, at + low * 8, count - low) << BigInt(low * 64));
}

export function readRegExp(decoder: Decoder): RegExp {
  const { input, strings } = decoder;
  const at = input.offset;
  const source = strings.read();
  const flags = strings.read();
  decoder.patternChars += source.length;
  if (decoder.patternChars > maxPatternChars(input.end)) input.fail("LIMIT", TOO_MANY_PATTERNS, at);
  try {
    return new RegExp(source, flags);
  } catch (cause) {
    return input.fail("MALFORMED", "invalid RegExp", at, cause);
  }
}
