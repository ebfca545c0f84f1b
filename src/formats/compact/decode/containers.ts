// How containers are made, and how a value gets into the one that waits for it.

import type { List } from "../../../core/intrinsics.ts";
import { append, define } from "../../../core/intrinsics.ts";
import { isIndex } from "../../../values/array-keys.ts";
import { makeSparse, store } from "../../../values/construct.ts";
import { OMIT } from "../../../values/properties.ts";
import type { Box } from "../../../walk/policy.ts";
import { Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, newFrame, Phase, type Shape, UNTIL_END } from "./frame.ts";
import { isNumberTag, readNumber } from "./scalars.ts";

/** An object literal. */
export function objectFrame(shape: Shape): Frame {
  return newFrame({}, shape.isPlain ? Phase.Fields : Phase.GuardedFields, shape.keys.length, shape);
}

function instanceFrame(shape: Shape, prototype: object | null): Frame {
  const { keys } = shape;
  const isKnown = prototype === null || prototype === shape.plainPrototype;
  const isPlain = shape.isPlain && (isKnown || keys.every((key) => !(key in prototype)));
  if (isPlain && !isKnown) shape.plainPrototype = prototype;
  return newFrame(Object.create(prototype), isPlain ? Phase.Fields : Phase.GuardedFields, keys.length, shape);
}

/** Whether this tag opens an object of a shape or a dictionary. */
export function isObjectTag(tag: Tag): boolean {
  return (tag >= Tag.ShortShape && tag < Tag.ShortArray) || (tag >= Tag.Shape && tag <= Tag.Dictionary);
}

/** Reads the body of a tag that `isObjectTag`. */
export function readObjectFrame(decoder: Decoder, tag: Tag, prototype: object | null): Frame {
  const { input } = decoder;
  const isLiteral = prototype === Object.prototype;
  if (tag === Tag.Dictionary)
    return newFrame(isLiteral ? {} : Object.create(prototype), Phase.Pairs, 2 * input.varint());
  const shape =
    tag === Tag.NewShape
      ? decoder.readNewShape()
      : decoder.shapeAt(tag === Tag.Shape ? input.varint() : tag - Tag.ShortShape);
  return isLiteral ? objectFrame(shape) : instanceFrame(shape, prototype);
}

/** An array is allocated at its declared length only while that stays in proportion to the input. Otherwise it grows. */
function guardedArrayFrame(decoder: Decoder, length: number): Frame {
  if (length > 0xffff_ffff) decoder.malformed("an array is too long");
  return newFrame(decoder.takeSlots(length) ? new Array(length) : [], Phase.GuardedElements, length);
}

/** The frame of the container that `tag` opens, whatever prototype that will be given, or `undefined` if it opens none. */
export function readContainerFrame(decoder: Decoder, tag: Tag): Frame | undefined {
  if (tag === Tag.Map) return newFrame(new Map(), Phase.Entries, UNTIL_END);
  if (tag === Tag.Set) return newFrame(new Set(), Phase.Members, UNTIL_END);
  if (isObjectTag(tag)) return readObjectFrame(decoder, tag, Object.prototype);
  if (tag === Tag.Array) return guardedArrayFrame(decoder, decoder.input.varint());
  return tag >= Tag.ShortArray && tag < Tag.Uint8 ? guardedArrayFrame(decoder, tag - Tag.ShortArray) : undefined;
}

/** Opens an array without traits, and returns it. */
export function openArray(decoder: Decoder, length: number): object {
  if (!decoder.inheritance.hasNoElementsBelow(length) || !decoder.takeSlots(length))
    return decoder.open(guardedArrayFrame(decoder, length));
  const numbers = length > 0 && isNumberTag(decoder.peek()) ? openNumbers(decoder, length) : undefined;
  return numbers ?? decoder.open(newFrame(new Array(length), Phase.Elements, length));
}

/**
 * Reads an array that holds only numbers as far as this block shows, or else reads nothing. V8 learns from each `new Array`
 * in the source what it will hold, so this one is kept for numbers, which then stay unboxed.
 */
function openNumbers(decoder: Decoder, length: number): object | undefined {
  const { input } = decoder;
  const start = input.offset;
  decoder.checkDepth(0);
  const array: number[] = new Array(length);
  const count = readNumbers(decoder, array, 0, length);
  if (count === length) return decoder.objects.add(array);
  if (input.offset < decoder.stop) {
    input.offset = start;
    return undefined;
  }
  const frame = newFrame(array, Phase.Numbers, length);
  frame.index = count;
  return decoder.open(frame);
}

