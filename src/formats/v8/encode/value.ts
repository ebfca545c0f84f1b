import { Refusal } from "../../../core/errors.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { elementIndices, NO_KEYS, namedKeysOf } from "../../../values/array-keys.ts";
import { causeOf, errorTypeNamed, fieldsOf } from "../../../values/errors.ts";
import {
  describe,
  isPlainData,
  Kind,
  kindOf,
  looksLikeDate,
  looksOrdinary,
  realCollection,
  refuse,
} from "../../../values/kinds.ts";
import { ABSENT } from "../../../values/properties.ts";
import { ERROR_TYPE_BYTES, REGEXP_FLAGS } from "../layout.ts";
import { ErrorPart, Tag } from "../tags.ts";
import { writeArrayBuffer, writeView } from "./binary.ts";
import { type Encoder, Phase } from "./encoder.ts";
import { putNumber, putTagged, putVarint32, writeBigInt, writeString, writeTagged, writeVarint } from "./scalars.ts";

/** Stands for no child. */
const NONE: object = {};

/** Writes a whole leaf, or the start of a container, whose level then tops the trail. */
export function writeValue(encoder: Encoder, value: unknown): void {
  const { out } = encoder;
  if (typeof value === "string") writeString(out, value);
  else if (typeof value === "number") {
    const at = out.reserve(0);
    out.offset = putNumber(out.view, at, value);
  } else for (let child = writeOther(encoder, value); child !== NONE; ) child = writeOther(encoder, child);
}

/** Returns the child that is to be written next, if it has read one. */
function writeOther(encoder: Encoder, value: unknown): unknown {
  const { out } = encoder;
  if (Array.isArray(value)) return encoder.enter(value, true) ? openArray(encoder, value) : NONE;
  if (typeof value === "string") writeString(out, value);
  else if (typeof value === "boolean") out.u8(value ? Tag.True : Tag.False);
  else if (typeof value === "bigint") writeBigInt(out, Tag.BigInt, value);
  else if (value === undefined || value === null) out.u8(value === null ? Tag.Null : Tag.Undefined);
  else if (typeof value !== "object") refuse(value);
  else if (ArrayBuffer.isView(value)) writeView(encoder, value);
  else if (looksOrdinary(value)) openObject(encoder, value);
  else writeObject(encoder, value);
  return NONE;
}

function openArray(encoder: Encoder, array: unknown[]): unknown {
  const { length } = array;
  const showsHoles = encoder.inheritance.showsHoles(Object.getPrototypeOf(array), length);
  // The two layouts differ from their first byte, so a hole has to be found before any element is read.
  let count = 0;
  while (count < length && (showsHoles ? count in array : hasOwn(array, count))) count++;
  writeTagged(encoder.out, count < length ? Tag.SparseArray : Tag.DenseArray, length);
  if (count === length && showsHoles) return writeNumbers(encoder, array, length);
  const level = encoder.open(array, count < length ? Phase.SparseElements : Phase.Elements);
  level.length = length;
  if (count < length) level.indices = elementIndices(array, 0, length);
  return NONE;
}

/** Writes the numbers with which a dense array starts, and returns the child after them. An array of only numbers needs no level. */
function writeNumbers(encoder: Encoder, array: unknown[], length: number): unknown {
  const { out } = encoder;
  let child: unknown = NONE;
  let index = 0;
  encoder.trail.checkRoom();
  while (child === NONE && index < length && out.offset <= out.limit && index in array) {
    const element = array[index++];
    if (typeof element === "number") out.offset = putNumber(out.view, out.offset, element);
    else child = element;
  }
  const isComplete = child === NONE && index === length && out.offset <= out.limit;
  if (isComplete && (encoder.isTree || namedKeysOf(array, length) === NO_KEYS)) {
    out.offset = putVarint32(out.view, putTagged(out.view, out.offset, Tag.DenseArrayEnd, 0), length);
    return NONE;
  }
  encoder.watchForCycle();
  const level = encoder.open(array, Phase.Elements);
  level.length = length;
  level.index = index;
  return child;
}

function pushObject(encoder: Encoder, object: object, keys: readonly string[]): void {
  encoder.out.u8(Tag.Object);
  encoder.open(object, Phase.Properties).keys = keys;
}

function openObject(encoder: Encoder, object: object): void {
  if (!encoder.enter(object, true)) return;
  const keys = Object.keys(object);
  // An object without keys may be something else in disguise.
  if (keys.length > 0 || kindOf(object) === Kind.Object) return void pushObject(encoder, object, keys);
  encoder.objects.dropLast(object);
  writeObject(encoder, object);
}

