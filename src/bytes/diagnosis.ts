import { DecodeError, Refusal } from "../core/errors.ts";
import type { Reader } from "./reader.ts";

/** How much of an input is looked at. */
const SAMPLE_BYTES = 4096;

/** The error to throw for one that reading `input` ran into. It says what the input is, if that is not a payload at all. */
export function explained(error: unknown, input: Reader): unknown {
  if (error instanceof Refusal) return new DecodeError("LIMIT", error.reason, input.offset);
  // The engine has limits of its own on strings, BigInts, collections and memory.
  if (error instanceof RangeError || (error as { code?: string })?.code === "ERR_STRING_TOO_LONG")
    return new DecodeError("LIMIT", "a value is too large for this runtime", input.offset, { cause: error });
  return error instanceof DecodeError ? withGuess(error, input.bytes.subarray(0, input.end)) : error;
}

const sampleOf = (bytes: Uint8Array): string => String.fromCharCode(...bytes.subarray(0, SAMPLE_BYTES));

/** Decoding as UTF-8 puts U+FFFD in place of nearly every byte from 80 up, and encoding Latin-1 as UTF-8 doubles each. */
export function looksConverted(bytes: Uint8Array): boolean {
  return /\xef\xbf\xbd|\xc3\xbf\xc3\xbf|^\xc3\xbf/.test(sampleOf(bytes));
}

function withGuess(error: DecodeError, bytes: Uint8Array): DecodeError {
  const isText = /^[\s -~\x80-\xfe]{2,}$/.test(sampleOf(bytes));
  const hint = isText
    ? "the input is text, such as JSON or base64"
    : looksConverted(bytes) && "the input looks damaged by a text conversion";
  return hint ? new DecodeError(error.code, `${hint}: ${error.reason}`, error.offset) : error;
}
