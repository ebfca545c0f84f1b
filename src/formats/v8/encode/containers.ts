// Writes objects and dense arrays. Most hold only scalars, so each gets a level only once the walker has to come back to it.
// Each function stops at the first child that is no scalar or needs more room, and returns that for the walker to write.

import { lengthOf } from "../../../bytes/text.ts";
import type { Writer } from "../../../bytes/writer.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { elementIndices, NO_KEYS, namedKeysOf } from "../../../values/array-keys.ts";
import { mayBeInherited } from "../../../values/inheritance.ts";
import { CARDED_MAX_KEYS } from "../../../values/key-cards.ts";
import { Tag } from "../tags.ts";
import { type Encoder, Phase, type WriteLevel } from "./encoder.ts";
import { putKey, putKnownKey, putNumber, putString, writeTagged, writeVarint } from "./scalars.ts";

/** Stands for no child. */
export const NONE: object = {};

/** Stores a number, a boolean, `null`, `undefined` or a string if there is room, and returns the offset after it, or else -1. */
export function putScalar(out: Writer, at: number, value: unknown): number {
  if (at > out.limit) return -1;
  if (typeof value === "number") return putNumber(out.view, at, value);
  if (typeof value === "string") {
    const length = lengthOf(value);
    return at + 2 * length > out.limit ? -1 : putString(out, at, value, length);
  }
  if (value === null || value === undefined) out.view.setUint8(at, value === null ? Tag.Null : Tag.Undefined);
  else if (typeof value === "boolean") out.view.setUint8(at, value ? Tag.True : Tag.False);
  else return -1;
  return at + 1;
}

export function openObject(encoder: Encoder, object: object, keys: readonly string[]): unknown {
  encoder.out.u8(Tag.Object);
  encoder.trail.checkRoom();
  return writeProperties(encoder, object, keys, undefined);
}

/** Layout: (key, value)…, end tag, varint count of those pairs, and for an array its length again. */
export function writeProperties(
  encoder: Encoder,
  object: object,
  keys: readonly string[],
  known: WriteLevel | undefined,
): unknown {
  const { out, cards } = encoder;
  const inheritsUsualNames = encoder.inheritance.inheritsUsualNames(object, keys.length);
  let last = encoder.lastCard;
  let count = known?.pairCount ?? 0;
  let at = out.offset;
  for (let i = known?.index ?? 0; i < keys.length; i++) {
    const key = keys[i];
    let card = i === 0 ? last.first : last.next;
    if (card === undefined || !Object.is(card.text, key))
      card = keys.length > CARDED_MAX_KEYS ? undefined : cards.after(last, key, i === 0);
    // A getter may have deleted this key. If the key cannot be inherited, only an `undefined` value needs the check.
    const mayInherit = !inheritsUsualNames || (card === undefined ? mayBeInherited(lengthOf(key)) : card.isSpecial);
    if (mayInherit && i > 0 && !hasOwn(object, key)) continue;
    const child = (object as Record<string, unknown>)[key];
    if (child === undefined && !mayInherit && !hasOwn(object, key)) continue;
    last = card ?? last;
    count++;
    const hasRoom = at + 2 * lengthOf(key) <= out.limit;
    if (hasRoom) at = card === undefined ? putKey(out, at, key) : putKnownKey(out, at, card, cards.snippets);
    const end = hasRoom ? putScalar(out, at, child) : -1;
    if (end >= 0) {
      at = end;
      continue;
    }
    const level = known ?? encoder.open(object, Phase.Properties);
    level.keys = keys;
    level.index = i + 1;
    level.pairCount = count;
    level.card = last;
    out.offset = at;
    if (!hasRoom) out.offset = putKey(out, out.reserve(0), key);
    return child;
  }
  out.offset = at;
  if (known !== undefined) encoder.trail.pop();
  if (known?.phase !== Phase.ArrayProperties) writeTagged(out, Tag.ObjectEnd, count);
  else endArray(out, known.indices === undefined ? Tag.DenseArrayEnd : Tag.SparseArrayEnd, count, known.length);
  return NONE;
}

function endArray(out: Writer, tag: Tag, pairCount: number, length: number): void {
  writeTagged(out, tag, pairCount);
  writeVarint(out, length);
}

export function openArray(encoder: Encoder, array: unknown[]): unknown {
  const { length } = array;
  const showsHoles = encoder.inheritance.showsHoles(Object.getPrototypeOf(array), length);
  // The two layouts differ from their first byte, so a hole has to be found before any element is read.
  let count = 0;
  while (count < length && (showsHoles ? count in array : hasOwn(array, count))) count++;
  writeTagged(encoder.out, count < length ? Tag.SparseArray : Tag.DenseArray, length);
  encoder.trail.checkRoom();
  if (count === length) return writeElements(encoder, array, length, undefined);
  encoder.open(array, Phase.SparseElements, length).indices = elementIndices(array, 0, length);
  return NONE;
}

/** A dense array has a hole only where a getter made one during the walk. */
export function writeElements(
  encoder: Encoder,
  array: unknown[],
  length: number,
  known: WriteLevel | undefined,
): unknown {
  const { out } = encoder;
  const showsHoles = encoder.inheritance.showsHoles(Object.getPrototypeOf(array), length);
  for (let i = known?.index ?? 0; i < length; i++) {
    if (!(showsHoles ? i in array : hasOwn(array, i))) {
      out.u8(Tag.Hole);
      continue;
    }
    const child = array[i];
    const at = out.offset;
    // Numbers skip `putScalar`, since V8 would box them to pass them to a parameter of any type.
    const end =
      typeof child === "number" && at <= out.limit ? putNumber(out.view, at, child) : putScalar(out, at, child);
    if (end < 0) {
      (known ?? encoder.open(array, Phase.Elements, length)).index = i + 1;
      return child;
    }
    out.offset = end;
  }
  const keys = namedKeysIn(encoder, array, length);
  if (keys.length > 0) return startNamedKeys(known ?? encoder.open(array, Phase.Elements, length), keys);
  if (known !== undefined) encoder.trail.pop();
  endArray(out, Tag.DenseArrayEnd, 0, length);
  return NONE;
}

const namedKeysIn = ({ isTree }: Encoder, array: object, length: number): readonly string[] =>
  isTree ? NO_KEYS : namedKeysOf(array, length);

function startNamedKeys(level: WriteLevel, keys: readonly string[]): unknown {
  level.phase = Phase.ArrayProperties;
  level.keys = keys;
  level.index = 0;
  return NONE;
}

/** Writes the index of a sparse array's next element, and returns that element. */
export function nextSparseElement(encoder: Encoder, level: WriteLevel): unknown {
  const { out } = encoder;
  const { done, value: index } = (level.indices as Iterator<number>).next();
  if (done === true) return startNamedKeys(level, namedKeysIn(encoder, level.source, level.length));
  level.index = index + 1;
  level.pairCount++;
  const at = out.reserve(0);
  out.offset = putNumber(out.view, at, index);
  return (level.source as unknown[])[index];
}
