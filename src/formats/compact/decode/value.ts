import { newList } from "../../../core/intrinsics.ts";
import { createError, ERROR_TYPES, makeComposite } from "../../../values/errors.ts";
import { OMIT } from "../../../values/properties.ts";
import type { Box } from "../../../walk/policy.ts";
import { ERROR_CLASSES } from "../layout.ts";
import { Compound, Tag, Trait } from "../tags.ts";
import { withoutPosition } from "./compounds.ts";
import type { Decoder } from "./decoder.ts";
import { type Frame, newFrame, Phase, type Shape, type Special } from "./frame.ts";
import { Data } from "./ranges.ts";
import { readScalar } from "./scalars.ts";

/** What a token gives that has no value for its container, or none yet. */
export const NOTHING: unique symbol = /* @__PURE__ */ Symbol();

const ALL_TRAITS: number = Trait.Properties | Trait.NullPrototype | Trait.Instance | Trait.OwnConstructor;

function shapeFrame(shape: Shape): Frame {
  return newFrame({}, Phase.Fields, shape.keys.length, shape.isPlain, shape);
}

function arrayFrame(decoder: Decoder, length: number): Frame {
  if (length > 0xffff_ffff) decoder.malformed("an array is too long");
  const isAllocated = decoder.takeSlots(length);
  const isPlain = decoder.inheritance.hasNoElementsBelow(length);
  return newFrame(isAllocated ? new Array(length) : [], Phase.Elements, length, isPlain);
}

/** An Error of a built-in class, without any property. */
function blankError(classIndex: number): Error {
  const error = withoutPosition(createError(ERROR_TYPES.at(classIndex) ?? Error, undefined));
  if (classIndex >= ERROR_TYPES.length) makeComposite(error, ERROR_CLASSES[classIndex]);
  return error;
}

/** The frame of a container that is whole without a class, or `undefined` if the tag opens none. */
function containerFrame(decoder: Decoder, tag: Tag): Frame | undefined {
  const { input } = decoder;
  if (tag >= Tag.ShortShape && tag < Tag.ShortArray) return shapeFrame(decoder.shapeAt(tag - Tag.ShortShape));
  if (tag >= Tag.ShortArray && tag < Tag.Uint8) return arrayFrame(decoder, tag - Tag.ShortArray);
  switch (tag) {
    case Tag.Shape:
      return shapeFrame(decoder.shapeAt(input.varint()));
    case Tag.NewShape:
      return shapeFrame(decoder.readNewShape());
    case Tag.Dictionary:
      return newFrame({}, Phase.Pairs, input.varint(), true);
    case Tag.Array:
      return arrayFrame(decoder, input.varint());
    case Tag.Map:
      return newFrame(new Map(), Phase.Entries, Infinity);
    case Tag.Set:
      return newFrame(new Set(), Phase.Members, Infinity);
    default:
      return undefined;
  }
}

function newSpecial(decoder: Decoder, offset: number, traits: number, typeId: number): Special {
  const { objects, isInError: wasInError } = decoder;
  return {
    traits,
    typeId,
    compound: undefined,
    offset,
    index: objects.size,
    revival: undefined,
    restorer: undefined,
    created: undefined,
    isPlaced: false,
    wasInError,
  };
}

function setPrototype(frame: Frame, prototype: object | null): void {
  const { phase, shape } = frame;
  // An ordinary object is still empty, and making it anew is faster than changing it.
  const isOrdinary = phase === Phase.Fields || phase === Phase.Pairs;
  const target: object = isOrdinary ? Object.create(prototype) : Object.setPrototypeOf(frame.target, prototype);
  frame.target = target;
  frame.isPlain &&= shape?.keys.every((key) => !(key in target)) === true;
}

/** Gives the frame's object its class, or readies the restorer that will finish it. Returns the value, if that is known already. */
export function adopt(decoder: Decoder, frame: Frame, special: Special): unknown {
  const { traits, typeId, offset, index } = special;
  const isError = frame.target instanceof Error;
  if ((traits & Trait.NullPrototype) !== 0) setPrototype(frame, null);
  else if (typeId >= 0)
    special.revival = decoder.revivalOf(
      typeId,
      frame.phase === Phase.Data,
      Object.getPrototypeOf(frame.target),
      offset,
    );
  special.restorer = special.revival?.restorerFor?.(frame.target, offset);
  if (special.restorer !== undefined) special.created = special.restorer.create();
  else if (special.revival?.class !== undefined) setPrototype(frame, special.revival.class.prototype as object);
  if (isError || special.restorer !== undefined) decoder.isInError = isError;
  decoder.objects.items[index] = special.created ?? frame.target;
  if (special.restorer === undefined || special.created !== undefined) return special.created ?? frame.target;
  decoder.unfinished ??= new Map();
  decoder.unfinished.set(frame.target, decoder.typeAt(typeId).name);
  return NOTHING;
}

/** Opens a frame whose object is in the pool, and returns what its container is to get now. */
function openSpecial(decoder: Decoder, frame: Frame, special: Special, isLeaf: boolean): unknown {
  decoder.push(frame, isLeaf).special = special;
  const value = frame.phase === Phase.Parts ? NOTHING : adopt(decoder, frame, special);
  special.isPlaced = value !== NOTHING;
  return value;
}

/** Layout: `u8` kind, varint count of the parts. */
function openCompound(decoder: Decoder, special: Special): unknown {
  const { input } = decoder;
  special.compound = input.choice("compound", Compound.X509Certificate);
  if (special.compound > Compound.Symbol) decoder.objects.add(undefined);
  else if (special.traits !== 0) decoder.malformed("a primitive has traits");
  return openSpecial(decoder, newFrame(newList(), Phase.Parts, input.varint()), special, true);
}

