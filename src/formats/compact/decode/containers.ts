// How containers are made, and how a value gets into the one that waits for it.

import { append, define, type List } from "../../../core/intrinsics.ts";
import { isIndex } from "../../../values/array-keys.ts";
import { addElement, makeSparse, setProperty } from "../../../values/construct.ts";
import { OMIT } from "../../../values/properties.ts";
import type { Box } from "../../../walk/policy.ts";
import { Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { newLevel, Phase, type ReadLevel, type ReadShape, UNTIL_END } from "./level.ts";
import { isNumberTag, isScalarTag, readNumber, readRareScalar, readScalar } from "./scalars.ts";

/** Whether plain assignments can give an object of this prototype the fields of this shape. */
function isPlainUnder(shape: ReadShape, prototype: object | null): boolean {
  if (!shape.isPlain || prototype === Object.prototype || prototype === null || prototype === shape.plainPrototype)
    return shape.isPlain;
  const isPlain = shape.keys.every((key) => !(key in prototype));
  if (isPlain) shape.plainPrototype = prototype;
  return isPlain;
}

/** Gives an object its fields from `from` on, for as long as they are scalars. Returns the index of the next. */
export function readFields(
  decoder: Decoder,
  object: Record<string, unknown>,
  { keys, texts }: ReadShape,
  from: number,
): number {
  const { input, stop } = decoder;
  const { bytes } = input;
  let index = from | 0;
  for (; index < keys.length && input.offset < stop; index++) {
    const tag: Tag = bytes[input.offset];
    if (tag > Tag.Repeat || (tag >= Tag.ShortShape && tag < Tag.Uint8)) break;
    input.offset++;
    let value: unknown;
    if (tag < Tag.ShortText) value = tag;
    else if (tag < Tag.ShortShape) value = texts[index] = decoder.text(tag - Tag.ShortText);
    else if (tag <= Tag.Double) value = readNumber(input, tag);
    else if (tag === Tag.Repeat) value = texts[index];
    else if (tag === Tag.Text) value = texts[index] = decoder.text(input.varint());
    else value = readRareScalar(decoder, tag);
    object[keys[index]] = value;
  }
  return index;
}

/** Makes an object and gives it the scalars that come next. Most objects hold nothing else, and need no level. */
export function openObject(decoder: Decoder, shape: ReadShape, prototype: object | null): object {
  const isLiteral = prototype === Object.prototype;
  if (shape.isPlain === false || (!isLiteral && !isPlainUnder(shape, prototype)))
    return decoder.open(guardedLevel(shape, prototype));
  const { length } = shape.keys;
  const object = isLiteral ? {} : Object.create(prototype);
  decoder.checkDepth(0);
  decoder.objects.add(object);
  const index = readFields(decoder, object, shape, 0);
  if (index < length) decoder.push(newLevel(object, Phase.Fields, length, shape), false).index = index;
  return object;
}

/** Whether this tag opens an object of a shape or a dictionary. */
export function isObjectTag(tag: Tag): boolean {
  return (
    (tag >= Tag.ShortShape && tag < Tag.ShortArray) ||
    (tag >= Tag.Shape && tag <= Tag.Dictionary) ||
    tag === Tag.KnownShape
  );
}

function readShape(decoder: Decoder, tag: Tag): ReadShape {
  if (tag === Tag.NewShape) return decoder.readNewShape();
  if (tag === Tag.KnownShape) return decoder.readKnownShape();
  return decoder.shapeAt(tag === Tag.Shape ? decoder.input.varint() : tag - Tag.ShortShape);
}

const blankOf = (prototype: object | null): Record<string, unknown> =>
  prototype === Object.prototype ? {} : Object.create(prototype);

/** Reads the body of a tag that `isObjectTag`, for an object that is finished once it has its fields. */
export function readObject(decoder: Decoder, tag: Tag, prototype: object | null): object {
  if (tag === Tag.Dictionary) return decoder.open(readObjectLevel(decoder, tag, prototype));
  return openObject(decoder, readShape(decoder, tag), prototype);
}

/** Reads the body of a tag that `isObjectTag`, and returns a level for the object without opening it. */
export function readObjectLevel(decoder: Decoder, tag: Tag, prototype: object | null): ReadLevel {
  if (tag !== Tag.Dictionary) return guardedLevel(readShape(decoder, tag), prototype);
  const level = newLevel(blankOf(prototype), Phase.Pairs, 2 * decoder.input.varint());
  level.isLiteral = prototype === Object.prototype;
  return level;
}

function guardedLevel(shape: ReadShape, prototype: object | null): ReadLevel {
  const level = newLevel(blankOf(prototype), Phase.GuardedFields, shape.keys.length, shape);
  level.isLiteral = prototype === Object.prototype;
  return level;
}

/** An array is allocated at its declared length only while that stays in proportion to the input. Otherwise it grows. */
function guardedArrayLevel(decoder: Decoder, length: number): ReadLevel {
  if (length > 0xffff_ffff) decoder.malformed("an array is too long");
  return newLevel(decoder.takeSlots(length) ? new Array(length) : [], Phase.GuardedElements, length);
}

/** The level of the container that `tag` opens, whatever prototype that will be given, or `undefined` if it opens none. */
export function readContainerLevel(decoder: Decoder, tag: Tag): ReadLevel | undefined {
  if (tag === Tag.Map) return newLevel(new Map(), Phase.Entries, UNTIL_END);
  if (tag === Tag.Set) return newLevel(new Set(), Phase.Members, UNTIL_END);
  if (isObjectTag(tag)) return readObjectLevel(decoder, tag, Object.prototype);
  if (tag === Tag.Array) return guardedArrayLevel(decoder, decoder.input.varint());
  return tag >= Tag.ShortArray && tag < Tag.Uint8 ? guardedArrayLevel(decoder, tag - Tag.ShortArray) : undefined;
}

/** Makes an array without traits, and reads the scalars that come next. It gets a level only if more is left. */
export function openArray(decoder: Decoder, length: number): object {
  if (!decoder.inheritance.hasNoElementsBelow(length)) return decoder.open(guardedArrayLevel(decoder, length));
  if (!decoder.takeSlots(length)) return decoder.open(newLevel([], Phase.Elements, length));
  decoder.checkDepth(0);
  return (length > 0 && isNumberTag(decoder.peek()) && openNumbers(decoder, length)) || openElements(decoder, length);
}

function openElements(decoder: Decoder, length: number): object {
  const array: unknown[] = decoder.objects.add(new Array(length));
  let index = 0;
  for (let tag = decoder.peek(); index < length && isScalarTag(tag); tag = decoder.peek()) {
    decoder.input.offset++;
    array[index++] = readScalar(decoder, tag);
  }
  if (index < length) decoder.push(newLevel(array, Phase.Elements, length), false).index = index;
  return array;
}

/**
 * Reads an array whose elements in this block are all numbers, or else reads nothing and returns `undefined`. V8 learns
 * what each `new Array` in the source will hold, so this one is kept for numbers, which then stay unboxed.
 */
function openNumbers(decoder: Decoder, length: number): object | undefined {
  const { input } = decoder;
  const start = input.offset;
  const array: number[] = new Array(length);
  const count = readNumbers(decoder, array, 0, length);
  if (count === length) return decoder.objects.add(array);
  if (input.offset < decoder.stop) {
    input.offset = start;
    return undefined;
  }
  const level = newLevel(array, Phase.Numbers, length);
  level.index = count;
  return decoder.open(level);
}

/** Goes on with an array of numbers in a later block. */
export function continueNumbers(decoder: Decoder, level: ReadLevel): void {
  level.index = readNumbers(decoder, level.target as number[], level.index, level.length);
  if (decoder.input.offset < decoder.stop) level.phase = Phase.Elements;
}

/** Reads elements for as long as they are numbers, and returns the index of the next. */
function readNumbers(decoder: Decoder, array: number[], from: number, length: number): number {
  const { input } = decoder;
  let i = from | 0;
  for (let tag = decoder.peek(); i < length && isNumberTag(tag); tag = decoder.peek()) {
    input.offset++;
    array[i++] = readNumber(input, tag);
  }
  return i;
}

function placeProperty(decoder: Decoder, level: ReadLevel, key: string | symbol, value: unknown): void {
  const { target } = level;
  // Refuse keys that would change the object's contents: the index of an element, or a fixed key such as `length`.
  const isList = Array.isArray(target) || (ArrayBuffer.isView(target) && !(target instanceof DataView));
  const isNumeric =
    typeof key === "string" && (Array.isArray(target) ? isIndex(key) : `${+key}` === key || key === "-0");
  if ((isList && isNumeric) || Object.getOwnPropertyDescriptor(target, key)?.configurable === false)
    decoder.malformed(`this object cannot have the property ${JSON.stringify(String(key))}`);
  if (isNumeric && !level.isSparse) makeSparse(level, 1);
  define(target, key, value, !level.isHidden);
  decoder.replacements.noteKey(target, key);
}

const isOmitted = (value: unknown): boolean => typeof value === "symbol" && value === OMIT;

function placeInProperties(decoder: Decoder, level: ReadLevel, value: unknown): void {
  if ((level.index & 1) === 0) {
    const isKey = typeof value === "string" || (typeof value === "symbol" && value !== OMIT);
    level.key = isKey ? value : decoder.malformed("expected a key");
    return;
  }
  if (!isOmitted(value)) placeProperty(decoder, level, level.key as string, value);
  level.isHidden = false;
}

export function placeInDictionary(decoder: Decoder, level: ReadLevel, value: unknown): void {
  if ((level.index & 1) === 0) level.key = typeof value === "string" ? value : decoder.malformed("expected a key");
  else if (!isOmitted(value)) setProperty(level, level.key as string, value, level.isLiteral, decoder);
}

export function placeInMap(level: ReadLevel, value: unknown): void {
  if ((level.index & 1) === 0) level.key = value;
  else if (!isOmitted(level.key) && !isOmitted(value)) Map.prototype.set.call(level.target, level.key, value);
}

/** Gives a container its key or value at `level.index`, which the caller then moves on. `OMIT` leaves nothing in its place. */
export function place(decoder: Decoder, level: ReadLevel, value: unknown): void {
  const { phase, target, index, shape } = level;
  if (phase === Phase.Properties) placeInProperties(decoder, level, value);
  else if (phase === Phase.Pairs) placeInDictionary(decoder, level, value);
  else if (phase === Phase.Entries) placeInMap(level, value);
  else if (isOmitted(value)) return;
  else if (phase === Phase.OneValue) (target as Box).value = value;
  else if (phase === Phase.Fields) (target as Record<string, unknown>)[(shape as ReadShape).keys[index]] = value;
  else if (phase === Phase.GuardedFields)
    setProperty(level, (shape as ReadShape).keys[index], value, level.isLiteral, decoder);
  else if (phase === Phase.Members) Set.prototype.add.call(target, value);
  else if (phase === Phase.Parts) append(target as List<unknown>, value);
  else
    addElement(level, index, value, level.special === undefined && decoder.inheritance.hasNoElementsBelow(index + 1));
}

/** Gives the innermost container its next child. */
export function placeNext(decoder: Decoder, value: unknown): void {
  place(decoder, decoder.top, value);
  decoder.top.index++;
}
