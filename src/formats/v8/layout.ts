import { Tag } from "./tags.ts";

/** The byte for each of `ERROR_TYPES`. A plain Error has none. */
export const ERROR_TYPE_BYTES: readonly number[] = [-1, 0x45, 0x52, 0x46, 0x53, 0x54, 0x55];

/** The kind byte of a native view, for each of `VIEW_NAMES`. */
export const VIEW_KINDS: readonly number[] = [
  0x3f, 0x62, 0x42, 0x43, 0x77, 0x57, 0x64, 0x44, 0x66, 0x46, 0x71, 0x51, 0x68,
];

/** Node's type of host object, for each of `VIEW_NAMES`. */
export const HOST_VIEW_TYPES: readonly number[] = [9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13];

/** RegExp flags by their bit, from the lowest. One bit has no flag that scripts can use. */
export const REGEXP_FLAGS = "gimyus-dv";

/** Whether `bytes` open like V8's format or Chromium's wrapper of it. Bun's envelope has a letter where the version is. */
export function looksLikeV8(bytes: Uint8Array): boolean {
  return bytes[0] === Tag.Header && bytes[1] < 0x40;
}
