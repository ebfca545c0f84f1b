// Cuts a payload into labelled runs of bytes, for the inspector. It lets the real reader take one token at a time.

import { varintBetween } from "../../bytes/varint.ts";
import { type KnownShapes, NO_CONTEXT, type ReceivedShapes } from "../../core/format.ts";
import { typeName } from "../../values/kinds.ts";
import { ownData } from "../../values/properties.ts";
import { detailOf, type Quote, type Row, rowText } from "../../walk/listing.ts";
import { readSettingsOf } from "../../walk/settings.ts";
import { isObjectTag } from "./decode/containers.ts";
import { Decoder } from "./decode/decoder.ts";
import { isFillingElements, isFillingFields, Phase, type ReadLevel } from "./decode/level.ts";
import { readHead, readNext, walkBlock } from "./decode/payload.ts";
import { Data } from "./decode/ranges.ts";
import { endParts } from "./decode/special.ts";
import { Compound, Tag } from "./tags.ts";

/** Remembers the last level that was opened, since an empty one is closed again at once. */
class WatchedDecoder extends Decoder {
  opened: ReadLevel | undefined;

  override push(level: ReadLevel, isLeaf: boolean): ReadLevel {
    this.opened = level;
    return super.push(level, isLeaf);
  }
}

function nameOf(tag: number): string {
  if (tag < Tag.ShortShape) return tag < Tag.ShortText ? "Integer" : "Text";
  return tag < Tag.Uint8 ? (tag < Tag.ShortArray ? "Shape" : "Array") : Tag[tag];
}

function labelOf(level: ReadLevel, quote: Quote): string {
  if (level.phase === Phase.Text) return labelOf(level.parent as ReadLevel, quote);
  if (isFillingFields(level)) return `${quote(level.shape?.keys[level.index] ?? "")}: `;
  return isFillingElements(level) ? `[${level.index}] ` : "";
}

/** The text that follows the tag's name in the row of a token that has opened a level. */
function detailOfLevel(
  decoder: WatchedDecoder,
  { special, shape, phase, length, target }: ReadLevel,
  quote: Quote,
): string {
  const type =
    special !== undefined && special.typeId >= 0 ? ` of type ${quote(decoder.typeAt(special.typeId).name)}` : "";
  if (phase === Phase.Text) return "";
  if (special?.compound !== undefined) return ` ${Compound[special.compound]}${type}`;
  if (shape !== undefined) return ` {${shape.keys.map(quote).join(", ")}}${type}`;
  if (Array.isArray(target)) return ` length ${phase === Phase.Properties ? target.length : length}${type}`;
  if (phase === Phase.Pairs) return ` length ${length / 2}${type}`;
  return special === undefined || phase === Phase.OneValue
    ? type
    : ` ${target instanceof Error ? target.name : typeName(target)}${type}`;
}

function detailOfToken(tag: Tag, value: unknown, quote: Quote): string {
  if (value instanceof Data) return ` (${value.bytes.length} bytes)`;
  if (tag === Tag.ShortArray) return " length 0";
  if (isObjectTag(tag)) return " {}";
  const detail = detailOf(value, quote);
  return detail && ` ${value instanceof ArrayBuffer ? "ArrayBuffer " : ""}${detail}`;
}

function tokenRow(decoder: WatchedDecoder, quote: Quote): Row {
  const { input, objects, depth, top } = decoder;
  const { offset: start } = input;
  const tag = input.bytes[start];
  const label = labelOf(top, quote);
  const count = objects.size;
  decoder.opened = undefined;
  const key = top.phase === Phase.Fields ? top.shape?.keys[top.index] : undefined;
  const last = walkBlock(decoder, start + 1);
  const value = key === undefined ? last : ownData(top.target, key);
  let detail: string;
  if (tag === Tag.Reference) detail = ` to object #${varintBetween(input.bytes, start + 1, input.offset)}`;
  else detail = decoder.opened ? detailOfLevel(decoder, decoder.opened, quote) : detailOfToken(tag, value, quote);
  const text = rowText([`${label}${nameOf(tag)}${detail}`], count, objects.size);
  return { start, end: input.offset, depth: depth - (top.phase === Phase.Text ? 2 : 1), text };
}

/** The rows of a payload, as `tokenize` in formats/table.ts describes them. With `shapes`, it is a message of a connection. */
export function* tokenize(
  bytes: Uint8Array,
  quote: Quote,
  shapes?: ReceivedShapes,
  knownShapes?: KnownShapes,
): Generator<Row, void> {
  const decoder = new WatchedDecoder();
  const { input } = decoder;
  decoder.begin(bytes, { ...readSettingsOf(), maxDepth: Infinity, knownShapes }, true);
  decoder.start(() => undefined, { ...NO_CONTEXT, shapes });
  readHead(decoder);
  if (shapes === undefined) yield { start: 0, end: input.offset, depth: 0, text: `compact format ${bytes[1]}` };
  while (!decoder.isFinished) {
    decoder.leaveBlock();
    const { offset: start } = input;
    const text = decoder.wantsData ? "data block" : "block";
    readNext(decoder);
    yield { start, end: input.offset, depth: 0, text };
    // With a `stop` of 0, the walker reads no token, and only closes the containers that are complete.
    for (walkBlock(decoder, 0); !decoder.isFinished; walkBlock(decoder, 0)) {
      if (decoder.awaitedKey !== undefined) endParts(decoder, {});
      else if (input.offset < input.end) yield tokenRow(decoder, quote);
      else break;
    }
    if (input.end < decoder.blockEnd)
      yield { start: input.end, end: decoder.blockEnd, depth: 0, text: "text of the block" };
  }
}
