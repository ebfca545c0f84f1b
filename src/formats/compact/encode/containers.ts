// The tokens that open containers. Each function returns the frame that it has put on the trail.

import { Kind } from "../../../values/kinds.ts";
import type { StoredType } from "../../../walk/policy.ts";
import { Tag, Trait } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { Frame, Phase } from "./frame.ts";
import { putArray, putTagged } from "./numbers.ts";

/** Layout: tag, `u8` traits, and for an instance the varint number of its type. An object that has none needs no such token. */
export function writeTraits(encoder: Encoder, traits: number, type: StoredType | undefined): void {
  const { out } = encoder;
  if (type !== undefined) {
    const id = encoder.idOf(type);
    out.u8(Tag.Traits);
    out.offset = putTagged(out.view, out.offset, traits | Trait.Instance, id);
  } else if (traits !== 0) encoder.tagged(Tag.Traits, traits);
}

/** An object whose `keys` are its fields. It may have any `prototype`, but only that of object literals is looked into. */
export function openObject(encoder: Encoder, object: object, keys: readonly string[], prototype: unknown): Frame {
  const { out, shapes } = encoder;
  const shape = shapes.shapeOf(keys);
  const frame = new Frame(object, shape === undefined ? Phase.Pairs : Phase.Fields, keys.length);
  frame.keys = keys;
  if (shape === undefined) {
    encoder.tagged(Tag.Dictionary, keys.length);
    frame.inheritsNone = prototype === null || encoder.inheritance.inheritsUsualNames(object, keys.length);
  } else {
    out.offset = shapes.put(shape, keys, out.offset);
    frame.texts = shape.texts;
    frame.inheritsNone = prototype === Object.prototype ? shape.isPlain : prototype === null;
  }
  return encoder.trail.push(frame);
}

export function openArray(encoder: Encoder, array: unknown[], length: number, prototype: unknown): Frame {
  const { out } = encoder;
  out.offset = putArray(out.view, out.offset, length);
  const phase = encoder.inheritance.showsHoles(prototype, length) ? Phase.Elements : Phase.ScatteredElements;
  return encoder.trail.push(new Frame(array, phase, length));
}

/** A real Map or Set that has `size` entries. */
export function openCollection(encoder: Encoder, collection: object, kind: Kind, size: number): Frame {
  const isMap = kind === Kind.Map;
  const frame = new Frame(collection, isMap ? Phase.Entries : Phase.Members, isMap ? 2 * size : size);
  frame.iterator = isMap ? Map.prototype.entries.call(collection) : Set.prototype.values.call(collection);
  encoder.out.u8(isMap ? Tag.Map : Tag.Set);
  return encoder.trail.push(frame);
}

/** Layout: tag, varint number of the type, the data. */
export function openEncoded(encoder: Encoder, value: object, type: StoredType, data: unknown, tag: Tag): Frame {
  const frame = new Frame(value, Phase.Data, 1);
  frame.value = data;
  encoder.tagged(tag, encoder.idOf(type));
  return encoder.trail.push(frame);
}
