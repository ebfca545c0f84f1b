import { COMPOSITE_ERRORS, ERROR_NAMES } from "../../values/errors.ts";

/** Opens a payload, and is followed by the version. It opens no UTF-8 text, no MessagePack and no other format of ours. */
export const MAGIC = 0xc1;
export const VERSION = 1;
/** The version of a payload that has a `KnownShape`. It differs in nothing else. */
export const KNOWN_SHAPES_VERSION = 2;
export const HEAD_BYTES = 2;
/** A larger second byte means that the input is not in the compact format, rather than in a newer version. */
const NEWEST_POSSIBLE_VERSION = 15;

/** How many numbers, lengths or shapes fit in the tag itself, and how many lengths of arrays. */
export const SHORT_COUNT = 0x40;
export const SHORT_ARRAY_COUNT = 0x10;

/** The most UTF-16 code units in the text of one block, and so the most that a kept string can hold in memory. */
export const MAX_BLOCK_CHARS = 0xffff;

/** An object with more keys than this, or with a longer key, is written as a dictionary. */
export const SHAPE_MAX_KEYS = 128;
export const KEY_MAX_CHARS = 64;

/** What the messages of one connection may declare between them. The shapes of a message itself are numbered after these. */
export const MAX_SENT_SHAPES = 1024;
export const MAX_SENT_KEYS = 16_384;

/** The classes of Error, by the byte that stands for each. */
export const ERROR_CLASSES: readonly string[] = [...ERROR_NAMES, ...COMPOSITE_ERRORS];

/** The types that have a number without being declared. Declared types are numbered from `FIRST_DECLARED_TYPE`. */
export const STANDARD_TYPES: readonly string[] = [
  "URL",
  "URLSearchParams",
  "Headers",
  "FormData",
  "Temporal.Instant",
  "Temporal.ZonedDateTime",
  "Temporal.PlainDate",
  "Temporal.PlainTime",
  "Temporal.PlainDateTime",
  "Temporal.PlainYearMonth",
  "Temporal.PlainMonthDay",
  "Temporal.Duration",
];
export const FIRST_DECLARED_TYPE = 32;

/** The string that each field of a shape remembers for `Repeat` at the start of a payload. */
export const BLANK_TEXTS: readonly string[] = /* @__PURE__ */ Array.from({ length: SHAPE_MAX_KEYS }, () => "");

export function looksCompact(bytes: Uint8Array): boolean {
  return bytes[0] === MAGIC && !(bytes[1] > NEWEST_POSSIBLE_VERSION);
}
