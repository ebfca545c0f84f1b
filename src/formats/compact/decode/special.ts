// The values that need more than a container: Errors, compounds, encoded values, and objects with traits.

import { define, type List, newList } from "../../../core/intrinsics.ts";
import { globals } from "../../../core/platform.ts";
import { createError, ERROR_TYPES, makeComposite } from "../../../values/errors.ts";
import type { KeyParts } from "../../../values/keys.ts";
import { isObject } from "../../../values/properties.ts";
import type { Box } from "../../../walk/policy.ts";
import { ERROR_CLASSES } from "../layout.ts";
import { Compound, Tag, Trait } from "../tags.ts";
import { compoundFrom, withoutPosition } from "./compounds.ts";
import { isObjectTag, placeNext, readContainerLevel, readObject, readObjectLevel } from "./containers.ts";
import type { Decoder } from "./decoder.ts";
import { newLevel, Phase, type ReadLevel, Special, UNTIL_END } from "./level.ts";
import { readScalar } from "./scalars.ts";

/** Returned for a token that gives its container no value, or none yet. */
export const NOTHING: unique symbol = /* @__PURE__ */ Symbol();

const ALL_TRAITS: number = Trait.Properties | Trait.NullPrototype | Trait.Instance | Trait.OwnConstructor;
const NO_TYPE = -1;

function newSpecial({ base, objects, isInError }: Decoder, at: number, traits: number, typeId: number): Special {
  return new Special(traits, typeId, base + at, objects.size, isInError);
}

/** Reads the body of a tag from `Tag.Error` to `Tag.Traits`, and returns what its container is to get now. */
export function readSpecial(decoder: Decoder, tag: Tag): unknown {
  const at = decoder.input.offset - 1;
  if (tag === Tag.Traits) return readTraits(decoder, at);
  if (tag === Tag.Encoded || tag === Tag.PartlyEncoded) return openEncoded(decoder, tag === Tag.PartlyEncoded, at);
  return openWithTraits(decoder, tag, newSpecial(decoder, at, 0, NO_TYPE));
}

/** Layout: `u8` traits, for an instance the varint number of its type, and then the object's own token. */
function readTraits(decoder: Decoder, at: number): unknown {
  const { input } = decoder;
  const traits = input.choice("traits", ALL_TRAITS);
  const typeId = (traits & Trait.Instance) === 0 ? NO_TYPE : input.varint();
  const tag: Tag = input.u8();
  const isBare = (traits & Trait.NullPrototype) !== 0;
  if (isBare && (!isObjectTag(tag) || typeId !== NO_TYPE))
    decoder.malformed("only an ordinary object can be without a prototype", at);
  if (!isObjectTag(tag)) return openWithTraits(decoder, tag, newSpecial(decoder, at, traits, typeId));
  // Such an object is made with its prototype, which is faster than giving it one afterwards.
  const revival = typeId === NO_TYPE ? undefined : decoder.revivalOf(typeId, false, Object.prototype, at);
  const prototype = isBare ? null : (revival?.prototype ?? Object.prototype);
  if (traits === Trait.NullPrototype || (traits === Trait.Instance && revival?.prototype !== undefined))
    return readObject(decoder, tag, prototype);
  const special = newSpecial(decoder, at, traits, typeId);
  special.revival = revival;
  return openSpecial(decoder, readObjectLevel(decoder, tag, prototype), special, false);
}

/** Layout: varint number of the type. */
function openEncoded(decoder: Decoder, isPartial: boolean, at: number): unknown {
  const typeId = decoder.input.varint();
  const special = newSpecial(decoder, at, 0, typeId);
  const box: Box = { $type: decoder.typeAt(typeId).name, value: undefined };
  if (isPartial) define(box, "partial", true, true);
  special.revival = decoder.revivalOf(typeId, true, Object.prototype, at);
  return openSpecial(decoder, newLevel(box, Phase.OneValue, 1), special, false);
}

/** An Error of a built-in class, without any property. */
function blankError(classIndex: number): Error {
  // Bun's deep equality tells a real AggregateError from an Error that has been given its prototype.
  if (ERROR_CLASSES[classIndex] === "AggregateError" && globals.AggregateError !== undefined) {
    const real = withoutPosition(createError(AggregateError as never, [] as never));
    Reflect.deleteProperty(real, "errors");
    return real;
  }
  const error = withoutPosition(createError(ERROR_TYPES.at(classIndex) ?? Error, undefined));
  if (classIndex >= ERROR_TYPES.length) makeComposite(error, ERROR_CLASSES[classIndex]);
  return error;
}

