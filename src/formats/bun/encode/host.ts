import type { KeyObject, X509Certificate } from "node:crypto";
import type { Writer } from "../../../bytes/writer.ts";
import { Refusal } from "../../../core/errors.ts";
import { exportKeyObject } from "../../../values/keys.ts";
import { Kind } from "../../../values/kinds.ts";
import { KEY_OBJECT_TYPES } from "../layout.ts";
import { Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";

function carriedTagOf(kind: Kind): Tag {
  if (kind === Kind.ArrayBuffer) return Tag.TransferredBuffer;
  return kind === Kind.SharedArrayBuffer ? Tag.SharedBuffer : Tag.CarriedObject;
}

/** Lets the caller refuse an object, or carry it beside the bytes. Then its tag and a `u32` are written, and this returns `true`. */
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
