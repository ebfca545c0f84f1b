import { Refusal } from "../../../core/errors.ts";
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
import { NONE, openArray, openObject, putScalar } from "./containers.ts";
import { type Encoder, Phase } from "./encoder.ts";
import { writeBigInt, writeString, writeVarint } from "./scalars.ts";

/** Writes a whole leaf, or the start of a container. Returns the child that is to be written next, if it has come to one. */
export function writeValue(encoder: Encoder, value: unknown): unknown {
  const { out } = encoder;
  if (typeof value === "object" && value !== null) return writeObject(encoder, value);
  if (typeof value === "string") writeString(out, value);
  else if (typeof value === "bigint") writeBigInt(out, Tag.BigInt, value);
  else if (typeof value === "function" || typeof value === "symbol") refuse(value);
  else out.offset = putScalar(out, out.reserve(0), value);
  return NONE;
}

function writeObject(encoder: Encoder, object: object): unknown {
  if (Array.isArray(object)) return encoder.enter(object, true) ? openArray(encoder, object) : NONE;
  if (ArrayBuffer.isView(object)) {
    writeView(encoder, object);
    return NONE;
  }
  if (looksOrdinary(object)) {
    if (!encoder.enter(object, true)) return NONE;
    const keys = Object.keys(object);
    // An object without keys may be something else in disguise.
    if (keys.length > 0) return openObject(encoder, object, keys);
    encoder.objects.dropLast(object);
  }
  const kind = looksLikeDate(object) ? Kind.Date : kindOf(object);
  if (!encoder.enter(object, isPlainData(kind))) return NONE;
  if (kind === Kind.Object) return openObject(encoder, object, Object.keys(object));
  writeBuiltin(encoder, object, kind);
  return NONE;
}

function writeBuiltin(encoder: Encoder, value: object, kind: Kind): void {
  const { out } = encoder;
  switch (kind) {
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

/** Matches the long and short names of the scripts added in Unicode 16 and 17. Node 20.15 has only Unicode 15.1. */
const NEW_SCRIPT =
  /\\p\{\w+=(Garay?|Gukh|Gurung_Khema|Krai|Kirat_Rai|Onao|Ol_Onal|Sunu(war)?|Todr|Todhri|Tutg|Tulu_Tigalari|Berf|Beria_Erfe|Sidt|Sidetic|Tayo|Tai_Yo|Tols|Tolong_Siki)\}/i;

/** Whether a pattern has modifiers, a repeated group name or the name of a script that Node 20.15 lacks. */
function hasNewSyntax(source: string, flags: string): boolean {
  if (/[uv]/.test(flags) && NEW_SCRIPT.test(source.replaceAll("\\\\", "_"))) return true;
  // A group name with a `\u` escape might equal another group's name, so assume that it does.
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