/** Opens the object of a built-in class that has `tag`. */
function openWithTraits(decoder: Decoder, tag: Tag, special: Special): unknown {
  if (tag === Tag.Compound) return openCompound(decoder, special);
  if (tag === Tag.Error) special.traits |= Trait.Properties;
  const container = readContainerLevel(decoder, tag);
  const level = container ?? newLevel(readLeaf(decoder, tag), Phase.Whole, 0);
  giveClass(decoder, level.target, special);
  return openSpecial(decoder, level, special, container === undefined && (special.traits & Trait.Properties) === 0);
}

function readLeaf(decoder: Decoder, tag: Tag): object {
  if (tag === Tag.Error) return blankError(decoder.input.choice("class of Error", ERROR_CLASSES.length - 1));
  if (tag === Tag.Date || tag === Tag.Binary || tag === Tag.Carried) return readScalar(decoder, tag) as object;
  return decoder.malformed("traits are not followed by an object");
}

/** Layout: `u8` kind, varint count of the parts. */
function openCompound(decoder: Decoder, special: Special): unknown {
  const { input } = decoder;
  special.compound = input.choice("compound", Compound.X509Certificate);
  if (special.compound > Compound.Symbol) decoder.objects.add(undefined);
  else if (special.traits !== 0) decoder.malformed("a primitive has traits");
  decoder.push(newLevel(newList(), Phase.Parts, input.varint()), true).special = special;
  return NOTHING;
}

/** Looks up the registered type of an object that was made as a built-in, and sets its prototype if it has one. */
function giveClass(decoder: Decoder, object: object, special: Special): void {
  if (object instanceof Error) decoder.isInError = true;
  if (special.typeId === NO_TYPE) return;
  special.revival = decoder.revivalOf(special.typeId, false, Object.getPrototypeOf(object), decoder.startOf(special));
  const prototype = special.revival?.prototype;
  if (prototype !== undefined) Object.setPrototypeOf(object, prototype);
}

/** Puts the level's object among the objects, and returns what its container is to get now. */
function openSpecial(decoder: Decoder, level: ReadLevel, special: Special, isLeaf: boolean): unknown {
  const { objects } = decoder;
  if (objects.size === special.index) objects.add(undefined);
  decoder.push(level, isLeaf).special = special;
  const value = enterAmongObjects(decoder, level.target, special);
  special.isPlaced = value !== undefined;
  return value ?? NOTHING;
}

/** Puts the value in the pool and returns it. If a restorer can make it only later, this returns `undefined`. */
function enterAmongObjects(decoder: Decoder, stored: object, special: Special): object | undefined {
  const restorer = special.revival?.restorer;
  if (restorer !== undefined) decoder.isInError = stored instanceof Error;
  special.stored = stored;
  special.created = restorer?.create(stored, decoder.startOf(special));
  const value = restorer === undefined ? stored : special.created;
  decoder.objects.items[special.index] = value ?? special;
  if (value === undefined) decoder.unfinishedCount++;
  return value;
}

/** Makes `object` the value of the innermost level, whose parts are all read. */
export function endParts(decoder: Decoder, object: object): void {
  const level = decoder.top;
  const special = level.special as Special;
  decoder.awaitedKey = undefined;
  level.target = object;
  level.phase = Phase.Whole;
  giveClass(decoder, object, special);
  enterAmongObjects(decoder, object, special);
}

/** Call it when a phase ends. It makes the compound, moves on to the properties, or finishes the value. */
export function endSpecial(decoder: Decoder, level: ReadLevel, special: Special): void {
  const { phase } = level;
  if (phase === Phase.Parts) endCompound(decoder, level, special);
  else if ((special.traits & Trait.Properties) === 0 || phase === Phase.Properties) finish(decoder, level, special);
  else {
    level.phase = Phase.Properties;
    level.index = 0;
    level.length = UNTIL_END;
  }
}

function endCompound(decoder: Decoder, level: ReadLevel, special: Special): void {
  const value = compoundFrom(decoder, level.target as List<unknown>, special);
  if (special.compound === Compound.CryptoKey) decoder.awaitedKey = value as KeyParts;
  else if (isObject(value)) endParts(decoder, value);
  else {
    decoder.pop();
    placeNext(decoder, value);
  }
}

function finish(decoder: Decoder, { target }: ReadLevel, special: Special): void {
  const { revival, traits, created } = special;
  const restorer = revival?.restorer;
  const value = restorer === undefined ? target : restorer.finish(target, created, decoder.startOf(special), decoder);
  if ((traits & Trait.OwnConstructor) !== 0 && revival?.class !== undefined)
    define(value as object, "constructor", revival.class, true);
  if (restorer !== undefined && created === undefined) decoder.unfinishedCount--;
  if (restorer !== undefined && traits !== 0) decoder.replacements.noteKeysOf(value as object);
  if (special.isLent) decoder.replacements.add(target, value);
  decoder.objects.items[special.index] = value;
  decoder.isInError = special.wasInError;
  decoder.pop();
  if (!special.isPlaced) placeNext(decoder, value);
}
