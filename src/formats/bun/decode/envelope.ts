import { markAsBuffer } from "../../../values/construct.ts";
import type { Decoder } from "./decoder.ts";

/** Reads `[value, buffers]`, makes Buffers of the listed views and returns the value. */
export function readEnvelope(decoder: Decoder): unknown {
  const at = decoder.input.offset;
  // The outer array is not the user's nesting.
  decoder.maxDepth++;
  const pair = decoder.walk();
  decoder.maxDepth--;
  const malformed = (): never => decoder.input.fail("MALFORMED", "invalid Buffer envelope", at);
  if (!Array.isArray(pair) || pair.length !== 2 || !Array.isArray(pair[1])) return malformed();
  const list: unknown[] = pair[1];
  for (let i = 0; i < list.length; i++) {
    const view = list[i];
    markAsBuffer(view instanceof Uint8Array ? view : malformed());
  }
  return pair[0];
}
