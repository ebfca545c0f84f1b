// Binary data is captured when the walk meets it, whatever code runs afterwards. This is the one place that decides how:
// it is copied there and then, unless no code of the caller's can run any more, which saves copying it twice.

import { LARGE_BYTES } from "../../../bytes/writer.ts";
import { builtin } from "../../../core/platform.ts";
import { isIndex } from "../../../values/array-keys.ts";
import { ownData } from "../../../values/properties.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";

/** Looking further ahead than this many levels, or entries in each, could cost more than the copy. */
const LOOKAHEAD = 8;
const PRIMITIVE_TYPES: readonly string[] = ["string", "number", "boolean", "bigint", "undefined"];

/** Whether all that is left of a container is primitives in data properties. */
function hasOnlyPrimitivesLeft({ source, phase, keys, index, length }: Frame): boolean {
  const isArray = phase === Phase.Elements;
  if ((!isArray && phase !== Phase.Properties) || (isArray ? length : keys.length - index) > LOOKAHEAD) return false;
  if (builtin("node:util")?.types.isProxy(source) !== false) return false;
  const rest = isArray
    ? Object.getOwnPropertyNames(source).filter((key) => !(isIndex(key) && +key < index))
    : keys.slice(index);
  return rest.every((key) => {
    const value = ownData(source, key);
    return value === null || PRIMITIVE_TYPES.includes(typeof value);
  });
}

function canRunNoMoreCode({ trail, hooks, envelope, references }: Encoder): boolean {
  // The envelope's scan would go over the value again.
  const mayScan = envelope !== undefined && !(envelope.isInReverseOrder && references === undefined);
  if (trail.depth > LOOKAHEAD || hooks.hasLaterWork() || mayScan) return false;
  for (let depth = 0; depth < trail.depth; depth++) if (!hasOnlyPrimitivesLeft(trail.levels[depth])) return false;
  return true;
}

/** Writes the content of a store or view. It must be the last thing that its record reads from the value. */
export function writeContent(encoder: Encoder, bytes: Uint8Array): void {
  const { out } = encoder;
  if (bytes.length >= LARGE_BYTES && canRunNoMoreCode(encoder)) out.insert(out.offset, bytes);
  else out.raw(bytes);
}
