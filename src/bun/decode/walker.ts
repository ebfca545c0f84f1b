// The general walker. It alone defines what bytes mean; the fast lane only gets to the same values sooner.
import { define } from "../../core/intrinsics.ts";
import { makeSparse, store } from "../../values/construct.ts";
import { setCause } from "../../values/errors.ts";
import { Mark, Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { readValue } from "./value.ts";

/** Reads one value and all it holds, through the lane if that is on. */
export function walk(decoder: Decoder): unknown {
  return decoder.depth < decoder.laneDepth ? decoder.lane.read() : readWhole(decoder);
}

/** Reads one value and all it holds. The lane may get its children, but not the value itself. */
export function readWhole(decoder: Decoder): unknown {
  const { depth } = decoder;
  const value = readValue(decoder);
  finishContainers(decoder, depth);
  return value;
}

/** Reads on until only `depth` containers are open. */
export function finishContainers(decoder: Decoder, depth: number): void {
  while (decoder.depth > depth) advance(decoder, decoder.top as Frame);
}

/** The lane returns a whole value. Below the lane's depth, a container is returned empty, with a frame that will fill it. */
function readChild(decoder: Decoder): unknown {
  return decoder.depth < decoder.laneDepth ? decoder.lane.read() : readValue(decoder);
}

/** Reads the next child of the innermost container, or the mark that ends its phase. */
function advance(decoder: Decoder, frame: Frame): void {
  switch (frame.phase) {
    case Phase.Properties:
      return void readProperty(decoder, frame);
    case Phase.Elements:
      return void readElement(decoder, frame);
    case Phase.MapKey:
      if (endsWith(decoder, frame, Tag.MapEnd)) return;
      frame.phase = Phase.MapValue;
      frame.mapKey = readChild(decoder);
      return;
    case Phase.MapValue:
      frame.phase = Phase.MapKey;
      return void (frame.target as Map<unknown, unknown>).set(frame.mapKey, readChild(decoder));
    case Phase.Members:
      if (!endsWith(decoder, frame, Tag.SetEnd)) (frame.target as Set<unknown>).add(readChild(decoder));
      return;
    case Phase.Cause:
      frame.phase = Phase.Done;
      return void setCause(frame.target, readChild(decoder));
    case Phase.Done:
      decoder.close();
  }
}

function readProperty(decoder: Decoder, frame: Frame): void {
  const key = decoder.strings.readKey();
  if (key === undefined) decoder.close();
  else store(frame, key, readChild(decoder), false, decoder);
}

function readElement(decoder: Decoder, frame: Frame): void {
  const array = frame.target as unknown[];
  const word = decoder.input.i32();
  if (word === Mark.End || word === Mark.ArrayProperties) return void endElements(decoder, frame, word);
  const index = word >>> 0;
  if (index > array.length && !frame.isSparse) makeSparse(frame);
  if (decoder.inheritance.hasNoElementsBelow(index + 1)) array[index] = readChild(decoder);
  else define(array, index, readChild(decoder), true);
}

/** An array that was not allocated at its declared length has grown with its elements, and gets that length now. */
function endElements(decoder: Decoder, frame: Frame, mark: Mark): void {
  const array = frame.target as unknown[];
  if (array.length < frame.length) {
    if (!frame.isSparse) makeSparse(frame);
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
