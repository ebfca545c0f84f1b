// The tokens that the walker does not read by itself.

import { OMIT } from "../../../values/properties.ts";
import { Tag } from "../tags.ts";
import { openArray, placeNext, readContainerFrame } from "./containers.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, isFillingElements, isFillingFields, Phase, type Shape, UNTIL_END } from "./frame.ts";
import { Data } from "./ranges.ts";
import { NOTHING, readSpecial } from "./special.ts";

/** Reads the body of a tag from `Tag.Repeat` on. A container that it opens is returned empty, and gets a frame of its own. */
export function readOther(decoder: Decoder, frame: Frame, tag: Tag): unknown {
  if (tag === Tag.Array) return openArray(decoder, decoder.input.varint());
  if (tag >= Tag.Shape && tag <= Tag.Set) return decoder.open(readContainerFrame(decoder, tag) as Frame);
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
  else if (tag === Tag.TextPart) decoder.partialText = decoder.text(input.varint());
  else if (tag === Tag.Holes && isFillingElements(frame)) {
    frame.index += input.varint();
    if (frame.index > frame.length) decoder.malformed("an array has more holes than places");
  } else decoder.malformed(tag in Tag ? `a token ${Tag[tag]} is out of place` : `invalid tag 0x${tag.toString(16)}`);
  return NOTHING;
}

/** Reads the token after a `TextPart`. Returns the string if it ends there. */
export function continueText(decoder: Decoder, frame: Frame): unknown {
  const { input } = decoder;
  const tag: Tag = input.u8();
  const isShort = tag >= Tag.ShortText && tag < Tag.ShortShape;
  if (!isShort && tag !== Tag.Text && tag !== Tag.TextPart) decoder.malformed("a string does not go on");
  const text = decoder.partialText + decoder.text(isShort ? tag - Tag.ShortText : input.varint());
  decoder.partialText = tag === Tag.TextPart ? text : undefined;
  if (tag === Tag.TextPart) return NOTHING;
  if (isFillingFields(frame)) (frame.shape as Shape).texts[frame.index] = text;
  placeNext(decoder, text);
  return text;
}
