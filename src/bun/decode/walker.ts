// The general walker. It alone defines what bytes mean; the fast lane only gets to the same values sooner.
import { define } from "../../core/intrinsics.ts";
import { makeSparse, store, storeElement } from "../../values/construct.ts";
import { Mark, Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, Phase } from "./frame.ts";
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
  const { target, phase } = frame;
  if (phase <= Phase.Elements && decoder.lane !== undefined) decoder.lane.resume(frame);
  else if (phase === Phase.Properties || phase === Phase.ExtraProperties) readProperty(decoder, frame);
  else if (phase <= Phase.OddElements) readElement(decoder, frame);
  else if (phase === Phase.Members) {
    if (!endsWith(decoder, frame, Tag.SetEnd)) (target as Set<unknown>).add(readChild(decoder));
  } else if (phase !== Phase.Cause) readEntryHalf(decoder, frame);
  else if (frame.count++ === 0) define(target, "cause", readChild(decoder), false);
  else decoder.close();
}

function readProperty(decoder: Decoder, frame: Frame): void {
  const key = decoder.strings.readKey();
  if (key === undefined) decoder.close();
  else store(frame, key, readChild(decoder));
}

function readElement(decoder: Decoder, frame: Frame): void {
  const array = frame.target as unknown[];
  const index = decoder.input.u32();
  if (index === Mark.End) decoder.close();
  else if (index === Mark.ArrayProperties) frame.phase = Phase.ExtraProperties;
  else {
    if (index >= array.length && !frame.isSparse) makeSparse(frame);
    storeElement(array, index, readChild(decoder));
  }
}

/** Steps over a Map's or Set's end byte, if that is what comes next. */
function endsWith({ input }: Decoder, frame: Frame, endTag: Tag): boolean {
  if (input.bytes[input.offset] !== endTag) return false;
  input.u8();
  frame.phase = Phase.ExtraProperties;
  return true;
}

function readEntryHalf(decoder: Decoder, frame: Frame): void {
  if (frame.phase === Phase.MapValue) {
    frame.phase = Phase.MapKey;
    (frame.target as Map<unknown, unknown>).set(frame.mapKey, readChild(decoder));
  } else if (!endsWith(decoder, frame, Tag.MapEnd)) {
    frame.phase = Phase.MapValue;
    frame.mapKey = readChild(decoder);
  }
}
