// The one loop that writes every value. It keeps the open containers in levels, so depth costs no native stack.

import type { Payload } from "../../../core/format.ts";
import { ErrorPart, Tag, Version } from "../tags.ts";
import { joinViews } from "./binary.ts";
import { NONE, nextSparseElement, writeElements, writeProperties } from "./containers.ts";
import { type Encoder, encoders, Phase, type V8SerializeOptions, type WriteLevel } from "./encoder.ts";
import { writeTagged } from "./scalars.ts";
import { writeValue } from "./value.ts";

/** Walks a value, as a message of Node's advanced IPC if it `isMessage`. */
export function encode(value: unknown, options: V8SerializeOptions | undefined, isMessage: boolean = false): Payload {
  const encoder = encoders.take();
  try {
    encoder.begin(options, isMessage);
    writeTagged(encoder.out, Tag.Header, Version.Standard);
    walk(encoder, value);
    joinViews(encoder);
    return encoder;
  } catch (error) {
    throw encoder.abandon(error);
  }
}

/** Writes `root` and all it holds. */
function walk(encoder: Encoder, root: unknown): void {
  const { trail } = encoder;
  for (let child = root; child !== NONE || trail.depth > 0; ) {
    encoder.watchForCycle();
    child = child === NONE ? advance(encoder, trail.top) : writeValue(encoder, child);
  }
}

/** Writes on in the innermost container, up to the child that it returns or to its end. */
function advance(encoder: Encoder, level: WriteLevel): unknown {
  const { phase, source } = level;
  if (phase === Phase.Elements) return writeElements(encoder, source as unknown[], level.length, level);
  if (phase === Phase.Properties || phase === Phase.ArrayProperties)
    return writeProperties(encoder, source, level.keys, level);
  return phase === Phase.SparseElements ? nextSparseElement(encoder, level) : nextItem(encoder, level);
}

/** The next half of a Map's entry, member of a Set, or cause. */
function nextItem({ out, trail, openErrors }: Encoder, level: WriteLevel): unknown {
  const { phase, items } = level;
  const index = level.index++;
  const count = phase === Phase.Entries ? 2 * items.length : items.length;
  if (index < count) return phase === Phase.Entries ? (items[index >> 1] as unknown[])[index % 2] : items[index];
  trail.pop();
  if (phase === Phase.Cause) {
    openErrors.delete(level.source);
    out.u8(ErrorPart.End);
  } else writeTagged(out, phase === Phase.Entries ? Tag.MapEnd : Tag.SetEnd, count);
  return NONE;
}
