// The one loop that writes every value. It keeps the open containers in levels, so depth costs no native stack.

import { lengthOf } from "../../../bytes/text.ts";
import type { Payload } from "../../../core/format.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { NO_KEYS, namedKeysOf } from "../../../values/array-keys.ts";
import { mayBeInherited } from "../../../values/inheritance.ts";
import { RECORD_MAX_KEYS } from "../../../values/key-cards.ts";
import { ErrorPart, Tag, Version } from "../tags.ts";
import { joinViews } from "./binary.ts";
import { type Encoder, encoders, Phase, type V8SerializeOptions, type WriteLevel } from "./encoder.ts";
import { putKey, putKnownKey, writeTagged, writeVarint } from "./scalars.ts";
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
export function walk(encoder: Encoder, root: unknown): void {
  const { trail } = encoder;
  writeValue(encoder, root);
  while (trail.depth > 0) {
    const level = trail.top;
    const { phase } = level;
    encoder.watchForCycle();
    // Each of these writes on until a child opens a container, or it has closed its own.
    if (phase === Phase.Properties || phase === Phase.ArrayProperties) writeProperties(encoder, level);
    else if (phase === Phase.Elements) writeElements(encoder, level);
    else if (phase === Phase.SparseElements) writeSparseElement(encoder, level);
    else writeItem(encoder, level);
  }
}

/** Layout: (key, value)…, end tag, varint count of those pairs, and for an array its length again. */
function writeProperties(encoder: Encoder, level: WriteLevel): void {
  const { out, trail, keys: guesser } = encoder;
  const { source, keys } = level;
  const { depth } = trail;
  const inheritsUsualNames = encoder.inheritance.inheritsUsualNames(source, keys.length);
  for (let i = level.index, last = level.card; i < keys.length; i++) {
    const key = keys[i];
    let card = i === 0 ? last.first : last.next;
    if (card === undefined || !Object.is(card.text, key))
      card = keys.length > RECORD_MAX_KEYS ? undefined : guesser.after(last, key, i === 0);
    // A getter may have deleted this key. Where nothing is inherited in its place, that shows as `undefined`.
    const mayInherit = !inheritsUsualNames || (card?.isSpecial ?? mayBeInherited(lengthOf(key)));
    if (mayInherit && i > 0 && !hasOwn(source, key)) continue;
    level.index = i + 1;
    const child = (source as Record<string, unknown>)[key];
    if (child === undefined && !mayInherit && !hasOwn(source, key)) continue;
    const at = out.reserve(0);
    out.offset = card === undefined ? putKey(out, at, key) : putKnownKey(out, at, card, guesser.records);
    last = card ?? last;
    level.pairCount++;
    if (typeof child === "object") level.card = last;
    writeValue(encoder, child);
    if (trail.depth > depth) return;
  }
  trail.pop();
  if (level.phase === Phase.Properties) return void writeTagged(out, Tag.ObjectEnd, level.pairCount);
  endArray(encoder, level);
}

function endArray({ out }: Encoder, { indices, pairCount, length }: WriteLevel): void {
  writeTagged(out, indices === undefined ? Tag.DenseArrayEnd : Tag.SparseArrayEnd, pairCount);
  writeVarint(out, length);
}

function endElements(encoder: Encoder, level: WriteLevel): void {
  level.keys = encoder.settings.tree ? NO_KEYS : namedKeysOf(level.source, level.length);
  level.phase = Phase.ArrayProperties;
  level.index = 0;
  if (level.keys.length > 0) return;
  encoder.trail.pop();
  endArray(encoder, level);
}

/** A dense array has a hole only where a getter made one during the walk. */
function writeElements(encoder: Encoder, level: WriteLevel): void {
  const { trail } = encoder;
  const { depth } = trail;
  const { length } = level;
  const array = level.source as unknown[];
  const showsHoles = encoder.inheritance.showsHoles(Object.getPrototypeOf(array), length);
  for (let i = level.index; i < length; i++) {
    level.index = i + 1;
    if (showsHoles ? i in array : hasOwn(array, i)) writeValue(encoder, array[i]);
    else encoder.out.u8(Tag.Hole);
    if (trail.depth > depth) return;
  }
  endElements(encoder, level);
}

function writeSparseElement(encoder: Encoder, level: WriteLevel): void {
  const { done, value: index } = (level.indices as Iterator<number>).next();
  if (done === true) return void endElements(encoder, level);
  level.index = index + 1;
  level.pairCount++;
  writeValue(encoder, index);
  writeValue(encoder, (level.source as unknown[])[index]);
}

/** Writes the next half of a Map's entry, member of a Set, or cause. */
function writeItem(encoder: Encoder, level: WriteLevel): void {
  const { phase, items } = level;
  const index = level.index++;
  const count = phase === Phase.Entries ? 2 * items.length : items.length;
  if (index === count) {
    encoder.trail.pop();
    if (phase !== Phase.Cause)
      return void writeTagged(encoder.out, phase === Phase.Entries ? Tag.MapEnd : Tag.SetEnd, count);
    encoder.openErrors.delete(level.source);
    return void encoder.out.u8(ErrorPart.End);
  }
  writeValue(encoder, phase === Phase.Entries ? (items[index >> 1] as unknown[])[index % 2] : items[index]);
}
