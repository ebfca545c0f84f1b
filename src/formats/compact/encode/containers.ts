// Opens containers, and writes the scalars in them. Most objects and arrays hold nothing else, so each gets a level only
// once the walker has to come back to it. A function that stops at a child that is no scalar returns that child.

import { hasOwn } from "../../../core/intrinsics.ts";
import { Kind } from "../../../values/kinds.ts";
import { OMIT } from "../../../values/properties.ts";
import type { StoredType } from "../../../walk/policy.ts";
import { Tag, Trait } from "../tags.ts";
import { type BlockWriter, NO_SCALAR } from "./blocks.ts";
import type { Encoder } from "./encoder.ts";
import { Phase, WriteLevel } from "./level.ts";
import { putArray, putNumber, putTagged } from "./numbers.ts";
import type { WriteShape } from "./shapes.ts";

/** Stores a number, a short string, a boolean, `null` or `undefined`, and returns the offset after it, or else `NO_SCALAR`. */
export function putScalar(blocks: BlockWriter, view: DataView, at: number, value: unknown): number {
  if (typeof value === "number") return putNumber(view, at, value);
  return typeof value === "string" ? blocks.putText(value, at) : putConstant(view, at, value);
}

function putConstant(view: DataView, at: number, value: unknown): number {
  if (value === null || value === undefined) view.setUint8(at, value === null ? Tag.Null : Tag.Undefined);
  else if (value === true || value === false) view.setUint8(at, value ? Tag.True : Tag.False);
  else return NO_SCALAR;
  return at + 1;
}

/** Like `putScalar`, but writes `Repeat` for the string that this field had last, which `texts` remembers. */
export function putField(
  blocks: BlockWriter,
  view: DataView,
  at: number,
  value: unknown,
  texts: string[],
  index: number,
): number {
  if (typeof value === "number") return putNumber(view, at, value);
  if (typeof value !== "string") return putConstant(view, at, value);
  if (value === texts[index]) {
    view.setUint8(at, Tag.Repeat);
    return at + 1;
  }
  texts[index] = value;
  return blocks.putText(value, at);
}

/** Layout: tag, `u8` traits, and for an instance the varint number of its type. An object that has none needs no such token. */
export function writeTraits(encoder: Encoder, traits: number, type: StoredType | undefined): void {
  const { out } = encoder;
  if (type !== undefined) {
    const id = encoder.idOf(type);
    out.u8(Tag.Traits);
    out.offset = putTagged(out.view, out.offset, traits | Trait.Instance, id);
  } else if (traits !== 0) encoder.tagged(Tag.Traits, traits);
}

/**
 * Reads a field, or returns `OMIT` if an earlier getter has deleted it. With `inheritsNone`, a deleted key reads as
 * `undefined`, so only that value needs the check for an own property.
 */
export function fieldOf(object: object, key: string, inheritsNone: boolean): unknown {
  if (inheritsNone === false && !hasOwn(object, key)) return OMIT;
  const value = (object as Record<string, unknown>)[key];
  return value === undefined && inheritsNone && !hasOwn(object, key) ? OMIT : value;
}

/** Writes the token of an object whose fields have these `keys`. Returns their shape, unless it is a dictionary. */
export function writeObjectToken(encoder: Encoder, keys: readonly string[]): WriteShape | undefined {
  const { out, shapes } = encoder;
  const shape = shapes.shapeOf(keys);
  encoder.trail.checkRoom();
  if (shape === undefined) encoder.tagged(Tag.Dictionary, keys.length);
  else out.offset = shapes.put(shape, out.offset);
  return shape;
}

export function pushObject(
  { trail }: Encoder,
  object: object,
  keys: readonly string[],
  shape: WriteShape | undefined,
  inheritsNone: boolean,
): WriteLevel {
  const level = new WriteLevel(object, shape === undefined ? Phase.Pairs : Phase.Fields, keys.length);
  level.keys = keys;
  level.shape = shape;
  level.inheritsNone = inheritsNone;
  return trail.push(level);
}

export function openObject(
  encoder: Encoder,
  object: object,
  keys: readonly string[],
  prototype: object | null,
): unknown {
  const shape = writeObjectToken(encoder, keys);
  if (shape !== undefined) {
    const inheritsNone = prototype === Object.prototype ? shape.isPlain === true : shape.isAbsentFrom(prototype);
    return writeFields(encoder, object, shape, inheritsNone);
  }
  pushObject(
    encoder,
    object,
    keys,
    shape,
    prototype === null || encoder.inheritance.inheritsUsualNames(object, keys.length),
  );
  return undefined;
}

/** Writes the fields of an object that has just been opened, for as long as they are scalars and there is room. */
function writeFields(encoder: Encoder, object: object, shape: WriteShape, inheritsNone: boolean): unknown {
  const { out, blocks } = encoder;
  const { view } = out;
  const { keys, texts } = shape;
  let at = out.offset;
  let index = 0;
  let child: unknown;
  while (index < keys.length && at <= blocks.limit) {
    const value = fieldOf(object, keys[index], inheritsNone);
    const end = putField(blocks, view, at, value, texts, index++);
    if (end === NO_SCALAR) {
      child = value;
      break;
    }
    at = end | 0;
  }
  out.offset = at;
  if (child !== undefined || index < keys.length) pushObject(encoder, object, keys, shape, inheritsNone).index = index;
  return child;
}

/** Returns whether `index in array` tells the array's elements from its holes. */
export function writeArrayToken({ out, trail, inheritance }: Encoder, length: number, prototype: unknown): boolean {
  trail.checkRoom();
  out.offset = putArray(out.view, out.offset, length);
  return inheritance.showsHoles(prototype, length);
}

export function openArray(encoder: Encoder, array: unknown[], length: number): unknown {
  if (writeArrayToken(encoder, length, Array.prototype)) return writeElements(encoder, array, length);
  encoder.trail.push(new WriteLevel(array, Phase.GuardedElements, length));
  return undefined;
}

/** Does for an array what `writeFields` does for an object. It also stops at a hole. */
function writeElements(encoder: Encoder, array: unknown[], length: number): unknown {
  const { out, blocks } = encoder;
  const { view } = out;
  let at = out.offset;
  let index = 0;
  let child: unknown;
  while (index < length && at <= blocks.limit && index in array) {
    const value = array[index++];
    const end = typeof value === "number" ? putNumber(view, at, value) : putScalar(blocks, view, at, value);
    if (end === NO_SCALAR) {
      child = value;
      break;
    }
    at = end | 0;
  }
  out.offset = at;
  if (child !== undefined || index < length)
    encoder.trail.push(new WriteLevel(array, Phase.Elements, length)).index = index;
  return child;
}

/** Opens a Map or Set of `size` entries. It must be a real one, not a Proxy. */
export function pushCollection(encoder: Encoder, collection: object, kind: Kind, size: number): WriteLevel {
  const isMap = kind === Kind.Map;
  const level = new WriteLevel(collection, isMap ? Phase.Entries : Phase.Members, isMap ? 2 * size : size);
  level.iterator = isMap ? Map.prototype.entries.call(collection) : Set.prototype.values.call(collection);
  encoder.out.u8(isMap ? Tag.Map : Tag.Set);
  return encoder.trail.push(level);
}

/** Layout: tag, varint number of the type, the data. */
export function pushEncoded(encoder: Encoder, value: object, type: StoredType, data: unknown, tag: Tag): WriteLevel {
  const level = new WriteLevel(value, Phase.OneValue, 1);
  level.value = data;
  encoder.tagged(tag, encoder.idOf(type));
  return encoder.trail.push(level);
}
