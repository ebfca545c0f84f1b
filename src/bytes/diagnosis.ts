import { DecodeError, Refusal } from "../core/errors.ts";

/** How much of an input is looked at. */
const SAMPLE_BYTES = 4096;

/** Turns a Refusal or a limit of the engine, met at `offset`, into a DecodeError. Other errors pass unchanged. */
export function explained(error: unknown, offset: number): unknown {
  if (error instanceof Refusal) return new DecodeError("LIMIT", error.reason, offset);
  // The engine has limits of its own on strings, BigInts, collections and memory.
  if (error instanceof RangeError || (error as { code?: string })?.code === "ERR_STRING_TOO_LONG")
    return new DecodeError("LIMIT", "a value is too large for this runtime", offset, { cause: error });
  return error;
}

/** The error for an input of the wrong type. `advice` is the hint, unless the input is missing or a promise. */
export function wrongInput(expected: string, input: unknown, advice: string): TypeError {
  const isMissing = input === null || input === undefined;
  const hint = isMissing ? "is the key missing from the store?" : input instanceof Promise ? "await it" : advice;
  return new TypeError(`expected ${expected}, not ${isMissing ? input : typeof input}: ${hint}`);
}

const sampleOf = (bytes: Uint8Array): string => String.fromCharCode(...bytes.subarray(0, SAMPLE_BYTES));

/**
 * Whether the bytes seem to have been mangled by being treated as text. Decoding as UTF-8 replaces nearly every byte
 * from 0x80 up with U+FFFD, and encoding Latin-1 as UTF-8 turns each such byte into two.
 */
export function looksConverted(bytes: Uint8Array): boolean {
  return /\xef\xbf\xbd|\xc3\xbf\xc3\xbf|^\xc3[\xbf\x81]/.test(sampleOf(bytes));
}

export const WRITTEN_BY_RICH = 'these bytes were written in rich mode: read them with "clonewire/rich"';

/** Patterns for the first bytes of an input, in hex, each with what to tell a user who chose the wrong reader. */
const KNOWN_STARTS: readonly (readonly [RegExp, string])[] = [
  [/^ff (0[d-f]|1.)/, "these are the bytes of v8.serialize, which clonewire/v8 reads"],
  [
    /^(ff 42 55 4e|(0[d-f]|10) 00 00 00)/,
    "these are bytes in Bun's format, which clonewire's deserialize and deserializeAny read",
  ],
  [/^c1 0/, WRITTEN_BY_RICH],
  [/^43 57 4c 4f/, "this is a log, which clonewire/log reads"],
  [/^43 57 46 49/, "this is a saved file, which load from clonewire/file reads"],
  [/^43 57 4c 56/, "this is a live stream, which clonewire/live reads"],
  [
    /^(1f 8b|28 b5 2f fd|78 (01|5e|9c|da))/,
    "this is not a clonewire payload, but looks compressed: decompress it first",
  ],
];

/** The error for `bytes`, found at `offset`, that are not in the reader's format. */
export function foreignBytes(bytes: Uint8Array, offset: number): DecodeError {
  const start = Array.from(bytes.subarray(0, 4), (byte) => byte.toString(16).padStart(2, "0")).join(" ");
  const known = KNOWN_STARTS.find(([pattern]) => pattern.test(start))?.[1];
  return new DecodeError("FOREIGN_FORMAT", known ?? `this is not a clonewire payload: it starts with ${start}`, offset);
}

/** Adds a hint to a DecodeError if the input looks like text, or like bytes that a text conversion has damaged. */
export function withGuess(error: unknown, bytes: Uint8Array): unknown {
  if (!(error instanceof DecodeError) || "cause" in error) return error;
  const isText = /^[\s -~\x80-\xfe]{2,}$/.test(sampleOf(bytes));
  const hint = isText
    ? "the input is text, such as JSON or base64"
    : looksConverted(bytes) && "the input looks damaged by a text conversion";
  return hint ? new DecodeError(error.code, `${hint}: ${error.reason}`, error.offset) : error;
}