/** Layout: varint number of the type. */
function openEncoded(decoder: Decoder, isPartial: boolean, at: number): unknown {
  const special = newSpecial(decoder, at, 0, decoder.input.varint());
  const box: Box = {
    $type: decoder.typeAt(special.typeId).name,
    value: undefined,
    ...(isPartial && { partial: true }),
  };
  return openSpecial(decoder, newFrame(decoder.objects.add(box), Phase.Data, 1), special, false);
}

/** Opens the object that has `tag`, and that is an Error, a compound, or any other with traits. */
function openWithTraits(decoder: Decoder, tag: Tag, special: Special): unknown {
  const { objects } = decoder;
  const container = containerFrame(decoder, tag);
  const isOrdinary = container?.phase === Phase.Fields || container?.phase === Phase.Pairs;
  if ((special.traits & Trait.NullPrototype) !== 0 && (!isOrdinary || special.typeId >= 0))
    decoder.malformed("only an ordinary object can be without a prototype", special.offset);
  if (container !== undefined) {
    objects.add(container.target);
    return openSpecial(decoder, container, special, false);
  }
  if (tag === Tag.Compound) return openCompound(decoder, special);
  let leaf: unknown;
  if (tag === Tag.Error) {
    leaf = objects.add(blankError(decoder.input.choice("class of Error", ERROR_CLASSES.length - 1)));
    special.traits |= Trait.Properties;
  } else if (tag === Tag.Date || tag === Tag.Binary || tag === Tag.Carried) leaf = readScalar(decoder, tag);
  else decoder.malformed("traits are not followed by an object");
  // It has no contents, so its frame goes straight on to its properties or its end.
  return openSpecial(
    decoder,
    newFrame(leaf as object, Phase.Members, 0),
    special,
    (special.traits & Trait.Properties) === 0,
  );
}

/** Layout: `u8` traits, for an instance the varint number of its type, and then the object's own token. */
function readTraits(decoder: Decoder, at: number): unknown {
  const { input } = decoder;
  const traits = input.choice("traits", ALL_TRAITS);
  const typeId = (traits & Trait.Instance) === 0 ? -1 : input.varint();
  return openWithTraits(decoder, input.u8(), newSpecial(decoder, at, traits, typeId));
}

/** Ends a string, and notes it as the last of its field. */
function wholeText(decoder: Decoder, frame: Frame, last: string): string {
  const text = decoder.partialText === undefined ? last : decoder.partialText + last;
  decoder.partialText = undefined;
  if (frame.phase === Phase.Fields) (frame.shape as Shape).texts[frame.index] = text;
  return text;
}

/** Reads a token that is no value, and is valid only in some places. */
function readMark(decoder: Decoder, frame: Frame, tag: Tag): unknown {
  const { input } = decoder;
  const { phase, hasKey } = frame;
  if (tag === Tag.Repeat && phase === Phase.Fields) return (frame.shape as Shape).texts[frame.index];
  if (tag === Tag.Absent && phase !== Phase.Parts) return OMIT;
  if (tag === Tag.Data && phase === Phase.Parts) return new Data(decoder.readBytes(input.varint()));
  if (tag === Tag.DataBlock && phase === Phase.Parts && input.offset === input.end) decoder.wantsData = true;
  else if (tag === Tag.NewType) decoder.readNewType();
  else if (tag === Tag.Hidden && phase === Phase.Properties && !hasKey && !frame.isHidden) frame.isHidden = true;
  else if (tag === Tag.End && frame.length === Infinity && !hasKey && !frame.isHidden) frame.length = frame.index;
  else if (tag === Tag.Holes && phase === Phase.Elements) {
    frame.index += input.varint();
    if (frame.index > frame.length) decoder.malformed("an array has more holes than places");
  } else decoder.malformed(tag in Tag ? `a token ${Tag[tag]} is out of place` : `invalid tag 0x${tag.toString(16)}`);
  return NOTHING;
}

/** Reads one token for the container of `frame`. A container that it opens is returned empty, and gets a frame of its own. */
export function readToken(decoder: Decoder, frame: Frame): unknown {
  const { input } = decoder;
  const at = input.offset;
  const tag: Tag = input.u8();
  if (tag >= Tag.ShortText && tag < Tag.ShortShape) return wholeText(decoder, frame, decoder.text(tag - Tag.ShortText));
  if (tag === Tag.Text) return wholeText(decoder, frame, decoder.text(input.varint()));
  if (tag === Tag.TextPart) {
    decoder.partialText = (decoder.partialText ?? "") + decoder.text(input.varint());
    return NOTHING;
  }
  if (decoder.partialText !== undefined) decoder.malformed("a string does not go on");
  if (tag < Tag.ShortText || (tag >= Tag.Uint8 && tag <= Tag.Carried)) return readScalar(decoder, tag);
  const container = containerFrame(decoder, tag);
  if (container !== undefined) return decoder.objects.add(decoder.push(container, false).target);
  if (tag === Tag.Traits) return readTraits(decoder, at);
  if (tag === Tag.Error || tag === Tag.Compound) return openWithTraits(decoder, tag, newSpecial(decoder, at, 0, -1));
  if (tag === Tag.Encoded || tag === Tag.PartlyEncoded) return openEncoded(decoder, tag === Tag.PartlyEncoded, at);
  return readMark(decoder, frame, tag);
}
