import { Build } from "../core/build.ts";
import { DecodeError } from "../core/errors.ts";
import type { Reader } from "./reader.ts";

/** How much of an input is looked at. */
const SAMPLE_BYTES = 4096;

/** The error to throw for one that reading `input` ran into. It says what the input is, if that is not a payload at all. */
export function explained(error: unknown, input: Reader): unknown {
  // The engine's own limits: on strings, BigInts, collections and memory.
  if (
    error instanceof RangeError ||
    (Build.NodeCode > 0 && (error as { code?: string })?.code === "ERR_STRING_TOO_LONG")
  ) {
    return new DecodeError("LIMIT", "a value is too large for this runtime", input.offset, { cause: error });
  }
  // A browser's bundle has no room for the guess.
  return Build.NodeCode > 0 && error instanceof DecodeError
    ? withGuess(error, input.bytes.subarray(0, input.end))
    : error;
}

function withGuess(error: DecodeError, bytes: Uint8Array): DecodeError {
  const start = String.fromCharCode(...bytes.subarray(0, SAMPLE_BYTES));
  // Decoding as UTF-8 puts U+FFFD in place of nearly every byte from 80 up, and encoding Latin-1 as UTF-8 doubles each.
  const isConverted = /\xef\xbf\xbd|\xc3\xbf\xc3\xbf|^\xc3\xbf/.test(start);
  const isText = /^[\s -~\x80-\xfe]{2,}$/.test(start);
  const hint = isText
    ? "the input is text, such as JSON or base64"
    : isConverted && "the input looks damaged by a text conversion";
  return hint ? new DecodeError(error.code, `${hint}: ${error.reason}`, error.offset) : error;
}
