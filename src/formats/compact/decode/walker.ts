// The one loop that reads every value. A container is put in its parent when it is opened, and then filled. All the state
// is in the frames, so the loop can stop between any two tokens.

import { Tag } from "../tags.ts";
import { continueNumbers, endElements, objectFrame, openArray, place } from "./containers.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, Phase, type Shape } from "./frame.ts";
import { readNumber, readScalar } from "./scalars.ts";
import { endSpecial, NOTHING } from "./special.ts";
import { continueText, readOther } from "./value.ts";

/**
 * Reads tokens until the input is at `stop`, the payload is finished, or a key must be imported. No token may start at the
 * end of the open block, so `stop` must not be past that. Returns the last value that it has read.
 */
export function walk(decoder: Decoder, stop: number): unknown {
  const { input } = decoder;
  const { bytes } = input;
  let value: unknown;
  decoder.stop = stop;
  containers: while (decoder.awaitedKey === undefined) {
    const frame = decoder.top;
    if (frame.phase === Phase.Numbers) continueNumbers(decoder, frame);
    if (decoder.partialText !== undefined) {
      if (input.offset >= stop) break;
      value = continueText(decoder, frame);
      continue;
    }
    const { target, phase, length, shape } = frame;
    for (let { index } = frame; index !== length; ) {
      if (input.offset >= stop) return value;
      const tag: Tag = bytes[input.offset++];
      if (tag < Tag.ShortText) value = tag;
      else if (tag < Tag.ShortShape || tag === Tag.Text) {
        const text = decoder.text(tag === Tag.Text ? input.varint() : tag - Tag.ShortText);
        if (phase <= Phase.GuardedFields) (shape as Shape).texts[index] = text;
        value = text;
      } else if (tag < Tag.ShortArray) value = decoder.open(objectFrame(decoder.shapeAt(tag - Tag.ShortShape)));
      else if (tag < Tag.Uint8) value = openArray(decoder, tag - Tag.ShortArray);
      else if (tag <= Tag.Double) value = readNumber(input, tag);
      else if (tag <= Tag.Carried) value = readScalar(decoder, tag);
      else if (tag === Tag.Repeat && phase <= Phase.GuardedFields) value = (shape as Shape).texts[index];
      else {
        value = readOther(decoder, frame, tag);
        if (typeof value === "symbol" && value === NOTHING) continue containers;
      }

      if (phase === Phase.Fields) (target as Record<string, unknown>)[(shape as Shape).keys[index]] = value;
      else if (phase === Phase.Elements) (target as unknown[])[index] = value;
      else if (phase === Phase.Members) Set.prototype.add.call(target, value);
      else if (phase === Phase.Entries && index % 2 === 0) frame.key = value;
      else place(decoder, frame, value);
      frame.index = ++index;
      if (decoder.top !== frame) continue containers;
    }
    if (frame.parent === undefined) break;
    endPhase(decoder, frame);
  }
  return value;
}

/** Closes a container that has all its children, or goes on to what follows them. */
function endPhase(decoder: Decoder, frame: Frame): void {
  const { phase, special } = frame;
  if (phase === Phase.GuardedElements) endElements(frame);
  if (special === undefined) decoder.pop();
  else endSpecial(decoder, frame, special);
}
