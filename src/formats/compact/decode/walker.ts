// The one loop that reads every value. A container is put in its parent when it is opened, and then filled. All the state
// is in the levels, so the loop can stop between any two tokens.

import { endElements } from "../../../values/construct.ts";
import { OMIT } from "../../../values/properties.ts";
import { Tag } from "../tags.ts";
import {
  continueNumbers,
  isObjectTag,
  openArray,
  openObject,
  place,
  placeInDictionary,
  placeInMap,
  placeNext,
  readContainerLevel,
  readFields,
  readObject,
} from "./containers.ts";
import type { Decoder } from "./decoder.ts";
import {
  isFillingElements,
  isFillingFields,
  newLevel,
  Phase,
  type ReadLevel,
  type ReadShape,
  UNTIL_END,
} from "./level.ts";
import { Data } from "./ranges.ts";
import { readScalar } from "./scalars.ts";
import { endSpecial, NOTHING, readSpecial } from "./special.ts";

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
    const level = decoder.top;
    const { target, phase, length, shape } = level;
    if (phase === Phase.Numbers || phase === Phase.Text) {
      if (phase === Phase.Numbers) continueNumbers(decoder, level);
      else if (input.offset < stop) value = continueText(decoder, level);
      if (decoder.top !== level || input.offset < stop) continue;
      if (level.index !== length) break;
    }
    for (let { index } = level; index !== length; ) {
      if (phase === Phase.Fields) {
        level.index = index = readFields(decoder, target as never, shape as ReadShape, index);
        if (index === length) break;
      }
      if (input.offset >= stop) return value;
      const tag: Tag = bytes[input.offset++];
      if (tag >= Tag.ShortShape && tag < Tag.ShortArray)
        value = openObject(decoder, decoder.shapeAt(tag - Tag.ShortShape), Object.prototype);
      else if (tag >= Tag.ShortArray && tag < Tag.Uint8) value = openArray(decoder, tag - Tag.ShortArray);
      else if (tag <= Tag.Repeat && phase === Phase.GuardedFields)
        value = readField(decoder, tag, (shape as ReadShape).texts, index);
      else if (tag <= Tag.Carried) value = readScalar(decoder, tag);
      else {
        value = readOther(decoder, level, tag);
        if (typeof value === "symbol" && value === NOTHING) continue containers;
      }

      if (phase === Phase.Fields) (target as Record<string, unknown>)[(shape as ReadShape).keys[index]] = value;
      else if (phase === Phase.Elements) (target as unknown[])[index] = value;
      else if (phase === Phase.Members) Set.prototype.add.call(target, value);
      else if (phase === Phase.Entries) placeInMap(level, value);
      else if (phase === Phase.Pairs) placeInDictionary(decoder, level, value);
      else place(decoder, level, value);
      level.index = ++index;
      if (decoder.top !== level) continue containers;
    }
    if (level.parent === undefined) break;
    endPhase(decoder, level);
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
function endPhase(decoder: Decoder, level: ReadLevel): void {
  const { phase, special } = level;
  if (phase === Phase.Elements || phase === Phase.GuardedElements) endElements(level, level.length);
  if (special === undefined) decoder.pop();
  else endSpecial(decoder, level, special);
}

/** Reads the body of a tag from `Tag.Repeat` on. A container that it opens is returned empty, and gets a level of its own. */
function readOther(decoder: Decoder, level: ReadLevel, tag: Tag): unknown {
  if (tag === Tag.Array) return openArray(decoder, decoder.input.varint());
  if (isObjectTag(tag)) return readObject(decoder, tag, Object.prototype);
  if (tag === Tag.Map || tag === Tag.Set) return decoder.open(readContainerLevel(decoder, tag) as ReadLevel);
  return tag >= Tag.Error && tag <= Tag.Traits ? readSpecial(decoder, tag) : readMark(decoder, level, tag);
}

/** Reads a token that is no value, and is valid only in some places. */
function readMark(decoder: Decoder, level: ReadLevel, tag: Tag): unknown {
  const { input } = decoder;
  const { phase } = level;
  const isBetweenEntries = (phase < Phase.Pairs || level.index % 2 === 0) && !level.isHidden;
  if (tag === Tag.Data && phase === Phase.Parts) return new Data(decoder.readBytes(input.varint()));
  if (tag === Tag.End && level.length === UNTIL_END && isBetweenEntries) level.length = level.index;
  else if (tag === Tag.Hidden && phase === Phase.Properties && isBetweenEntries) level.isHidden = true;
  else if (tag === Tag.Absent && phase !== Phase.Parts) placeNext(decoder, OMIT);
  else if (tag === Tag.DataBlock && phase === Phase.Parts && input.offset === input.end) decoder.wantsData = true;
  else if (tag === Tag.NewType) decoder.readNewType();
  else if (tag === Tag.TextPart) openText(decoder);
  else if (tag === Tag.Holes && isFillingElements(level)) {
    level.index += input.varint();
    if (level.index > level.length) decoder.malformed("an array has more holes than places");
    if (level.index > (level.target as unknown[]).length) level.phase = Phase.GuardedElements;
  } else decoder.malformed(`the tag 0x${tag.toString(16)} is ${tag > Tag.KnownShape ? "invalid" : "out of place"}`);
  return NOTHING;
}

/** Gives a string that comes in parts a level, whose box holds the parts so far. */
function openText(decoder: Decoder): void {
  decoder.push(newLevel({ value: decoder.text(decoder.input.varint()) }, Phase.Text, 1), true);
}

/** Reads the token after a `TextPart`, and returns the string so far. */
function continueText(decoder: Decoder, { target }: ReadLevel): string {
  const { input } = decoder;
  const box = target as { value: string };
  const tag: Tag = input.u8();
  const isShort = tag >= Tag.ShortText && tag < Tag.ShortShape;
  if (!isShort && tag !== Tag.Text && tag !== Tag.TextPart) decoder.malformed("a string does not go on");
  box.value += decoder.text(isShort ? tag - Tag.ShortText : input.varint());
  if (tag === Tag.TextPart) return box.value;
  decoder.pop();
  const level = decoder.top;
  if (isFillingFields(level)) (level.shape as ReadShape).texts[level.index] = box.value;
  placeNext(decoder, box.value);
  return box.value;
}
