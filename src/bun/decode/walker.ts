// The general walker. It alone defines what bytes mean; the fast lane only gets to the same values sooner.
import { define } from "../../core/intrinsics.ts";
import { makeSparse, store } from "../../values/construct.ts";
import { Mark, Tag } from "../tags.ts";
import { type Decoder, LANE_FAILED, STORE_IS_SHARED } from "./decoder.ts";
import { type Frame, Phase } from "./frame.ts";
import { readValue } from "./value.ts";

/** Reads one value and all it holds, through the lane if that is on. */
export function walk(decoder: Decoder): unknown {
  if (decoder.laneDepth === 0) return readWhole(decoder);
  decoder.laneDepth = Math.min(decoder.laneDepth, decoder.maxDepth);
  try {
    return readChild(decoder);
  } catch (error) {
    throw error === STORE_IS_SHARED ? error : LANE_FAILED;
  }
}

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

/** A whole value from the lane, or from `readValue` a container that is still to be filled. */
function readChild(decoder: Decoder): unknown {
  return decoder.depth < decoder.laneDepth ? decoder.lane.read() : readValue(decoder);
}

/** Reads the next child of the innermost container, or the mark that ends its phase. */
function advance(decoder: Decoder, frame: Frame): void {
  const { phase } = frame;
  if (phase === Phase.Properties) readProperty(decoder, frame);
  else if (phase === Phase.Elements) readElement(decoder, frame);
  else if (phase === Phase.Members) {
    if (!endsWith(decoder, frame, Tag.SetEnd)) (frame.target as Set<unknown>).add(readChild(decoder));
  } else if (phase !== Phase.Cause) readEntryHalf(decoder, frame);
  else if (frame.count++ === 0) define(frame.target, "cause", readChild(decoder), false);
  else decoder.close();
}

function readProperty(decoder: Decoder, frame: Frame): void {
  const key = decoder.strings.readKey();
  if (key === undefined) decoder.close();
  else store(frame, key, readChild(decoder), false);
}

function readElement(decoder: Decoder, frame: Frame): void {
  const array = frame.target as unknown[];
  const index = decoder.input.u32();
  if (index === Mark.End) decoder.close();
  else if (index === Mark.ArrayProperties) frame.phase = Phase.Properties;
  else {
    if (index >= array.length && !frame.isSparse) makeSparse(frame);
    if (decoder.inheritance.isEmptyBelow(index + 1)) array[index] = readChild(decoder);
    else define(array, index, readChild(decoder), true);
  }
}

/** Steps over a Map's or Set's end byte, if that is what comes next. */
function endsWith({ input }: Decoder, frame: Frame, endTag: Tag): boolean {
  if (input.bytes[input.offset] !== endTag) return false;
  input.u8();
  frame.phase = Phase.Properties;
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
