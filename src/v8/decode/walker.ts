// The general walker. It alone defines what bytes mean; the fast lane only gets to the same values sooner.
import { define, hasOwn } from "../../core/intrinsics.ts";
import { makeSparse, store } from "../../values/construct.ts";
import { Tag } from "../tags.ts";
import { type Decoder, type Frame, Phase } from "./decoder.ts";
import { readErrorParts } from "./errors.ts";
import { readInt32, readTag, readVarint, takeTag } from "./scalars.ts";
import { readValue } from "./value.ts";

/** Reads one value and all it holds. */
export function walk(decoder: Decoder): unknown {
  const root = readChild(decoder);
  while (decoder.depth > 0) advance(decoder, decoder.frames[decoder.depth - 1]);
  return root;
}

/** A container may come back unfinished, with its frame on the stack. */
function readChild(decoder: Decoder): unknown {
  return decoder.lane === undefined ? readValue(decoder) : decoder.lane.read();
}

/** Reads at least the next child of the innermost container, or its end. */
function advance(decoder: Decoder, frame: Frame): void {
  const { phase, target } = frame;
  if (phase <= Phase.Elements && decoder.lane?.resume(frame) === true) return;
  if (phase === Phase.Elements) readElement(decoder, frame);
  else if (phase <= Phase.SparseProperties) readProperty(decoder, frame);
  else if (phase !== Phase.ErrorParts) readItem(decoder, frame);
  else if (frame.index++ === 0 || readErrorParts(decoder, target as Error))
    define(target, "cause", readChild(decoder), false);
  else decoder.depth--;
}

function storeElement(decoder: Decoder, array: unknown[], index: number): void {
  if (decoder.inheritance.isEmptyBelow(index + 1)) array[index] = readChild(decoder);
  else define(array, index, readChild(decoder), true);
}

function readElement(decoder: Decoder, frame: Frame): void {
  if (frame.index === frame.length) {
    frame.phase = Phase.DenseProperties;
    frame.index = 0;
    return;
  }
  const index = frame.index++;
  if (!takeTag(decoder.input, Tag.Hole)) storeElement(decoder, frame.target as unknown[], index);
}

/** Reads a string or a number, which the target must not have as a key yet. */
export function readKey(decoder: Decoder, target: object): string | number {
  const { input } = decoder;
  const at = input.offset;
  const tag = readTag(input);
  const key =
    tag === Tag.Int32
      ? readInt32(input)
      : tag === Tag.Double
        ? input.f64()
        : tag === Tag.Uint32
          ? readVarint(input)
          : decoder.string(tag);
  return hasOwn(target, key) ? input.fail("MALFORMED", "a key is repeated", at) : key;
}

function readProperty(decoder: Decoder, frame: Frame): void {
  const { phase, target } = frame;
  const endTag =
    phase === Phase.Properties
      ? Tag.ObjectEnd
      : phase === Phase.DenseProperties
        ? Tag.DenseArrayEnd
        : Tag.SparseArrayEnd;
  if (takeTag(decoder.input, endTag)) {
    decoder.checkCount(frame.index);
    if (phase !== Phase.Properties) decoder.checkCount(frame.length);
    decoder.depth--;
    return;
  }
  frame.index++;
  const key = readKey(decoder, target);
  if (typeof key === "number" && key >>> 0 === key && key < frame.length)
    return void storeElement(decoder, target as unknown[], key);
  // An index past the length would grow the array.
  if (phase !== Phase.Properties && !frame.isSparse && +key >= frame.length) makeSparse(frame);
  store(frame, `${key}`, readChild(decoder), phase === Phase.Properties);
}

/** The next half of a Map's entry, or member of a Set. */
function readItem(decoder: Decoder, frame: Frame): void {
  const isSet = frame.phase === Phase.Members;
  const isMapValue = !isSet && frame.index % 2 === 1;
  if (!isMapValue && takeTag(decoder.input, isSet ? Tag.SetEnd : Tag.MapEnd)) {
    decoder.checkCount(frame.index);
    decoder.depth--;
    return;
  }
  frame.index++;
  const item = readChild(decoder);
  if (isSet) (frame.target as Set<unknown>).add(item);
  else if (isMapValue) (frame.target as Map<unknown, unknown>).set(frame.mapKey, item);
  else frame.mapKey = item;
}
