// Writes a leaf, or the start of a container. Most objects are ordinary: literals, arrays, or objects whose prototype
// has a recipe, with no extra properties. The Policy is asked for a plan only for the others.

import { hasOwn } from "../../../core/intrinsics.ts";
import { namedKeysOf } from "../../../values/array-keys.ts";
import { isRawJSON, Kind, kindOf, looksOrdinary, sizeOf, timeOf } from "../../../values/kinds.ts";
import { factsOf, isBareView } from "../../../values/views.ts";
import type { Recipe, StoredType } from "../../../walk/policy.ts";
import { Tag, Trait } from "../tags.ts";
import { writeView } from "./binary.ts";
import { openArray, openObject, pushCollection, pushEncoded, writeTraits } from "./containers.ts";
import type { Encoder } from "./encoder.ts";
import { putDate } from "./numbers.ts";
import { writePrimitive } from "./parts.ts";
import { writePlanned, writeStoreOf } from "./planned.ts";

/** What the functions below return for an object that is not ordinary after all. They have then written nothing. */
const DECLINED = null;

/**
 * Writes a whole leaf, or the start of a container. There must be room for a token. It returns a child that the caller is to
 * write next, if it has come to one.
 */
export function writeValue(encoder: Encoder, value: unknown): unknown {
  if (typeof value === "object" && value !== null) {
    const child = encoder.policy.wants?.(value) === true ? DECLINED : writeOrdinary(encoder, value);
    if (child !== DECLINED) return child;
    writePlanned(encoder, value);
  } else if (typeof value === "function" || typeof value === "symbol") writePlanned(encoder, value);
  else writePrimitive(encoder, value);
  return undefined;
}

function writeOrdinary(encoder: Encoder, object: object): unknown {
  const prototype = Object.getPrototypeOf(object);
  const isLiteral = prototype === Object.prototype || prototype === Array.prototype;
  const recipe = isLiteral ? undefined : encoder.policy.recipeFor(prototype);
  if (!isLiteral && recipe === undefined) return DECLINED;
  if (!encoder.enter(object, recipe === undefined || recipe.isPlainData)) return undefined;
  let child: unknown = DECLINED;
  if (recipe !== undefined) child = writeByRecipe(encoder, object, prototype, recipe);
  else if (hasNoSymbols(object))
    child = prototype === Object.prototype ? writeLiteral(encoder, object) : writeArray(encoder, object);
  if (child === DECLINED) encoder.objects.dropLast(object);
  return child;
}

function hasNoSymbols(object: object): boolean {
  return Object.getOwnPropertySymbols(object).length === 0;
}

function writeLiteral(encoder: Encoder, object: object): unknown {
  return looksOrdinary(object) ? openObject(encoder, object, Object.keys(object), Object.prototype) : DECLINED;
}

function writeArray(encoder: Encoder, array: object): unknown {
  if (!Array.isArray(array)) return DECLINED;
  const { length } = array;
  const hasNames = encoder.policy.keepsNamedKeys && namedKeysOf(array, length).length > 0;
  return hasNames ? DECLINED : openArray(encoder, array, length);
}

function writeByRecipe(encoder: Encoder, object: object, prototype: object | null, recipe: Recipe): unknown {
  const { kind } = recipe;
  if (recipe.encode !== undefined) return void writeEncoded(encoder, object, recipe);
  if (kind === Kind.Object) return writeInstance(encoder, object, prototype, recipe);
  const isWritten =
    kind === Kind.View
      ? writeOrdinaryView(encoder, object, recipe)
      : Reflect.ownKeys(object).length === 0 &&
        (kind === Kind.Date ? writeDate(encoder, object) : writeCollection(encoder, object, kind));
  return isWritten ? undefined : DECLINED;
}

function writeEncoded(encoder: Encoder, value: object, { type, encode, allowsCycles }: Recipe): void {
  const data = (encode as NonNullable<Recipe["encode"]>)(value);
  const level = pushEncoded(encoder, value, type as StoredType, data, Tag.Encoded);
  if (typeof data !== "string" && typeof data !== "number") encoder.enterEnclosure(level, value, type, allowsCycles);
}

/** An instance of the class `type`, or else an object without a prototype. */
function writeInstance(
  encoder: Encoder,
  object: object,
  prototype: object | null,
  { type, needsFields }: Recipe,
): unknown {
  if (!hasNoSymbols(object) || !looksOrdinary(object) || hasOwn(object, "constructor")) return DECLINED;
  const keys = Object.keys(object);
  // An object without keys may be something else in disguise, or keep its state out of sight.
  const isSuspect = keys.length === 0 && (needsFields || kindOf(object) !== Kind.Object);
  if (isSuspect || (prototype === null && isRawJSON(object))) return DECLINED;
  writeTraits(encoder, prototype === null ? Trait.NullPrototype : 0, type);
  return openObject(encoder, object, keys, prototype);
}

// Each of these returns whether the object is really what its prototype says.

function writeCollection(encoder: Encoder, collection: object, kind: Kind): boolean {
  const size = sizeOf(collection, kind);
  if (size !== undefined) pushCollection(encoder, collection, kind, size);
  return size !== undefined;
}

function writeDate({ out }: Encoder, date: object): boolean {
  const time = timeOf(date);
  if (time !== undefined) out.offset = putDate(out.view, out.offset, time);
  return time !== undefined;
}

function writeOrdinaryView(encoder: Encoder, view: object, { viewType }: Recipe): boolean {
  if (!ArrayBuffer.isView(view) || !hasNoSymbols(view)) return false;
  const facts = factsOf(view);
  if (facts.type !== viewType || !isBareView(view, facts, encoder.policy.keepsNamedKeys)) return false;
  if (!writeView(encoder, view, facts)) writeStoreOf(encoder, view, facts.store, undefined);
  return true;
}
