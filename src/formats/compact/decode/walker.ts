// The one loop that reads every value. A container is put in its parent when it is opened, and then filled. All the state
// is in the frames, so the loop can stop between any two tokens.

import { Tag } from "../tags.ts";
import {
  continueNumbers,
  endElements,
  openArray,
  openObject,
  place,
  placeInDictionary,
  placeInMap,
  readFields,
} from "./containers.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, Phase, type Shape } from "./frame.ts";
import { readScalar } from "./scalars.ts";
import { endSpecial, NOTHING } from "./special.ts";
import { continueText, readOther } from "./value.ts";

/**
 * Reads tokens until the input is at `stop`, the payload is finished, or a key must be imported. No token may start at the
 * end of the open block, so `stop` must not be past that. Returns the last value that it has placed itself.
 */
export function walk(decoder: Decoder, stop: number): unknown {
  const { input } = decoder;
  const { bytes } = input;
  let value: unknown;
  decoder.stop = stop;
  containers: while (decoder.awaitedKey === undefined) {
    const frame = decoder.top;
    const { target, phase, length, shape } = frame;
    if (phase === Phase.Numbers || phase === Phase.Text) {
      if (phase === Phase.Numbers) continueNumbers(decoder, frame);
      else if (input.offset < stop) value = continueText(decoder, frame);
      if (decoder.top !== frame || input.offset < stop) continue;
      if (frame.index !== length) break;
    }
    for (let { index } = frame; index !== length; ) {
      if (phase === Phase.Fields) {
        frame.index = index = readFields(decoder, target as never, shape as Shape, index);
        if (index === length) break;
      }
      if (input.offset >= stop) return value;
      const tag: Tag = bytes[input.offset++];
      if (tag >= Tag.ShortShape && tag < Tag.ShortArray)
        value = openObject(decoder, decoder.shapeAt(tag - Tag.ShortShape), Object.prototype);
      else if (tag >= Tag.ShortArray && tag < Tag.Uint8) value = openArray(decoder, tag - Tag.ShortArray);
      else if (tag <= Tag.Repeat && phase === Phase.GuardedFields)
        value = readField(decoder, tag, (shape as Shape).texts, index);
      else if (tag <= Tag.Carried) value = readScalar(decoder, tag);
      else {
        value = readOther(decoder, frame, tag);
        if (typeof value === "symbol" && value === NOTHING) continue containers;
      }

      if (phase === Phase.Fields) (target as Record<string, unknown>)[(shape as Shape).keys[index]] = value;
      else if (phase === Phase.Elements) (target as unknown[])[index] = value;
      else if (phase === Phase.Members) Set.prototype.add.call(target, value);
      else if (phase === Phase.Entries) placeInMap(frame, value);
      else if (phase === Phase.Pairs) placeInDictionary(decoder, frame, value);
      else place(decoder, frame, value);
      frame.index = ++index;
      if (decoder.top !== frame) continue containers;
    }
    if (frame.parent === undefined) break;
    endPhase(decoder, frame);
  }
  return value;
}

function readField(decoder: Decoder, tag: Tag, texts: string[], index: number): unknown {
  if (tag === Tag.Repeat) return texts[index];
  const value = readScalar(decoder, tag);
  if (typeof value === "string" && tag !== Tag.Reference) texts[index] = value;
  return value;
}

/** Closes a container that has all its children, or goes on to what follows them. */
function endPhase(decoder: Decoder, frame: Frame): void {
  const { phase, special } = frame;
  if (phase === Phase.Elements || phase === Phase.GuardedElements) endElements(frame);
  if (special === undefined) decoder.pop();
  else endSpecial(decoder, frame, special);
}
