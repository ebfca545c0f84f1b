// The general walker. It alone defines what is written; the fast lane only gets to the same bytes sooner.
import { hasOwn } from "../../../core/intrinsics.ts";
import { NO_KEYS, namedKeysOf } from "../../../values/array-keys.ts";
import { routeToValue } from "../../../values/paths.ts";
import { LaneStop } from "../../../walk/lanes.ts";
import { ErrorPart, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { writeTagged, writeVarint } from "./scalars.ts";
import { putKey } from "./strings.ts";
import { writeValue } from "./value.ts";

/** Writes `root` and all it holds. */
export function walk(encoder: Encoder, root: unknown): void {
  const { trail, lane } = encoder;
  writeValue(encoder, root);
  while (trail.depth > 0) {
    encoder.watchForCycle();
    const stop = encoder.usesLane ? lane.resume() : LaneStop.BetweenChildren;
    if (stop === LaneStop.AtChild) writeValue(encoder, lane.child);
    else if (stop === LaneStop.BetweenChildren) advance(encoder, trail.top);
  }
}

/** Writes the next child of the innermost container, or its end. */
function advance(encoder: Encoder, frame: Frame): void {
  const { phase } = frame;
  if (phase === Phase.Properties || phase === Phase.ArrayProperties) writeProperty(encoder, frame);
  else if (phase === Phase.Elements) writeElement(encoder, frame);
  else if (phase === Phase.SparseElements) writeSparseElement(encoder, frame);
  else writeItem(encoder, frame);
}

/** Layout: (key, value)…, end tag, varint count of those pairs, and for an array its length again. */
function writeProperty(encoder: Encoder, frame: Frame): void {
  const { out } = encoder;
  const { source, keys } = frame;
  if (frame.index < keys.length) {
    const key = keys[frame.index++];
    // An earlier getter may have deleted this key.
    if (frame.index > 1 && !hasOwn(source, key)) return;
    frame.step = key;
    frame.pairCount++;
    out.offset = putKey(out, out.reserve(0), key);
    return void writeValue(encoder, (source as Record<string, unknown>)[key]);
  }
  encoder.trail.pop();
  if (frame.phase === Phase.Properties) return void writeTagged(out, Tag.ObjectEnd, frame.pairCount);
  writeTagged(out, frame.indices === undefined ? Tag.DenseArrayEnd : Tag.SparseArrayEnd, frame.pairCount);
  writeVarint(out, frame.length);
}

function endElements({ settings }: Encoder, frame: Frame): void {
  frame.keys = settings.tree ? NO_KEYS : namedKeysOf(frame.source, frame.length);
  frame.phase = Phase.ArrayProperties;
  frame.index = 0;
}

/** A dense array has a hole only where a getter made one during the walk. */
function writeElement(encoder: Encoder, frame: Frame): void {
  if (frame.index === frame.length) return void endElements(encoder, frame);
  const index = frame.index++;
  frame.step = index;
  if (encoder.inheritance.hasElement(frame.source, index, frame.length))
    writeValue(encoder, (frame.source as unknown[])[index]);
  else encoder.out.u8(Tag.Hole);
}

function writeSparseElement(encoder: Encoder, frame: Frame): void {
  const { done, value: index } = (frame.indices as Iterator<number>).next();
  if (done === true) return void endElements(encoder, frame);
  frame.step = index;
  frame.pairCount++;
  writeValue(encoder, index);
  writeValue(encoder, (frame.source as unknown[])[index]);
}

/** Writes the next half of a Map's entry, member of a Set, or cause. */
function writeItem(encoder: Encoder, frame: Frame): void {
  const { phase, items } = frame;
  const index = frame.index++;
  const count = phase === Phase.Entries ? 2 * items.length : items.length;
  if (index === count) {
    encoder.trail.pop();
    if (phase !== Phase.Cause)
      return void writeTagged(encoder.out, phase === Phase.Entries ? Tag.MapEnd : Tag.SetEnd, count);
    encoder.openErrors.delete(frame.source);
    return void encoder.out.u8(ErrorPart.End);
  }
  if (phase !== Phase.Entries) {
    frame.step = phase === Phase.Cause ? "cause" : ["values", index];
    return void writeValue(encoder, items[index]);
  }
  const entry = items[index >> 1] as unknown[];
  frame.step = index % 2 === 0 ? ["keys", index >> 1] : routeToValue(entry[0], index >> 1);
  writeValue(encoder, entry[index % 2]);
}
