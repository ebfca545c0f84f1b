// Writes the objects and BigInts that hold no other value, apart from an Error's cause. Binary data is in `binary.ts`.
import type { KeyObject, X509Certificate } from "node:crypto";
import { writeMagnitude } from "../../../bytes/bigints.ts";
import type { Writer } from "../../../bytes/writer.ts";
import { Refusal } from "../../../core/errors.ts";
import { causeOf, errorType, fieldsOf } from "../../../values/errors.ts";
import { exportKeyObject } from "../../../values/keys.ts";
import { domExceptionField, Kind } from "../../../values/kinds.ts";
import { ABSENT } from "../../../values/properties.ts";
import { KEY_OBJECT_TYPES } from "../layout.ts";
import { Tag, Version } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { newLevel, Phase, type WriteLevel } from "./level.ts";
import { CauseMarkers } from "./versions.ts";

/** Layout: tag, `u8` sign, `u32` count, then that many `u64` words, least significant first. */
export function writeBigInt({ out, extraEntries, objects, format }: Encoder, tag: Tag, value: bigint): void {
  if (tag === Tag.BigInt) extraEntries?.note(objects.size);
  out.u8(tag);
  out.u8(value < 0n ? 1 : 0);
  writeMagnitude(out, value, (count) => {
    if (count > format.maxBigIntWords)
      throw new Refusal("LIMIT", `a BigInt exceeds ${format.maxBigIntWords * 64} bits`);
    out.u32(count);
  });
}

export function writeBoxed(encoder: Encoder, box: object, kind: Kind): void {
  const { out } = encoder;
  if (kind === Kind.Boolean) out.u8(Boolean.prototype.valueOf.call(box) ? Tag.BoxedTrue : Tag.BoxedFalse);
  else if (kind === Kind.BigInt) writeBigInt(encoder, Tag.BoxedBigInt, BigInt.prototype.valueOf.call(box));
  else if (kind === Kind.Number) out.double(Tag.BoxedNumber, Number.prototype.valueOf.call(box));
  else {
    const text = String.prototype.valueOf.call(box);
    out.u8(text === "" ? Tag.BoxedEmptyString : Tag.BoxedString);
    if (text !== "") encoder.strings.write(text);
  }
}

/** Layout: tag, pattern, flags. */
export function writeRegExp(encoder: Encoder, regExp: RegExp): void {
  // The copy has the real flags, which a subclass's getters could misreport.
  const { source, flags } = new RegExp(regExp);
  encoder.patternChars += source.length;
  encoder.out.u8(Tag.RegExp);
  encoder.strings.write(source);
  encoder.strings.write(flags);
}

/** Returns the level that will write the cause, if there is one and the version can hold it. */
function takeCause(encoder: Encoder, error: Error): WriteLevel | undefined {
  const cause = causeOf(error);
  if (cause === ABSENT) return undefined;
  if (!encoder.keepsCauses) return void encoder.format.onOmittedCause?.(error);
  const level = newLevel(error, Phase.Cause);
  level.step = "cause";
  level.waiting = cause;
  return level;
}

/** Layout: tag, `u8` type, message?, `u32` line, `u32` column, sourceURL?, stack?, then the cause as the version has it. */
export function writeError(encoder: Encoder, error: Error): void {
  const { out, strings, version } = encoder;
  const cause = takeCause(encoder, error);
  const type = errorType(error.name);
  const { message, line, column, sourceURL, stack } = fieldsOf(error);
  out.u8(cause !== undefined && version === Version.CauseTag ? Tag.ErrorWithCause : Tag.Error);
  out.u8(type);
  strings.writeOptional(message);
  out.u32(line);
  out.u32(column);
  strings.writeOptional(sourceURL);
  strings.writeOptional(stack);
  if (version === Version.CauseMarkers) {
    encoder.causeMarkers ??= new CauseMarkers();
    encoder.causeMarkers.write(out, cause !== undefined);
  }
  if (cause === undefined) return;
  encoder.hasCause = true;
  encoder.trail.push(cause);
}

/** Layout: tag, message, name. */
export function writeDOMException(encoder: Encoder, error: DOMException): void {
  encoder.out.u8(Tag.DOMException);
  encoder.strings.write(domExceptionField(error, "message"));
  encoder.strings.write(domExceptionField(error, "name"));
}

function carriedTagOf(kind: Kind): Tag {
  if (kind === Kind.ArrayBuffer) return Tag.TransferredBuffer;
  return kind === Kind.SharedArrayBuffer ? Tag.SharedBuffer : Tag.CarriedObject;
}

/** Lets the context refuse or carry an object. For a carried one, it writes a tag and a `u32`, and returns `true`. */
export function delegate(encoder: Encoder, object: object, kind: Kind): boolean {
  const { carrier, objection } = encoder.context;
  const reason = objection?.(object, kind);
  if (reason !== undefined) throw new Refusal("UNSAFE_FOR_VERSION", reason);
  if (carrier?.carries(object, kind) !== true) return false;
  encoder.out.tagged(carriedTagOf(kind), carrier.add(object, encoder.trail.place()));
  return true;
}

/** Layout: tag, `u8` type, then `u32` length and bytes for a secret, or `u64` length and PEM text. */
export function writeKeyObject(out: Writer, value: object): void {
  const { type } = value as KeyObject;
  const bytes = exportKeyObject(value as KeyObject);
  out.u8(Tag.KeyObject);
  out.u8(KEY_OBJECT_TYPES.indexOf(type));
  if (type === "secret") out.u32(bytes.length);
  else out.u64(bytes.length);
  out.raw(bytes);
}

/** Layout: tag, `u32` length, DER bytes. */
export function writeCertificate(encoder: Encoder, value: object): void {
  encoder.extraEntries?.note(encoder.objects.size);
  encoder.out.u8(Tag.X509Certificate);
  encoder.out.sized((value as X509Certificate).raw);
}
