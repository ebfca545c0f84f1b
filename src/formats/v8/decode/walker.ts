// The one loop that reads every value. A container is put in its parent when it is opened, and then filled.

import type { Reader } from "../../../bytes/reader.ts";
import { define, hasOwn } from "../../../core/intrinsics.ts";
import { setProperty } from "../../../values/construct.ts";
import { setCause } from "../../../values/errors.ts";
import { CARDED_MAX_KEYS, UNSAMPLED_MAX_KEYS } from "../../../values/key-cards.ts";
import { Tag } from "../tags.ts";
import { type Decoder, Phase, type ReadLevel } from "./decoder.ts";
import { readInt32, readTag, readVarint, takeTag } from "./scalars.ts";
import { readErrorParts, readValue } from "./value.ts";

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
function advance(decoder: Decoder, level: ReadLevel): void {
  switch (level.phase) {
    case Phase.Properties:
      return void readFields(decoder, level);
    case Phase.Elements:
      return void readElements(decoder, level);
    case Phase.Entries:
    case Phase.Members:
      return void readItem(decoder, level);
    case Phase.ErrorParts:
      if (level.index++ === 0 || readErrorParts(decoder, level.target as Error))
        setCause(level.target, readValue(decoder));
      else decoder.close();
      return;
    default:
      readProperty(decoder, level);
  }
}

function readElementAt(decoder: Decoder, array: unknown[], index: number): void {
  if (decoder.inheritance.hasNoElementsBelow(index + 1)) array[index] = readValue(decoder);
  else define(array, index, readValue(decoder), true);
}

/** Reads the elements of a dense array, until one opens a container or they end. */
function readElements(decoder: Decoder, level: ReadLevel): void {
  const { length } = level;
  const array = level.target as unknown[];
  const inheritsNone = decoder.inheritance.hasNoElementsBelow(length);
  while (level.index < length) {
    const index = level.index++;
    if (takeTag(decoder.input, Tag.Hole)) continue;
    if (inheritsNone) array[index] = readValue(decoder);
    else readElementAt(decoder, array, index);
    if (decoder.top !== level) return;
  }
  level.phase = Phase.DenseProperties;
  level.index = 0;
  readProperty(decoder, level);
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
function readFields(decoder: Decoder, level: ReadLevel): void {
  const { keys } = decoder;
  const object = level.target as Record<string, unknown>;
  do {
    const guess = level.index === 0 ? level.card.first : level.card.next;
    if (guess !== undefined && keys.take(guess, object, level.keyBits)) {
      level.index++;
      level.card = guess;
      level.keyBits |= guess.bit;
      object[guess.text] = readValue(decoder);
    } else if (takeTag(decoder.input, Tag.ObjectEnd)) endObject(decoder, level);
    else readUnguessedField(decoder, level);
  } while (decoder.top === level);
}

function endObject(decoder: Decoder, { index, card, target, slotCount, isSparse }: ReadLevel): void {
  const hasElements = slotCount > 0 || isSparse;
  decoder.checkCount(index);
  if (index > UNSAMPLED_MAX_KEYS && index <= CARDED_MAX_KEYS && !hasElements) decoder.keys.keepSample(card, target);
  decoder.close();
}

function readUnguessedField(decoder: Decoder, level: ReadLevel): void {
  const { input, keys } = decoder;
  const object = level.target as Record<string, unknown>;
  const at = input.offset;
  const key = readKey(decoder);
  const count = level.index++;
  const card =
    typeof key === "string" && count < CARDED_MAX_KEYS ? keys.after(level.card, key, count === 0) : undefined;
  if (card !== undefined) keys.learn(card, at);
  if (card === undefined || (level.keyBits & card.bit) !== 0) checkIsNew(input, object, card?.text ?? key, at);
  level.card = card ?? level.card;
  level.keyBits |= card?.bit ?? ALL_BITS;
  if (card !== undefined && keys.isAssignable(card)) object[card.text] = readValue(decoder);
  else setProperty(level, key, readValue(decoder), true, decoder);
}

/** Reads the next key and value of an array or Error, or its end. */
function readProperty(decoder: Decoder, level: ReadLevel): void {
  const { phase, target } = level;
  const isArray = phase === Phase.DenseProperties || phase === Phase.SparseProperties;
  const arrayEndTag = phase === Phase.DenseProperties ? Tag.DenseArrayEnd : Tag.SparseArrayEnd;
  if (takeTag(decoder.input, isArray ? arrayEndTag : Tag.ObjectEnd)) {
    decoder.checkCount(level.index);
    if (isArray) decoder.checkCount(level.length);
    decoder.close();
    return;
  }
  level.index++;
  const at = decoder.input.offset;
  const key = readKey(decoder);
  checkIsNew(decoder.input, target, key, at);
  if (phase === Phase.ErrorProperties && HIDDEN_ERROR_KEYS.includes(key))
    return void define(target, key, readValue(decoder), false);
  if (typeof key === "number" && key >>> 0 === key && key < level.length)
    return void readElementAt(decoder, target as unknown[], key);
  setProperty(level, key, readValue(decoder), false, decoder);
}

/** Reads the next half of a Map's entry, or member of a Set. */
function readItem(decoder: Decoder, level: ReadLevel): void {
  const isSet = level.phase === Phase.Members;
  const isMapValue = !isSet && level.index % 2 === 1;
  if (!isMapValue && takeTag(decoder.input, isSet ? Tag.SetEnd : Tag.MapEnd)) {
    decoder.checkCount(level.index);
    decoder.close();
    return;
  }
  level.index++;
  const item = readValue(decoder);
  if (isSet) (level.target as Set<unknown>).add(item);
  else if (isMapValue) (level.target as Map<unknown, unknown>).set(level.mapKey, item);
  else level.mapKey = item;
}
