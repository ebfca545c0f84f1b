// Blobs and keys. The bytes of a Blob or CryptoKey cannot be had at once, so they are left as a gap after the block.
import type { KeyObject, X509Certificate } from "node:crypto";
import { varintBytes } from "../../../bytes/varint.ts";
import { Refusal } from "../../../core/errors.ts";
import { exportKeyObject, rawFormatOf } from "../../../values/keys.ts";
import { isNamedFile, Kind, refuseUnfetched } from "../../../values/kinds.ts";
import { Compound } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { writeCompound } from "./parts.ts";

function writeGap({ out, blocks, gaps, trail }: Encoder, byteLength: number, fetch: () => Promise<ArrayBuffer>): void {
  async function fetchSized(): Promise<Uint8Array[]> {
    const bytes = new Uint8Array(await fetch());
    return [varintBytes(bytes.length), bytes];
  }
  async function* pieces(): AsyncGenerator<Uint8Array, void> {
    yield* await fetchSized();
  }
  blocks.writeDataBlock(() =>
    blocks.stream === undefined
      ? gaps?.add(out, trail.place(), byteLength, fetchSized)
      : blocks.stream.postpone(out.offset, pieces(), false),
  );
}

function writeBlob(encoder: Encoder, blob: Blob): void {
  const file = isNamedFile(blob) ? blob : undefined;
  writeCompound(encoder, Compound.Blob, [blob.type, file?.name, file?.lastModified], 1);
  writeGap(encoder, blob.size, () => Blob.prototype.arrayBuffer.call(blob));
}

function writeCryptoKey(encoder: Encoder, key: CryptoKey): void {
  if (!key.extractable) throw new Refusal("UNCLONEABLE", "cannot clone a non-extractable CryptoKey");
  const { name, hash, length, namedCurve } = key.algorithm as Partial<HmacKeyAlgorithm & EcKeyAlgorithm> & Algorithm;
  const format = key.type === "secret" ? rawFormatOf(name, key.type) : key.type === "public" ? "spki" : "pkcs8";
  writeCompound(encoder, Compound.CryptoKey, [format, name, hash?.name, namedCurve, length, key.usages.join()], 1);
  writeGap(encoder, 0, () => crypto.subtle.exportKey(format, key));
}

export function writeHostObject(encoder: Encoder, object: object, kind: Kind): void {
  if (kind === Kind.KeyObject)
    writeCompound(encoder, Compound.KeyObject, [(object as KeyObject).type, exportKeyObject(object as KeyObject)]);
  else if (kind === Kind.X509Certificate)
    writeCompound(encoder, Compound.X509Certificate, [(object as X509Certificate).raw]);
  else if (!encoder.canFetch(kind)) refuseUnfetched(object);
  else if (kind === Kind.Blob) writeBlob(encoder, object as Blob);
  else writeCryptoKey(encoder, object as CryptoKey);
}
