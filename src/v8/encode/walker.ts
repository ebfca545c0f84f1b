// The general walker. It alone defines what is written; the fast lane only gets to the same bytes sooner.
import { hasOwn } from "../../core/intrinsics.ts";
import { NO_KEYS, namedKeysOf } from "../../values/array-keys.ts";
import { located, routeToValue } from "../../values/paths.ts";
import { ErrorPart, Tag } from "../tags.ts";
import { type Encoder, type Frame, Phase } from "./encoder.ts";
import { writeTagged, writeVarint } from "./scalars.ts";
import { putKey } from "./strings.ts";
import { writeValue } from "./value.ts";

/** Writes `root` and all it holds. */
export function walk(encoder: Encoder, root: unknown): void {
  const { trail, out, lane } = encoder;
  // In a tree, a cycle shows only as output without end. Looking each time that has doubled takes linear time.
  let cycleCheckAt = encoder.isTree ? 0 : Infinity;
  try {
    const first = lane === undefined || typeof root !== "object" ? root : lane.write(root);
    if (first !== undefined || root === undefined) writeValue(encoder, first);
    while (trail.depth > 0) {
      if (out.byteLength > cycleCheckAt) {
        cycleCheckAt = 2 * out.byteLength;
        trail.checkForCycle();
      }
      advance(encoder, trail.levels[trail.depth - 1]);
    }
  } catch (error) {
    throw located(error, trail.place());
  }
}

/** Writes at least the next child of the innermost container, or its end. */
function advance(encoder: Encoder, frame: Frame): void {
  const { phase } = frame;
  if (phase <= Phase.Elements && encoder.lane !== undefined && frame.index < frame.keys.length + frame.length) {
    const child = encoder.lane.resume(frame);
    if (child !== undefined) writeValue(encoder, child);
  } else if (phase === Phase.Properties || phase === Phase.ArrayProperties) writeProperty(encoder, frame);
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
    // An earlier getter may have deleted it.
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

function endElements({ isTree }: Encoder, frame: Frame): void {
  frame.keys = isTree ? NO_KEYS : namedKeysOf(frame.source, frame.length);
  frame.phase = Phase.ArrayProperties;
  frame.index = 0;
}

/** A dense array has a hole only where a getter made one during the walk. */
function writeElement(encoder: Encoder, frame: Frame): void {
  if (frame.index === frame.length) return void endElements(encoder, frame);
  const index = frame.index++;
  frame.step = index;
  if (hasOwn(frame.source, index)) writeValue(encoder, (frame.source as unknown[])[index]);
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

/** The next half of a Map's entry, member of a Set, or cause. */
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
