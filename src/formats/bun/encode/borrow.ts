import { LARGE_BYTES } from "../../../bytes/writer.ts";
import { canRunNoMoreCode, keysLeftIn, LOOKAHEAD } from "../../../walk/borrow.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";

function keysLeft({ source, phase, keys, index, length }: Frame): readonly string[] | undefined {
  if (phase === Phase.Elements) return keysLeftIn(source, index, length);
  return phase === Phase.Properties && keys.length - index <= LOOKAHEAD ? keys.slice(index) : undefined;
}

/** Writes the content of a store or view. It must be the last thing that its record reads from the value. */
export function writeContent({ out, trail, envelope, references, gaps }: Encoder, bytes: Uint8Array): void {
  // The envelope's scan would go over the value again.
  const mayScan = envelope !== undefined && !(envelope.isInReverseOrder && references === undefined);
  const mayBorrow = bytes.length >= LARGE_BYTES && !mayScan && gaps?.isEmpty !== false;
  if (mayBorrow && canRunNoMoreCode(trail, keysLeft)) out.insert(out.offset, bytes);
  else out.raw(bytes);
}
