// Cuts a payload into labelled runs of bytes, for the inspector. The real reader reads each key, leaf and start of a
// container. Its walker is not used, since that reads many of them in one step.

import { afterVarint, varintBetween } from "../../bytes/varint.ts";
import { detailOf, type Quote, type Row, rowText } from "../../walk/listing.ts";
import { readSettingsOf } from "../../walk/settings.ts";
import { Decoder, Phase } from "./decode/decoder.ts";
import { dialectOf, openPayload } from "./decode/payload.ts";
import { readTag, readVarint } from "./decode/scalars.ts";
import { readErrorParts, readValue } from "./decode/value.ts";
import { Tag } from "./tags.ts";

const ENDS: readonly Tag[] = [Tag.ObjectEnd, Tag.DenseArrayEnd, Tag.SparseArrayEnd, Tag.MapEnd, Tag.SetEnd];

/** Reads the body of `tag`, which the input is just past, and says what it holds. */
function readBody(decoder: Decoder, tag: Tag, quote: Quote): string {
  const { input } = decoder;
  if (tag === Tag.Hole) return "";
  if (ENDS.includes(tag)) {
    decoder.close();
    const endsArray = tag === Tag.DenseArrayEnd || tag === Tag.SparseArrayEnd;
    return `count ${readVarint(input)}${endsArray ? `, length ${readVarint(input)}` : ""}`;
  }
  // The reader would take an array's first numbers along with its start.
  if (tag === Tag.DenseArray) {
    decoder.open(decoder.objects.add([]), Phase.Elements);
    return `length ${readVarint(input)}`;
  }
  const tagEnd = input.offset--;
  const value = readValue(decoder);
  if (tag === Tag.Reference)
    return `to object #${varintBetween(input.bytes, tagEnd, afterVarint(input.bytes, tagEnd, input.end))}`;
  return tag === Tag.SparseArray ? `length ${decoder.top?.length}` : detailOf(value, quote);
}

/** Reads one row, and returns its text. */
function readRow(decoder: Decoder, quote: Quote): string {
  const { top, objects } = decoder;
  // In an Error, a cause and the parts that follow it take turns.
  if (top?.phase === Phase.ErrorParts && top.index++ % 2 === 1) {
    if (readErrorParts(decoder, top.target as Error)) return "another cause follows";
    decoder.close();
    return "rest of the Error";
  }
  const firstNew = objects.size;
  const tag = readTag(decoder.input);
  return rowText([Tag[tag], readBody(decoder, tag, quote)], firstNew, objects.size);
}

/** The rows of a payload, as `tokenize` in formats/table.ts describes them. */
export function* tokenize(bytes: Uint8Array, quote: Quote): Generator<Row, void> {
  const decoder = new Decoder();
  const { input } = decoder;
  decoder.assume(dialectOf(bytes));
  decoder.begin(bytes, { ...readSettingsOf(), maxDepth: Infinity }, true);
  const { version, isChromium, trailerStart } = openPayload(decoder);
  const wrapper = isChromium ? "Chromium's wrapper, " : "";
  yield { start: 0, end: input.offset, depth: 0, text: `${wrapper}V8 format version ${version}` };
  do {
    const [start, { depth }] = [input.offset, decoder];
    let text = Tag[bytes[start]] ?? "invalid tag";
    try {
      text = readRow(decoder, quote);
    } finally {
      // A value that is at fault still gets a row for its tag.
      if (input.offset > start) yield { start, end: input.offset, depth: Math.min(depth, decoder.depth), text };
    }
  } while (decoder.top !== undefined);
  const rest = trailerStart > 0 ? "Chromium's trailer" : "after the value";
  if (input.offset < input.end) yield { start: input.offset, end: input.end, depth: 0, text: rest };
}
