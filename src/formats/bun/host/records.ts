import { allocate } from "../../../bytes/memory.ts";
import { Writer } from "../../../bytes/writer.ts";
import { Refusal } from "../../../core/errors.ts";
import { MAX_BYTES } from "../../../core/options.ts";
import { StringWriter } from "../encode/strings.ts";
import { BlobStore, Version } from "../tags.ts";
import {
  ALGORITHMS,
  FIRST_NEWER_ALGORITHM,
  fromBase64Url,
  HASHES,
  KeyClass,
  keyFormatOf,
  RSA_PRIME_FIELDS,
  USAGES,
} from "./key-format.ts";

/** Fetches what follows a tag, in pieces. */
export type PendingRecord = () => Promise<Uint8Array[]>;

async function written(write: (out: Writer) => unknown): Promise<Uint8Array> {
  const out = new Writer();
  out.begin(0, MAX_BYTES);
  await write(out);
  const bytes = allocate(out.measure());
  out.copyTo(bytes, 0);
  return bytes;
}

/** The layout is in `docs/formats/bun.md`. The content is a piece of its own, so that it is not copied here. */
export function blobRecord(blob: Blob, version: number): PendingRecord {
  const utf8 = new TextEncoder();
  const file = typeof File === "function" && blob instanceof File ? blob : undefined;
  return async () => {
    const content = new Uint8Array(await Blob.prototype.arrayBuffer.call(blob));
    const head = await written((out) => {
      out.u8(version === Version.Legacy ? 3 : 4);
      out.u64(0);
      out.sized(utf8.encode(blob.type));
      out.u8(blob.type === "" ? 0 : 1);
      if (content.length === 0) out.u8(BlobStore.Empty);
      else out.tagged(BlobStore.Memory, content.length);
    });
    const tail = await written((out) => {
      if (content.length > 0) out.u32(0);
      out.double(file ? 1 : 0, file?.lastModified ?? 0);
      if (file) out.sized(utf8.encode(file.name));
    });
    return [head, content, tail];
  };
}

async function writeKeyBody(out: Writer, key: CryptoKey, id: number, keyClass: KeyClass, hash: number): Promise<void> {
  const { name, namedCurve } = key.algorithm as EcKeyAlgorithm;
  const isPrivate = key.type === "private";
  out.u8(keyClass);
  if (keyClass !== KeyClass.Hmac) out.u8(id);
  if (keyClass === KeyClass.Rsa || keyClass === KeyClass.Okp) {
    const jwk = await crypto.subtle.exportKey("jwk", key);
    if (keyClass === KeyClass.Rsa) writeRsa(out, jwk, hash);
    else writeOkp(out, jwk);
    return;
  }
  if (keyClass === KeyClass.Ec) new StringWriter(out).write(namedCurve);
  if (key.type !== "secret") out.u8(isPrivate ? 1 : 0);
  out.sized(new Uint8Array(await crypto.subtle.exportKey(keyFormatOf(name, key.type), key)));
  if (keyClass === KeyClass.Hmac) out.u8(hash);
}

function toBigInt(field: string | undefined): bigint {
  return fromBase64Url(field).reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
}

function writeRsa(out: Writer, jwk: JsonWebKey, hash: number): void {
  out.u32(1);
  out.u8(hash);
  out.u8(jwk.d ? 1 : 0);
  for (const field of [jwk.n, jwk.e]) out.sized(fromBase64Url(field));
  if (!jwk.d) return;
  // WebCrypto exports only the first two primes, and says nothing of any others.
  if (toBigInt(jwk.p) * toBigInt(jwk.q) !== toBigInt(jwk.n)) {
    throw new Refusal("UNCLONEABLE", "cannot clone an RSA CryptoKey with more than two primes");
  }
  out.sized(fromBase64Url(jwk.d));
  out.u32(2);
  for (const field of RSA_PRIME_FIELDS) out.sized(fromBase64Url(jwk[field]));
}

function writeOkp(out: Writer, { crv, d, x }: JsonWebKey): void {
  out.u8(crv === "Ed25519" ? 1 : 0);
  if (crv === "Ed25519") out.sized(Uint8Array.of(...fromBase64Url(d), ...fromBase64Url(x)));
  else {
    out.u8(d ? 1 : 0);
    out.sized(fromBase64Url(d ?? x));
  }
}

/** Refuses at once a key that cannot be written, while its path is still known. */
export function keyRecord(key: CryptoKey, version: number): PendingRecord {
  const { name, hash, length = 0 } = key.algorithm as Partial<HmacKeyAlgorithm>;
  const algorithm = ALGORITHMS.find(([known]) => known === name);
  const hashId = hash === undefined ? 0 : HASHES.find(([known]) => known === hash.name)?.[1];
  if (!key.extractable) throw new Refusal("UNCLONEABLE", "cannot clone a non-extractable CryptoKey");
  if (algorithm === undefined || hashId === undefined || length % 8 !== 0) {
    throw new Refusal("UNCLONEABLE", `the format has no record for this ${name} CryptoKey`);
  }
  const [, id, keyClass] = algorithm;
  const isLegacy = version === Version.Legacy;
  if (isLegacy && id >= FIRST_NEWER_ALGORITHM)
    throw new Refusal("UNSAFE_FOR_VERSION", `Bun 1.3 cannot read a ${name} CryptoKey`);
  return async () => {
    const body = await written((out) => {
      out.u32(isLegacy ? Version.Legacy : Version.Standard);
      out.u32(isLegacy ? 1 : 2);
      out.u32(1);
      out.sized(Uint8Array.from(key.usages, (usage) => USAGES.indexOf(usage)).sort());
      return writeKeyBody(out, key, id, keyClass, hashId);
    });
    return [await written((out) => out.sized(body))];
  };
}
