// The general walker. It alone defines what bytes mean; the fast lane only gets to the same values sooner.
import { define } from "../../core/intrinsics.ts";
import { makeSparse, store } from "../../values/construct.ts";
import { Mark, Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { readValue } from "./value.ts";

/** Reads one value and all it holds. */
export function walk(decoder: Decoder): unknown {
  const root = readValue(decoder);
  while (decoder.depth > 0) advance(decoder, decoder.frames[decoder.depth - 1]);
  return root;
}

/** Reads children of the innermost container until one is left open, or the phase ends. */
function advance(decoder: Decoder, frame: Frame): void {
  const { depth, lane } = decoder;
  const { phase } = frame;
  // The lane is not worth entering for the end mark alone.
  if (phase <= Phase.Elements && lane !== undefined && !isAtEnd(decoder)) lane.resume(frame);
  else if (phase === Phase.Properties || phase === Phase.ExtraProperties) readProperty(decoder, frame);
  else if (phase <= Phase.OddElements) {
    while (decoder.depth === depth && frame.phase === phase) readElement(decoder, frame);
  } else if (phase === Phase.Members) {
    const set = frame.target as Set<unknown>;
    while (decoder.depth === depth && !endsWith(decoder, frame, Tag.SetEnd)) set.add(readValue(decoder));
  } else if (phase !== Phase.Cause) readEntryHalf(decoder, frame);
  else if (frame.count++ === 0) define(frame.target, "cause", readValue(decoder), false);
  else decoder.close();
}

function isAtEnd({ input }: Decoder): boolean {
  return input.offset + 4 <= input.end && input.view.getInt32(input.offset, true) === (Mark.End | 0);
}

function readProperty(decoder: Decoder, frame: Frame): void {
  const key = decoder.strings.readKey();
  if (key === undefined) decoder.close();
  else store(frame, key, readValue(decoder), false);
}

function readElement(decoder: Decoder, frame: Frame): void {
  const array = frame.target as unknown[];
  const index = decoder.input.u32();
  if (index === Mark.End) decoder.close();
  else if (index === Mark.ArrayProperties) frame.phase = Phase.ExtraProperties;
  else {
    if (index >= array.length && !frame.isSparse) makeSparse(frame);
    if (decoder.inheritance.isEmptyBelow(index + 1)) array[index] = readValue(decoder);
    else define(array, index, readValue(decoder), true);
  }
}

/** Steps over a Map's or Set's end byte, if that is what comes next. */
function endsWith(decoder: Decoder, frame: Frame, endTag: Tag): boolean {
  const { input } = decoder;
  if (input.bytes[input.offset] !== endTag) return false;
  input.u8();
  frame.phase = Phase.ExtraProperties;
  if (isAtEnd(decoder)) readProperty(decoder, frame);
  return true;
}

function readEntryHalf(decoder: Decoder, frame: Frame): void {
  if (frame.phase === Phase.MapValue) {
    frame.phase = Phase.MapKey;
    (frame.target as Map<unknown, unknown>).set(frame.mapKey, readValue(decoder));
  } else if (!endsWith(decoder, frame, Tag.MapEnd)) {
    frame.phase = Phase.MapValue;
    frame.mapKey = readValue(decoder);
  }
}
