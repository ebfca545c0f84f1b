// The one loop that writes every value. It keeps the open containers in frames, so depth costs no native stack.
import { lengthOf } from "../../../bytes/text.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { NO_KEYS, namedKeysOf } from "../../../values/array-keys.ts";
import { mayBeInherited } from "../../../values/inheritance.ts";
import { RECORD_MAX_KEYS } from "../../../values/shapes.ts";
import { ErrorPart, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { writeTagged, writeVarint } from "./scalars.ts";
import { putKey, putKnownKey } from "./strings.ts";
import { writeValue } from "./value.ts";

/** Writes `root` and all it holds. */
export function walk(encoder: Encoder, root: unknown): void {
  const { trail } = encoder;
  writeValue(encoder, root);
  while (trail.depth > 0) {
    const frame = trail.top;
    const { phase } = frame;
    encoder.watchForCycle();
    // Each of these writes on until a child opens a container, or it has closed its own.
    if (phase === Phase.Properties || phase === Phase.ArrayProperties) writeProperties(encoder, frame);
    else if (phase === Phase.Elements) writeElements(encoder, frame);
    else if (phase === Phase.SparseElements) writeSparseElement(encoder, frame);
    else writeItem(encoder, frame);
  }
}

/** Layout: (key, value)…, end tag, varint count of those pairs, and for an array its length again. */
function writeProperties(encoder: Encoder, frame: Frame): void {
  const { out, trail, keys: guesser } = encoder;
  const { source, keys } = frame;
  const { depth } = trail;
  const inheritsUsualNames = encoder.inheritance.inheritsUsualNames(source, keys.length);
  for (let i = frame.index, last = frame.shape; i < keys.length; i++) {
    const key = keys[i];
    let shape = i === 0 ? last.first : last.next;
    if (shape === undefined || !Object.is(shape.text, key))
      shape = keys.length > RECORD_MAX_KEYS ? undefined : guesser.after(last, key, i === 0);
    // A getter may have deleted this key. Where nothing is inherited in its place, that shows as `undefined`.
    const mayInherit = !inheritsUsualNames || (shape?.isSpecial ?? mayBeInherited(lengthOf(key)));
    if (mayInherit && i > 0 && !hasOwn(source, key)) continue;
    frame.index = i + 1;
    const child = (source as Record<string, unknown>)[key];
    if (child === undefined && !mayInherit && !hasOwn(source, key)) continue;
    const at = out.reserve(0);
    out.offset = shape === undefined ? putKey(out, at, key) : putKnownKey(out, at, shape, guesser.records);
    last = shape ?? last;
    frame.pairCount++;
    if (typeof child === "object") frame.shape = last;
    writeValue(encoder, child);
    if (trail.depth > depth) return;
  }
  trail.pop();
  if (frame.phase === Phase.Properties) return void writeTagged(out, Tag.ObjectEnd, frame.pairCount);
  endArray(encoder, frame);
}

function endArray({ out }: Encoder, { indices, pairCount, length }: Frame): void {
  writeTagged(out, indices === undefined ? Tag.DenseArrayEnd : Tag.SparseArrayEnd, pairCount);
  writeVarint(out, length);
}

function endElements(encoder: Encoder, frame: Frame): void {
  frame.keys = encoder.settings.tree ? NO_KEYS : namedKeysOf(frame.source, frame.length);
  frame.phase = Phase.ArrayProperties;
  frame.index = 0;
  if (frame.keys.length > 0) return;
  encoder.trail.pop();
  endArray(encoder, frame);
}

/** A dense array has a hole only where a getter made one during the walk. */
function writeElements(encoder: Encoder, frame: Frame): void {
  const { trail } = encoder;
  const { depth } = trail;
  const { length } = frame;
  const array = frame.source as unknown[];
  const showsHoles = encoder.inheritance.showsHoles(Object.getPrototypeOf(array), length);
  for (let i = frame.index; i < length; i++) {
    frame.index = i + 1;
    if (showsHoles ? i in array : hasOwn(array, i)) writeValue(encoder, array[i]);
    else encoder.out.u8(Tag.Hole);
    if (trail.depth > depth) return;
  }
  endElements(encoder, frame);
}

function writeSparseElement(encoder: Encoder, frame: Frame): void {
  const { done, value: index } = (frame.indices as Iterator<number>).next();
  if (done === true) return void endElements(encoder, frame);
  frame.index = index + 1;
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
  writeValue(encoder, phase === Phase.Entries ? (items[index >> 1] as unknown[])[index % 2] : items[index]);
}