function writeObject(encoder: Encoder, value: object): void {
  const { out } = encoder;
  const kind = looksLikeDate(value) ? Kind.Date : kindOf(value);
  if (!encoder.enter(value, isPlainData(kind))) return;
  switch (kind) {
    case Kind.Object:
      return void pushObject(encoder, value, Object.keys(value));
    // As in V8, a collection is copied first, so a change during the walk is not seen.
    case Kind.Map:
      out.u8(Tag.Map);
      encoder.open(value, Phase.Entries).items = [...Map.prototype.entries.call(realCollection(value, Map))];
      return;
    case Kind.Set:
      out.u8(Tag.Set);
      encoder.open(value, Phase.Members).items = [...Set.prototype.values.call(realCollection(value, Set))];
      return;
    case Kind.Error:
      return void writeError(encoder, value as Error);
    default:
      writeLeaf(encoder, value, kind);
  }
}

function writeLeaf(encoder: Encoder, value: object, kind: Kind): void {
  const { out } = encoder;
  switch (kind) {
    case Kind.Date:
      return void out.double(Tag.Date, Date.prototype.getTime.call(value));
    case Kind.RegExp:
      return void writeRegExp(encoder, value as RegExp);
    case Kind.ArrayBuffer:
      return void writeArrayBuffer(encoder, value as ArrayBuffer);
    case Kind.Boolean:
      return void out.u8(Boolean.prototype.valueOf.call(value) ? Tag.BoxedTrue : Tag.BoxedFalse);
    case Kind.Number:
      return void out.double(Tag.BoxedNumber, Number.prototype.valueOf.call(value));
    case Kind.BigInt:
      return void writeBigInt(out, Tag.BoxedBigInt, BigInt.prototype.valueOf.call(value));
    case Kind.String:
      out.u8(Tag.BoxedString);
      return void writeString(out, String.prototype.valueOf.call(value));
    case Kind.Uncloneable:
      return void refuse(value);
    default:
      throw new Refusal("UNCLONEABLE", `V8's format cannot hold ${describe(value)}`);
  }
}

/** Names, by both their spellings, the scripts of Unicode 16 and 17. Node 20.15 has Unicode 15.1. */
const NEW_SCRIPT =
  /\\p\{\w+=(Garay?|Gukh|Gurung_Khema|Krai|Kirat_Rai|Onao|Ol_Onal|Sunu(war)?|Todr|Todhri|Tutg|Tulu_Tigalari|Berf|Beria_Erfe|Sidt|Sidetic|Tayo|Tai_Yo|Tols|Tolong_Siki)\}/i;

/** Whether a pattern has modifiers, a repeated group name or the name of a script that Node 20.15 lacks. */
function hasNewSyntax(source: string, flags: string): boolean {
  if (/[uv]/.test(flags) && NEW_SCRIPT.test(source.replaceAll("\\\\", "_"))) return true;
  // Two spellings of a name may mean the same.
  if (/\(\?<[^=!>]*\\u/.test(source) && source.split("(?<").length > 2) return true;
  const groups = source.replace(/\\.|\[(\\.|[^\\\]])*]/gs, "_").match(/\(\?([ims-]+:|<[^=!>][^>]*>)/g) ?? [];
  return groups.some((group) => group.endsWith(":")) || new Set(groups).size < groups.length;
}

/** Layout: tag, pattern, varint flags. */
function writeRegExp({ out, isMessage }: Encoder, regExp: RegExp): void {
  // The copy has the real flags, which a subclass's getters could misreport.
  const { source, flags } = new RegExp(regExp);
  if (isMessage && hasNewSyntax(source, flags))
    throw new Refusal("UNSAFE_FOR_VERSION", "Node 20.15 cannot parse this RegExp");
  out.u8(Tag.RegExp);
  writeString(out, source);
  writeVarint(
    out,
    [...flags].reduce((bits, flag) => bits | (1 << REGEXP_FLAGS.indexOf(flag)), 0),
  );
}

/** Layout: tag, type?, message?, stack?, cause?, end. Node 22 and later read no other order. */
function writeError(encoder: Encoder, error: Error): void {
  const { out } = encoder;
  const cause = causeOf(error);
  const type = errorTypeNamed(`${error.name}`);
  const { message, stack } = fieldsOf(error);
  const texts = [
    [ErrorPart.Message, message],
    [ErrorPart.Stack, stack],
  ] as const;
  out.u8(Tag.Error);
  if (type > 0) out.u8(ERROR_TYPE_BYTES[type]);
  for (const [part, text] of texts) {
    if (text === undefined) continue;
    out.u8(part);
    writeString(out, text);
  }
  out.u8(cause === ABSENT ? ErrorPart.End : ErrorPart.Cause);
  if (cause === ABSENT) return;
  encoder.open(error, Phase.Cause).items = [cause];
  if (encoder.isMessage) encoder.openErrors.add(error);
}
