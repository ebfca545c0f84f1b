import { Refusal } from "../../core/errors.ts";
import { describe, Kind, kindOf, looksOrdinary } from "../../values/kinds.ts";
import { Tag, Version } from "../tags.ts";
import { writeArrayBuffer, writeView } from "./binary.ts";
import { openArray, openMap, openObject, openSet } from "./containers.ts";
import type { Encoder } from "./encoder.ts";
import { writeDOMException, writeError } from "./errors.ts";
import type { Frame } from "./frame.ts";
import { writeCertificate, writeKeyObject } from "./host.ts";
import { writeBigInt, writeBoxed, writeDate, writeNumber, writeRegExp } from "./scalars.ts";

/** Writes a whole leaf, or the start of a container. For a container, returns the frame that will write the rest. */
export function writeValue(encoder: Encoder, value: unknown, parent: Frame | undefined): Frame | undefined {
  const { out } = encoder;
  if (typeof value === "string") {
    out.u8(value === "" ? Tag.EmptyString : Tag.String);
    if (value !== "") encoder.strings.write(value);
  } else if (typeof value === "number") writeNumber(out, value);
  else if (value === null) out.u8(Tag.Null);
  else if (typeof value === "object") return writeObject(encoder, value, parent);
  else if (typeof value === "boolean") out.u8(value ? Tag.True : Tag.False);
  else if (value === undefined) out.u8(Tag.Undefined);
  else if (typeof value === "bigint") writeBigInt(encoder, Tag.BigInt, value);
  else refuse(value);
  return undefined;
}

function writeObject(encoder: Encoder, value: object, parent: Frame | undefined): Frame | undefined {
  if (Array.isArray(value)) return encoder.enter(value) ? openArray(encoder, value, parent) : undefined;
  if (!looksOrdinary(value)) return writeKind(encoder, value, kindOf(value), parent);
  if (!encoder.enter(value)) return undefined;
  const keys = Object.keys(value);
  const kind = keys.length > 0 ? Kind.Object : kindOf(value);
  if (kind === Kind.Object) return openObject(encoder, value, keys, parent);
  encoder.objects.dropLast(value);
  return writeKind(encoder, value, kind, parent);
}

function writeKind(encoder: Encoder, value: object, kind: Kind, parent: Frame | undefined): Frame | undefined {
  if (kind === Kind.View) return void writeView(encoder, value as ArrayBufferView);
  // Bun 1.3's reader makes its extra entry before that of the box.
  if (kind === Kind.BigInt && encoder.objects.indexOf(value) < 0) encoder.notePhantom();
  const isPooled = kind < Kind.Date || encoder.maxVersion > Version.Legacy;
  if ((isPooled && !encoder.enter(value)) || encoder.delegate(value, kind)) return undefined;
  switch (kind) {
    case Kind.Object:
      return openObject(encoder, value, Object.keys(value), parent);
    case Kind.Map:
      return openMap(encoder, value as Map<unknown, unknown>, parent);
    case Kind.Set:
      return openSet(encoder, value as Set<unknown>, parent);
    case Kind.Error:
      return writeError(encoder, value as Error, parent);
    case Kind.DOMException:
      return void writeDOMException(encoder, value as DOMException, parent);
    case Kind.Date:
      return void writeDate(encoder.out, value as Date);
    case Kind.RegExp:
      return void writeRegExp(encoder, value as RegExp);
    case Kind.ArrayBuffer:
    case Kind.SharedArrayBuffer:
      return void writeArrayBuffer(encoder, value as ArrayBufferLike, kind);
    case Kind.KeyObject:
      return void writeKeyObject(encoder.out, value);
    case Kind.X509Certificate:
      return void writeCertificate(encoder, value);
    case Kind.Blob:
    case Kind.CryptoKey:
      throw new Refusal("NEEDS_ASYNC", `use serializeAsync to write ${describe(value)}`);
    case Kind.Uncloneable:
      return refuse(value);
    default:
      return void writeBoxed(encoder, value, kind);
  }
}

function refuse(value: unknown): never {
  throw new Refusal("UNCLONEABLE", `cannot clone ${describe(value)}`);
}
