// The general walker. It alone defines what bytes mean; the fast lane only gets to the same values sooner.

import type { Reader } from "../../../bytes/reader.ts";
import { define, hasOwn } from "../../../core/intrinsics.ts";
import { store } from "../../../values/construct.ts";
import { setCause } from "../../../values/errors.ts";
import type { Frame } from "../../../walk/one-go-reader.ts";
import { Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { readErrorParts } from "./errors.ts";
import { Phase } from "./phase.ts";
import { readInt32, readTag, readVarint, takeTag } from "./scalars.ts";

/** The properties that the language makes non-enumerable on an Error. */
const HIDDEN_ERROR_KEYS: readonly unknown[] = ["stack", "cause", "errors", "error", "suppressed"];

/** Reads the next child of the innermost container, or its end. */
export function advance(decoder: Decoder, frame: Frame<Phase>): void {
  switch (frame.phase) {
    case Phase.Elements:
      return void readElement(decoder, frame);
    case Phase.Entries:
    case Phase.Members:
      return void readItem(decoder, frame);
    case Phase.ErrorParts:
      if (frame.index++ === 0 || readErrorParts(decoder, frame.target as Error))
        setCause(frame.target, decoder.readChild());
      else decoder.close();
      return;
    default:
      readProperty(decoder, frame);
  }
}

function readElementAt(decoder: Decoder, array: unknown[], index: number): void {
  if (decoder.inheritance.hasNoElementsBelow(index + 1)) array[index] = decoder.readChild();
  else define(array, index, decoder.readChild(), true);
}

function readElement(decoder: Decoder, frame: Frame<Phase>): void {
  if (frame.index === frame.length) {
    frame.phase = Phase.DenseProperties;
    frame.index = 0;
    return;
  }
  const index = frame.index++;
  if (!takeTag(decoder.input, Tag.Hole)) readElementAt(decoder, frame.target as unknown[], index);
}

export function readKey(decoder: Decoder): string | number {
  const { input } = decoder;
  const tag = readTag(input);
  if (tag === Tag.Int32) return readInt32(input);
  if (tag === Tag.Uint32) return readVarint(input);
  return tag === Tag.Double ? input.f64() : decoder.string(tag);
}

/** Refuses the key that was read at `at`, if the target has it already. */
export function checkIsNew(input: Reader, target: object, key: string | number, at: number): void {
  if (hasOwn(target, key)) input.fail("MALFORMED", "a key is repeated", at);
}

function readProperty(decoder: Decoder, frame: Frame<Phase>): void {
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
    return void define(target, key, decoder.readChild(), false);
  if (typeof key === "number" && key >>> 0 === key && key < frame.length)
    return void readElementAt(decoder, target as unknown[], key);
  store(frame, key, decoder.readChild(), phase === Phase.Properties, decoder);
}

/** Reads the next half of a Map's entry, or member of a Set. */
function readItem(decoder: Decoder, frame: Frame<Phase>): void {
  const isSet = frame.phase === Phase.Members;
  const isMapValue = !isSet && frame.index % 2 === 1;
  if (!isMapValue && takeTag(decoder.input, isSet ? Tag.SetEnd : Tag.MapEnd)) {
    decoder.checkCount(frame.index);
    decoder.close();
    return;
  }
  frame.index++;
  const item = decoder.readChild();
  if (isSet) (frame.target as Set<unknown>).add(item);
  else if (isMapValue) (frame.target as Map<unknown, unknown>).set(frame.mapKey, item);
  else frame.mapKey = item;
}