/** Goes on with an array of numbers in a later block. */
export function continueNumbers(decoder: Decoder, frame: Frame): void {
  frame.index = readNumbers(decoder, frame.target as number[], frame.index, frame.length);
  if (decoder.input.offset < decoder.stop) frame.phase = Phase.Elements;
}

/** Reads elements for as long as they are numbers, and returns the index of the next. */
function readNumbers(decoder: Decoder, array: number[], from: number, length: number): number {
  const { input } = decoder;
  let i = from | 0;
  for (let tag = decoder.peek(); i < length && isNumberTag(tag); tag = decoder.peek()) {
    input.offset++;
    array[i++] = tag < Tag.ShortText ? tag : readNumber(input, tag);
  }
  return i;
}

function placeElement(decoder: Decoder, frame: Frame, value: unknown): void {
  const array = frame.target as unknown[];
  const { index } = frame;
  if (index > array.length && !frame.isSparse) makeSparse(frame, index + 1);
  const inheritsNone = frame.special === undefined && decoder.inheritance.hasNoElementsBelow(index + 1);
  if (inheritsNone) array[index] = value;
  else define(array, index, value, true);
}

/** An array that has grown with its elements gets its declared length at its end. */
export function endElements(frame: Frame): void {
  const array = frame.target as unknown[];
  if (array.length === frame.length) return;
  if (!frame.isSparse) makeSparse(frame, frame.length);
  array.length = frame.length;
}

function placeProperty(decoder: Decoder, frame: Frame, key: string | symbol, value: unknown): void {
  const { target } = frame;
  // These would not be properties, but change the object's contents.
  const isList = Array.isArray(target) || (ArrayBuffer.isView(target) && !(target instanceof DataView));
  const isNumeric =
    typeof key === "string" && (Array.isArray(target) ? isIndex(key) : `${+key}` === key || key === "-0");
  if ((isList && isNumeric) || Object.getOwnPropertyDescriptor(target, key)?.configurable === false)
    decoder.malformed(`this object cannot have the property ${JSON.stringify(String(key))}`);
  if (isNumeric && !frame.isSparse) makeSparse(frame, 1);
  define(target, key, value, !frame.isHidden);
  decoder.replacements.noteKey(target, key);
}

function placeKey(decoder: Decoder, frame: Frame, key: unknown): void {
  const isValid =
    typeof key === "string" || (typeof key === "symbol" && key !== OMIT && frame.phase === Phase.Properties);
  if (!isValid && frame.phase !== Phase.Entries) decoder.malformed("expected a key");
  frame.key = key;
}

const isOmitted = (value: unknown): boolean => typeof value === "symbol" && value === OMIT;

function placeField(decoder: Decoder, frame: Frame, key: string, value: unknown): void {
  store(frame, key, value, Object.getPrototypeOf(frame.target) === Object.prototype, decoder);
}

/** Gives a container its key or value at `frame.index`, which the caller then moves on. `OMIT` leaves nothing in its place. */
export function place(decoder: Decoder, frame: Frame, value: unknown): void {
  const { phase, target, index, key } = frame;
  if (phase >= Phase.Pairs && index % 2 === 0) return void placeKey(decoder, frame, value);
  if (!isOmitted(value)) {
    if (phase === Phase.Entries) isOmitted(key) || Map.prototype.set.call(target, key, value);
    else if (phase === Phase.Data) (target as Box).value = value;
    else if (phase === Phase.Pairs) placeField(decoder, frame, key as string, value);
    else if (phase === Phase.Fields) (target as Record<string, unknown>)[(frame.shape as Shape).keys[index]] = value;
    else if (phase === Phase.GuardedFields) placeField(decoder, frame, (frame.shape as Shape).keys[index], value);
    else if (phase === Phase.Members) Set.prototype.add.call(target, value);
    else if (phase === Phase.Parts) append(target as List<unknown>, value);
    else if (phase === Phase.Properties) placeProperty(decoder, frame, key as string, value);
    else placeElement(decoder, frame, value);
  }
  frame.isHidden = false;
}

/** Gives the innermost container its next child. */
export function placeNext(decoder: Decoder, value: unknown): void {
  place(decoder, decoder.top, value);
  decoder.top.index++;
}
