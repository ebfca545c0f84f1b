// The body of a request and the output of a command are often text that is held as bytes.

import { NodeBuffer } from "../../core/platform.ts";
import { typeName } from "../../values/kinds.ts";
import { attempt, OMIT } from "../../values/properties.ts";
import { factsOf, rangeOf } from "../../values/views.ts";
import type { Secrets } from "./secrets.ts";

/** A Buffer or Uint8Array like `view` but without its secrets, if it is UTF-8 and has any. */
export function scrubbedBytes(view: ArrayBufferView, secrets: Secrets | undefined): Uint8Array | undefined {
  if (secrets === undefined || !["Uint8Array", "Buffer"].includes(typeName(view))) return undefined;
  const text = attempt((): string => {
    const { store, byteOffset, byteLength } = factsOf(view);
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(rangeOf(store, byteOffset, byteLength));
  });
  if (text === OMIT) return undefined;
  const scrubbed = secrets.scrubbed(text);
  if (scrubbed === text) return undefined;
  const bytes = new TextEncoder().encode(scrubbed);
  return NodeBuffer?.isBuffer(view) ? NodeBuffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : bytes;
}
