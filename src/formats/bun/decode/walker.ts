// The general walker. It alone defines what bytes mean; the fast lane only gets to the same values sooner.

import { define } from "../../../core/intrinsics.ts";
import { makeSparse, store } from "../../../values/construct.ts";
import { setCause } from "../../../values/errors.ts";
import { Mark, Tag } from "../tags.ts";
import { type Decoder, type Frame, Phase } from "./decoder.ts";

/** Reads the next child of the innermost container, or the mark that ends its phase. */
export function advance(decoder: Decoder, frame: Frame): void {
  switch (frame.phase) {
    case Phase.Properties:
      return void readProperty(decoder, frame);
    case Phase.Elements:
      return void readElement(decoder, frame);
    case Phase.MapKey:
      if (endsWith(decoder, frame, Tag.MapEnd)) return;
      frame.phase = Phase.MapValue;
      frame.mapKey = decoder.readChild();
      return;
    case Phase.MapValue:
      frame.phase = Phase.MapKey;
      return void (frame.target as Map<unknown, unknown>).set(frame.mapKey, decoder.readChild());
    case Phase.Members:
      if (!endsWith(decoder, frame, Tag.SetEnd)) (frame.target as Set<unknown>).add(decoder.readChild());
      return;
    case Phase.Cause:
      frame.phase = Phase.Done;
      return void setCause(frame.target, decoder.readChild());
    case Phase.Done:
      decoder.close();
  }
}

function readProperty(decoder: Decoder, frame: Frame): void {
  const key = decoder.strings.readKey();
  if (key === undefined) decoder.close();
  else store(frame, key, decoder.readChild(), false, decoder);
}

function readElement(decoder: Decoder, frame: Frame): void {
  const array = frame.target as unknown[];
  const word = decoder.input.i32();
  if (word === Mark.End || word === Mark.ArrayProperties) return void endElements(decoder, frame, word);
  const index = word >>> 0;
  if (index > array.length && !frame.isSparse) makeSparse(frame, index + 1);
  if (decoder.inheritance.hasNoElementsBelow(index + 1)) array[index] = decoder.readChild();
  else define(array, index, decoder.readChild(), true);
}

/** An array that was not allocated at its declared length has grown with its elements, and gets that length now. */
function endElements(decoder: Decoder, frame: Frame, mark: Mark): void {
  const array = frame.target as unknown[];
  if (array.length < frame.length) {
    if (!frame.isSparse) makeSparse(frame, frame.length);
    array.length = frame.length;
  }
  if (mark === Mark.End) decoder.close();
  else frame.phase = Phase.Properties;
}

/** Steps over a Map's or Set's end byte, if that is what comes next. */
function endsWith({ input }: Decoder, frame: Frame, endTag: Tag): boolean {
  if (input.peek() !== endTag) return false;
  input.offset++;
  frame.phase = Phase.Properties;
  return true;
}
