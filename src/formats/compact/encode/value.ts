// How a value is started. Most objects are ordinary: their prototype has a recipe, and they have nothing beyond what that
// says. The Policy is asked for a plan only about the others.

import { hasOwn } from "../../../core/intrinsics.ts";
import { namedKeysOf } from "../../../values/array-keys.ts";
import { isRawJSON, Kind, kindOf, looksOrdinary, sizeOf, timeOf } from "../../../values/kinds.ts";
import { factsOf, isBareView } from "../../../values/views.ts";
import type { Recipe, StoredType } from "../../../walk/policy.ts";
import { Tag, Trait } from "../tags.ts";
import { writeView } from "./binary.ts";
import { openArray, openCollection, openEncoded, openObject, writeTraits } from "./containers.ts";
import type { Encoder } from "./encoder.ts";
import { putDate } from "./numbers.ts";
import { writePrimitive } from "./parts.ts";
import { writePlanned, writeStoreOf } from "./planned.ts";

/** Writes a whole leaf, or the start of a container, whose frame then tops the trail. There must be room for a token. */
export function writeValue(encoder: Encoder, value: unknown): void {
  if (typeof value === "object" && value !== null) {
    if (encoder.policy.wants?.(value) === true || !writeOrdinary(encoder, value)) writePlanned(encoder, value);
  } else if (typeof value === "function" || typeof value === "symbol") writePlanned(encoder, value);
  else writePrimitive(encoder, value);
}

// Each function below returns `false` for an object that is not ordinary after all, and has then written nothing.

function writeOrdinary(encoder: Encoder, object: object): boolean {
  const prototype = Object.getPrototypeOf(object);
  let isWritten: boolean;
  if (prototype === Object.prototype)
    isWritten = !encoder.enter(object, true) || (hasNoSymbols(object) && writeLiteral(encoder, object));
  else if (prototype === Array.prototype)
    isWritten = !encoder.enter(object, true) || (hasNoSymbols(object) && writeArray(encoder, object));
  else {
    const recipe = encoder.policy.recipeFor(prototype);
    if (recipe === undefined) return false;
    isWritten = !encoder.enter(object, recipe.isPlainData) || writeByRecipe(encoder, object, prototype, recipe);
  }
  if (!isWritten) encoder.objects.dropLast(object);
  return isWritten;
}

function hasNoSymbols(object: object): boolean {
  return Object.getOwnPropertySymbols(object).length === 0;
}

function writeLiteral(encoder: Encoder, object: object): boolean {
  if (!looksOrdinary(object)) return false;
  openObject(encoder, object, Object.keys(object), Object.prototype);
  return true;
}

function writeArray(encoder: Encoder, array: object): boolean {
  if (!Array.isArray(array)) return false;
  const { length } = array;
  if (encoder.policy.keepsNamedKeys && namedKeysOf(array, length).length > 0) return false;
  openArray(encoder, array, length, Array.prototype);
  return true;
}

function writeByRecipe(encoder: Encoder, object: object, prototype: object | null, recipe: Recipe): boolean {
  const { kind, type } = recipe;
  if (recipe.encode !== undefined) return writeEncoded(encoder, object, recipe);
  if (kind === Kind.Object) return hasNoSymbols(object) && writeInstance(encoder, object, prototype, type);
  if (kind === Kind.View) return hasNoSymbols(object) && writeOrdinaryView(encoder, object, recipe);
  if (Reflect.ownKeys(object).length > 0) return false;
  return kind === Kind.Date ? writeDate(encoder, object) : writeCollection(encoder, object, kind);
}

function writeEncoded(encoder: Encoder, value: object, { type, encode, allowsCycles }: Recipe): true {
  const data = (encode as NonNullable<Recipe["encode"]>)(value);
  const frame = openEncoded(encoder, value, type as StoredType, data, Tag.Encoded);
  if (typeof data !== "string" && typeof data !== "number") encoder.enterEnclosure(frame, value, type, allowsCycles);
  return true;
}

/** An instance of the class `type`, or else an object without a prototype. */
function writeInstance(
  encoder: Encoder,
  object: object,
  prototype: object | null,
  type: StoredType | undefined,
): boolean {
  if (!looksOrdinary(object) || hasOwn(object, "constructor") || isRawJSON(object)) return false;
  const keys = Object.keys(object);
  // An object without keys may be something else in disguise.
  if (keys.length === 0 && kindOf(object) !== Kind.Object) return false;
  writeTraits(encoder, prototype === null ? Trait.NullPrototype : 0, type);
  openObject(encoder, object, keys, prototype);
  return true;
}

function writeCollection(encoder: Encoder, collection: object, kind: Kind): boolean {
  const size = sizeOf(collection, kind);
  if (size !== undefined) openCollection(encoder, collection, kind, size);
  return size !== undefined;
}

function writeDate({ out }: Encoder, date: object): boolean {
  const time = timeOf(date);
  if (time !== undefined) out.offset = putDate(out.view, out.offset, time);
  return time !== undefined;
}

function writeOrdinaryView(encoder: Encoder, view: object, { viewType }: Recipe): boolean {
  if (!ArrayBuffer.isView(view)) return false;
  const facts = factsOf(view);
  if (facts.type !== viewType || !isBareView(view, facts, encoder.policy.keepsNamedKeys)) return false;
  if (!writeView(encoder, view, facts)) writeStoreOf(encoder, view, facts.store, undefined);
  return true;
}
