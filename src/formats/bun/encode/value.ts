import { NO_KEYS } from "../../../values/array-keys.ts";
import {
  isPlainData,
  Kind,
  kindOf,
  looksOrdinary,
  realCollection,
  refuse,
  refuseUnfetched,
} from "../../../values/kinds.ts";
import { Tag } from "../tags.ts";
import { writeArrayBuffer, writeView } from "./binary.ts";
import type { Encoder } from "./encoder.ts";
import { putNumber } from "./lane.ts";
import {
  delegate,
  writeBigInt,
  writeBoxed,
  writeCertificate,
  writeDOMException,
  writeError,
  writeKeyObject,
  writeRegExp,
} from "./leaves.ts";
import { newLevel, Phase } from "./level.ts";
import { UNPOOLED_IN_13 } from "./versions.ts";

/** Writes a whole leaf, or the start of a container, whose level then tops the trail. */
export function writeValue(encoder: Encoder, value: unknown): void {
  const { out } = encoder;
  if (value === null) out.u8(Tag.Null);
  else if (typeof value === "object") writeObject(encoder, value);
  else if (typeof value === "string") {
    out.u8(value === "" ? Tag.EmptyString : Tag.String);
    if (value !== "") encoder.strings.write(value, !encoder.settings.tree);
  } else if (typeof value === "number") {
    const at = out.reserve(0);
    out.offset = putNumber(out.view, at, value);
  } else if (typeof value === "boolean") out.u8(value ? Tag.True : Tag.False);
  else if (value === undefined) out.u8(Tag.Undefined);
  else if (typeof value === "bigint") writeBigInt(encoder, Tag.BigInt, value);
  else refuse(value);
}

function writeObject(encoder: Encoder, value: object): void {
  if (Array.isArray(value)) {
    if (encoder.enter(value, true)) openArray(encoder, value);
  } else if (ArrayBuffer.isView(value)) writeView(encoder, value);
  else if (!looksOrdinary(value)) writeKind(encoder, value, kindOf(value));
  else if (encoder.enter(value, true)) {
    const keys = Object.keys(value);
    const kind = keys.length > 0 ? Kind.Object : kindOf(value);
    if (kind === Kind.Object) openObject(encoder, value, keys);
    else {
      encoder.objects.dropLast(value);
      writeKind(encoder, value, kind);
    }
  }
}

function writeKind(encoder: Encoder, value: object, kind: Kind): void {
  const { extraEntries } = encoder;
  // Bun 1.3's reader makes its extra entry before that of the box.
  if (kind === Kind.BigInt && !encoder.isWritten(value)) extraEntries?.note(encoder.objects.size);
  const isPooled = extraEntries === undefined || !UNPOOLED_IN_13.includes(kind) || encoder.isCarried(value, kind);
  if (isPooled && !encoder.enter(value, isPlainData(kind))) return;
  if (!delegate(encoder, value, kind)) writeBody(encoder, value, kind);
}

function writeBody(encoder: Encoder, value: object, kind: Kind): void {
  switch (kind) {
    case Kind.Object:
      return void openObject(encoder, value, Object.keys(value));
    case Kind.Map:
      return void openMap(encoder, realCollection(value, Map));
    case Kind.Set:
      return void openSet(encoder, realCollection(value, Set));
    case Kind.Error:
      return void writeError(encoder, value as Error);
    case Kind.DOMException:
      return void writeDOMException(encoder, value as DOMException);
    case Kind.Date:
      return void encoder.out.double(Tag.Date, Date.prototype.getTime.call(value));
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
      return void (encoder.writeHost ?? refuseUnfetched(value))(encoder, value, kind);
    case Kind.Uncloneable:
      return void refuse(value);
    default:
      writeBoxed(encoder, value, kind);
  }
}

/** Layout: tag, properties. */
function openObject({ out, trail }: Encoder, object: object, keys: string[]): void {
  out.u8(Tag.Object);
  trail.push(newLevel(object, Phase.Properties, keys));
}

/** Layout: tag, `u32` length, (`u32` index, value)…, then the end mark or the properties mark and properties. */
function openArray({ out, trail }: Encoder, array: unknown[]): void {
  const { length } = array;
  out.tagged(Tag.Array, length);
  trail.push(newLevel(array, Phase.Elements, NO_KEYS, length));
}

/** Layout: tag, (key, value)…, end byte, properties. */
function openMap({ out, trail }: Encoder, map: object): void {
  out.u8(Tag.Map);
  trail.push(newLevel(map, Phase.Entries)).iterator = Map.prototype.entries.call(map);
}

/** Layout: tag, members, end byte, properties. */
function openSet({ out, trail }: Encoder, set: object): void {
  out.u8(Tag.Set);
  trail.push(newLevel(set, Phase.Members)).iterator = Set.prototype.values.call(set);
}
