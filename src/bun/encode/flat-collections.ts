// Rows often hold a small Set or Map of strings and numbers. Writing one runs no code of the caller's and cannot be
// refused, so the fast lane does it in one step, without a pause.
import { Mark, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { writeValue } from "./value.ts";

/** A larger one is worth a pause. */
const MAX_SIZE = 32;
/** Covers a tag, and a number or a string's header. */
const HEAD_BYTES = 9;

/** The most bytes that a string, number, boolean or `null` can take. Any other value counts as endless. */
export function sizeBound(value: unknown): number {
  if (typeof value === "string") return HEAD_BYTES + 2 * value.length;
  return typeof value === "number" || typeof value === "boolean" || value === null ? HEAD_BYTES : Infinity;
}

function sizeGetter({ prototype }: MapConstructor | SetConstructor): (this: object) => number {
  return Object.getOwnPropertyDescriptor(prototype, "size")?.get as () => number;
}

const mapSize = /* @__PURE__ */ sizeGetter(Map);
const setSize = /* @__PURE__ */ sizeGetter(Set);

/** 0 for an object that only claims to be a Map or Set. */
function realSize(collection: object, isMap: boolean): number {
  try {
    return (isMap ? mapSize : setSize).call(collection);
  } catch {
    return 0;
  }
}

/** The members, or the keys and then the values, if the collection is small, flat and fits in `room` bytes. */
function flatItemsOf(collection: object, isMap: boolean, room: number): unknown[] | undefined {
  // A draft collection is a real one that is empty, and keeps its contents elsewhere.
  const size = realSize(collection, isMap);
  if (size === 0 || size > MAX_SIZE) return undefined;
  const items = isMap
    ? [...Map.prototype.keys.call(collection), ...Map.prototype.values.call(collection)]
    : [...Set.prototype.values.call(collection)];
  let byteLength = 0;
  for (let i = 0; i < items.length; i++) byteLength += sizeBound(items[i]);
  return byteLength + HEAD_BYTES < room ? items : undefined;
}

/** Writes a reference or the whole record, and returns the offset after it. Returns 0 if the collection is not flat. */
export function putFlatCollection(encoder: Encoder, collection: object, isMap: boolean, at: number): number {
  const { out } = encoder;
  const items = flatItemsOf(collection, isMap, out.limit - at);
  if (items === undefined) return 0;
  out.offset = at;
  if (!encoder.enter(collection, true)) return out.offset;
  // Only now, as there may be many keys, and many references.
  if (Object.keys(collection).length > 0) {
    encoder.objects.dropLast(collection);
    return 0;
  }
  const size = isMap ? items.length >> 1 : items.length;
  out.u8(isMap ? Tag.Map : Tag.Set);
  for (let i = 0; i < size; i++) {
    writeValue(encoder, items[i]);
    if (isMap) writeValue(encoder, items[size + i]);
  }
  out.u8(isMap ? Tag.MapEnd : Tag.SetEnd);
  out.u32(Mark.End);
  return out.offset;
}
