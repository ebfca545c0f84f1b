// The tokens that the walker does not read by itself.

import { OMIT } from "../../../values/properties.ts";
import { Tag } from "../tags.ts";
import { isObjectTag, openArray, placeNext, readContainerFrame, readObject } from "./containers.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, isFillingElements, isFillingFields, newFrame, Phase, type Shape, UNTIL_END } from "./frame.ts";
import { Data } from "./ranges.ts";
import { NOTHING, readSpecial } from "./special.ts";

/** Reads the body of a tag from `Tag.Repeat` on. A container that it opens is returned empty, and gets a frame of its own. */
export function readOther(decoder: Decoder, frame: Frame, tag: Tag): unknown {
  if (tag === Tag.Array) return openArray(decoder, decoder.input.varint());
  if (isObjectTag(tag)) return readObject(decoder, tag, Object.prototype);
  if (tag === Tag.Map || tag === Tag.Set) return decoder.open(readContainerFrame(decoder, tag) as Frame);
  return tag >= Tag.Error && tag <= Tag.Traits ? readSpecial(decoder, tag) : readMark(decoder, frame, tag);
}

/** Reads a token that is no value, and is valid only in some places. */
function readMark(decoder: Decoder, frame: Frame, tag: Tag): unknown {
  const { input } = decoder;
  const { phase } = frame;
  const isBetweenEntries = (phase < Phase.Pairs || frame.index % 2 === 0) && !frame.isHidden;
  if (tag === Tag.Data && phase === Phase.Parts) return new Data(decoder.readBytes(input.varint()));
  if (tag === Tag.End && frame.length === UNTIL_END && isBetweenEntries) frame.length = frame.index;
  else if (tag === Tag.Hidden && phase === Phase.Properties && isBetweenEntries) frame.isHidden = true;
  else if (tag === Tag.Absent && phase !== Phase.Parts) placeNext(decoder, OMIT);
  else if (tag === Tag.DataBlock && phase === Phase.Parts && input.offset === input.end) decoder.wantsData = true;
  else if (tag === Tag.NewType) decoder.readNewType();
  else if (tag === Tag.TextPart) openText(decoder);
  else if (tag === Tag.Holes && isFillingElements(frame)) {
    frame.index += input.varint();
    if (frame.index > frame.length) decoder.malformed("an array has more holes than places");
    if (frame.index > (frame.target as unknown[]).length) frame.phase = Phase.GuardedElements;
  } else decoder.malformed(tag in Tag ? `a token ${Tag[tag]} is out of place` : `invalid tag 0x${tag.toString(16)}`);
  return NOTHING;
}

/** Gives a string that comes in parts a frame, whose box holds the parts so far. */
function openText(decoder: Decoder): void {
  decoder.push(newFrame({ value: decoder.text(decoder.input.varint()) }, Phase.Text, 1), true);
}

/** Reads the token after a `TextPart`, and returns the string so far. */
export function continueText(decoder: Decoder, { target }: Frame): string {
  const { input } = decoder;
  const box = target as { value: string };
  const tag: Tag = input.u8();
  const isShort = tag >= Tag.ShortText && tag < Tag.ShortShape;
  if (!isShort && tag !== Tag.Text && tag !== Tag.TextPart) decoder.malformed("a string does not go on");
  box.value += decoder.text(isShort ? tag - Tag.ShortText : input.varint());
  if (tag === Tag.TextPart) return box.value;
  decoder.pop();
  const frame = decoder.top;
  if (isFillingFields(frame)) (frame.shape as Shape).texts[frame.index] = box.value;
  placeNext(decoder, box.value);
  return box.value;
}
