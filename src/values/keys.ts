// Key material as bytes, for every format that carries keys.
import type { KeyObject } from "node:crypto";
import { DecodeError } from "../core/errors.ts";
import { builtin, globals } from "../core/platform.ts";

/** A secret's own bytes, or the PEM text of a public or private key. */
export function exportKeyObject(key: KeyObject): Uint8Array {
  if (key.type === "secret") return key.export();
  return new TextEncoder().encode(
    key.export({ format: "pem", type: key.type === "public" ? "spki" : "pkcs8" }) as string,
  );
}

function lacking(name: string, at: number): never {
  throw new DecodeError("UNSUPPORTED_TYPE", `this runtime has no ${name}`, at);
}

/** A global constructor that some runtimes lack, for the record at the offset `at`. */
export function globalType<T>(name: string, at: number): T {
  return (globals[name] as T | undefined) ?? lacking(name, at);
}

/** Makes a KeyObject of this `type`, or without one an X509Certificate, of the record at the offset `at`. */
export function nodeKeyFrom(type: string | undefined, bytes: Uint8Array, at: number): object {
  const name = type === undefined ? "X509Certificate" : "KeyObject";
  const crypto = builtin("node:crypto") ?? lacking(name, at);
  try {
    if (type === undefined) return new crypto.X509Certificate(bytes);
    if (type === "secret") return crypto.createSecretKey(bytes);
    return (type === "public" ? crypto.createPublicKey : crypto.createPrivateKey)(new TextDecoder().decode(bytes));
  } catch (cause) {
    throw new DecodeError("MALFORMED", `invalid ${name}`, at, { cause });
  }
}

/** The WebCrypto format of a secret's or a public key's bare bytes. Newer algorithms name that format by the type. */
export function rawFormatOf(algorithm: string, type: KeyType): "raw" {
  return (/^(ML|ChaCha|AES-OCB|KMAC)/.test(algorithm) ? `raw-${type}` : "raw") as "raw";
}

/** All that WebCrypto needs to make a key. */
export interface KeyParts {
  readonly format: KeyFormat;
  readonly data: Uint8Array<ArrayBuffer> | JsonWebKey;
  readonly algorithm: { name: string; hash?: string; namedCurve?: string; length?: number };
  readonly extractable: boolean;
  readonly usages: KeyUsage[];
}

/** Makes the CryptoKey of the record at the offset `at`. */
export async function cryptoKeyFrom(
  { format, data, algorithm, extractable, usages }: KeyParts,
  at: number,
): Promise<CryptoKey> {
  const subtle = globalThis.crypto?.subtle ?? lacking("CryptoKey", at);
  try {
    return await subtle.importKey(format as "raw", data as Uint8Array<ArrayBuffer>, algorithm, extractable, usages);
  } catch (cause) {
    // An older runtime answers a format or usage that it has never heard of with a TypeError.
    const isUnknown =
      (cause as Error).name === "NotSupportedError" ||
      (cause instanceof TypeError && !usages.includes(undefined as never));
    if (isUnknown)
      throw new DecodeError("UNSUPPORTED_TYPE", `this runtime has no such ${algorithm.name} CryptoKey`, at, { cause });
    throw new DecodeError("MALFORMED", `invalid ${algorithm.name} CryptoKey`, at, { cause });
  }
}
