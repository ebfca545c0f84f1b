import type { KeyObject, X509Certificate } from "node:crypto";
import type { Writer } from "../../../bytes/writer.ts";
import { Refusal } from "../../../core/errors.ts";
import { Kind } from "../../../values/kinds.ts";
import { KEY_OBJECT_TYPES } from "../layout.ts";
import { Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";

/** Lets the hooks refuse an object, or write it in place of the walker. Returns whether they wrote it. */
export function delegate(encoder: Encoder, object: object, kind: Kind): boolean {
  const { hooks } = encoder;
  const objection = hooks.objection(object, kind);
  if (objection !== undefined) throw new Refusal("UNSAFE_FOR_VERSION", objection);
  if (!hooks.claims(object, kind)) return false;
  if (kind === Kind.CryptoKey) encoder.extraEntries?.note(encoder.objects.size);
  hooks.writeClaimed(object, kind, encoder.out, encoder);
  return true;
}

/** Layout: tag, `u8` type, then `u32` length and bytes for a secret, or `u64` length and PEM text. */
export function writeKeyObject(out: Writer, value: object): void {
  const key = value as KeyObject;
  out.u8(Tag.KeyObject);
  out.u8(KEY_OBJECT_TYPES.indexOf(key.type));
  if (key.type === "secret") {
    out.sized(key.export());
    return;
  }
  const pem = key.export({ format: "pem", type: key.type === "public" ? "spki" : "pkcs8" }) as string;
  out.u64(pem.length);
  out.raw(new TextEncoder().encode(pem));
}

/** Layout: tag, `u32` length, DER bytes. */
export function writeCertificate(encoder: Encoder, value: object): void {
  encoder.extraEntries?.note(encoder.objects.size);
  encoder.out.u8(Tag.X509Certificate);
  encoder.out.sized((value as X509Certificate).raw);
}
