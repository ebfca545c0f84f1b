// The one loop that reads every value. A container is put in its parent when it is opened, and then filled.

import type { Reader } from "../../../bytes/reader.ts";
import { define, hasOwn } from "../../../core/intrinsics.ts";
import { store } from "../../../values/construct.ts";
import { setCause } from "../../../values/errors.ts";
import { RECORD_MAX_KEYS, UNSAMPLED_MAX_KEYS } from "../../../values/shapes.ts";
import { Tag } from "../tags.ts";
import { type Decoder, type Frame, Phase } from "./decoder.ts";
import { readErrorParts } from "./errors.ts";
import { readInt32, readTag, readVarint, takeTag } from "./scalars.ts";
import { readValue } from "./value.ts";

/** The properties that the language makes non-enumerable on an Error. */
const HIDDEN_ERROR_KEYS: readonly unknown[] = ["stack", "cause", "errors", "error", "suppressed"];

const ALL_BITS = -1;

/** Reads one value and all it holds. */
export function walk(decoder: Decoder): unknown {
  const root = readValue(decoder);
  while (decoder.top !== undefined) advance(decoder, decoder.top);
  return root;
}

/** Reads at least the next child of the innermost container, or its end. */
function advance(decoder: Decoder, frame: Frame): void {
  switch (frame.phase) {
    case Phase.Properties:
      return void readFields(decoder, frame);
    case Phase.Elements:
      return void readElements(decoder, frame);
    case Phase.Entries:
    case Phase.Members:
      return void readItem(decoder, frame);
    case Phase.ErrorParts:
      if (frame.index++ === 0 || readErrorParts(decoder, frame.target as Error))
        setCause(frame.target, readValue(decoder));
      else decoder.close();
      return;
    default:
      readProperty(decoder, frame);
  }
}

function readElementAt(decoder: Decoder, array: unknown[], index: number): void {
  if (decoder.inheritance.hasNoElementsBelow(index + 1)) array[index] = readValue(decoder);
  else define(array, index, readValue(decoder), true);
}

/** Reads the elements of a dense array, until one opens a container or they end. */
function readElements(decoder: Decoder, frame: Frame): void {
  const { length } = frame;
  const array = frame.target as unknown[];
  const inheritsNone = decoder.inheritance.hasNoElementsBelow(length);
  while (frame.index < length) {
    const index = frame.index++;
    if (takeTag(decoder.input, Tag.Hole)) continue;
    if (inheritsNone) array[index] = readValue(decoder);
    else readElementAt(decoder, array, index);
    if (decoder.top !== frame) return;
  }
  frame.phase = Phase.DenseProperties;
  frame.index = 0;
  readProperty(decoder, frame);
}

function readKey(decoder: Decoder): string | number {
  const { input } = decoder;
  const tag = readTag(input);
  if (tag === Tag.Int32) return readInt32(input);
  if (tag === Tag.Uint32) return readVarint(input);
  return tag === Tag.Double ? input.f64() : decoder.string(tag);
}

/** Refuses the key that was read at `at`, if the target has it already. */
function checkIsNew(input: Reader, target: object, key: string | number, at: number): void {
  if (hasOwn(target, key)) input.fail("MALFORMED", "a key is repeated", at);
}

/** Reads the keys and values of an object, until one opens a container or the object ends. */
function readFields(decoder: Decoder, frame: Frame): void {
  const { keys } = decoder;
  const object = frame.target as Record<string, unknown>;
  do {
    const guess = frame.index === 0 ? frame.shape.first : frame.shape.next;
    if (guess !== undefined && keys.take(guess, object, frame.keyBits)) {
      frame.index++;
      frame.shape = guess;
      frame.keyBits |= guess.bit;
      object[guess.text] = readValue(decoder);
    } else if (takeTag(decoder.input, Tag.ObjectEnd)) endObject(decoder, frame);
    else readUnguessedField(decoder, frame);
  } while (decoder.top === frame);
}

function endObject(decoder: Decoder, { index, shape, target, slotCount, isSparse }: Frame): void {
  const hasElements = slotCount > 0 || isSparse;
  decoder.checkCount(index);
  if (index > UNSAMPLED_MAX_KEYS && index <= RECORD_MAX_KEYS && !hasElements) decoder.keys.keepSample(shape, target);
  decoder.close();
}

function readUnguessedField(decoder: Decoder, frame: Frame): void {
  const { input, keys } = decoder;
  const object = frame.target as Record<string, unknown>;
  const at = input.offset;
  const key = readKey(decoder);
  const count = frame.index++;
  const shape =
    typeof key === "string" && count < RECORD_MAX_KEYS ? keys.after(frame.shape, key, count === 0) : undefined;
  if (shape !== undefined) keys.learn(shape, at);
  if (shape === undefined || (frame.keyBits & shape.bit) !== 0) checkIsNew(input, object, shape?.text ?? key, at);
  frame.shape = shape ?? frame.shape;
  frame.keyBits |= shape?.bit ?? ALL_BITS;
  if (shape !== undefined && keys.isAssignable(shape)) object[shape.text] = readValue(decoder);
  else store(frame, key, readValue(decoder), true, decoder);
}

/** For an array or an Error. */
function readProperty(decoder: Decoder, frame: Frame): void {
  const { phase, target } = frame;
  const isArray = phase === Phase.DenseProperties || phase === Phase.SparseProperties;
  const arrayEndTag = phase === Phase.DenseProperties ? Tag.DenseArrayEnd : Tag.SparseArrayEnd;
  if (takeTag(decoder.input, isArray ? arrayEndTag : Tag.ObjectEnd)) {
    decoder.checkCount(frame.index);
    if (isArray) decoder.checkCount(frame.length);
    decoder.close();
    return;
  }
  frame.index++;
  const at = decoder.input.offset;
  const key = readKey(decoder);
  checkIsNew(decoder.input, target, key, at);
  if (phase === Phase.ErrorProperties && HIDDEN_ERROR_KEYS.includes(key))
    return void define(target, key, readValue(decoder), false);
  if (typeof key === "number" && key >>> 0 === key && key < frame.length)
    return void readElementAt(decoder, target as unknown[], key);
  store(frame, key, readValue(decoder), false, decoder);
}

/** Reads the next half of a Map's entry, or member of a Set. */
function readItem(decoder: Decoder, frame: Frame): void {
  const isSet = frame.phase === Phase.Members;
  const isMapValue = !isSet && frame.index % 2 === 1;
  if (!isMapValue && takeTag(decoder.input, isSet ? Tag.SetEnd : Tag.MapEnd)) {
    decoder.checkCount(frame.index);
    decoder.close();
    return;
  }
  frame.index++;
  const item = readValue(decoder);
  if (isSet) (frame.target as Set<unknown>).add(item);
  else if (isMapValue) (frame.target as Map<unknown, unknown>).set(frame.mapKey, item);
  else frame.mapKey = item;
}
