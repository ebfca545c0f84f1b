// The compact format alone, for code that must load no other. A bundler takes in all that `table.ts` imports, used or not,
// as soon as any lazily loaded part of a page needs it.

import { chunksOf } from "../bytes/chunks.ts";
import { type Decoded, NO_CONTEXT, type ReadContext } from "../core/format.ts";
import type { Revive } from "../walk/policy.ts";
import type { ReadSettings } from "../walk/settings.ts";
import { decodeInSlices } from "./compact/decode/slices.ts";
import { looksCompact } from "./compact/layout.ts";

export { decode as decodeCompact } from "./compact/decode/payload.ts";
export { encodeInSlices } from "./compact/encode/slices.ts";
export { encode as encodeCompact } from "./compact/encode/walker.ts";
export { isShape, knownShapesOf, type Shapes } from "./compact/known-shapes.ts";
export { MAX_DECLARATION_BYTES, ShapeReceiver, ShapeSender } from "./compact/shared-shapes.ts";

/** A compact payload of this size takes some milliseconds to read. */
export const LARGE_BYTES = 0x4_0000;

/** Whoever asks for views of the input gets them from the reader that has all of it at once. */
export function isLarge(bytes: Uint8Array, { binary }: ReadSettings, { shapes }: ReadContext): boolean {
  return bytes.length > LARGE_BYTES && binary === "copy" && (shapes !== undefined || looksCompact(bytes));
}

/** What `Format.decodeInSlices` does. */
export function decodeIfLarge(
  bytes: Uint8Array,
  settings: ReadSettings,
  revive: Revive,
  context: ReadContext = NO_CONTEXT,
): Promise<Decoded> | undefined {
  if (!isLarge(bytes, settings, context)) return undefined;
  return decodeInSlices(chunksOf(bytes, settings.maxBytes), settings, revive, context);
}
