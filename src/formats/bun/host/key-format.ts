import { fromBase64, toBase64 } from "../../../bytes/base64.ts";
import { rawFormatOf } from "../../../values/keys.ts";

/** The byte that says how the rest of a CryptoKey record is laid out. */
export enum KeyClass {
  Hmac,
  Aes,
  Rsa,
  Ec,
  Raw,
  /** Ed25519 and X25519. */
  Okp,
  /** ML-DSA and ML-KEM. */
  Lattice,
}

/** A key's usages, by the byte that stands for each. */
export const USAGES: readonly string[] = [
  "encrypt",
  "decrypt",
  "sign",
  "verify",
  "deriveKey",
  "deriveBits",
  "wrapKey",
  "unwrapKey",
  "encapsulateKey",
  "encapsulateBits",
  "decapsulateKey",
  "decapsulateBits",
];

/** The byte and class of each algorithm. HMAC's byte is never written. */
export const ALGORITHMS: readonly (readonly [name: string, id: number, keyClass: KeyClass])[] = [
  ["RSASSA-PKCS1-v1_5", 1, KeyClass.Rsa],
  ["RSA-PSS", 2, KeyClass.Rsa],
  ["RSA-OAEP", 3, KeyClass.Rsa],
  ["ECDSA", 4, KeyClass.Ec],
  ["ECDH", 5, KeyClass.Ec],
  ["AES-CTR", 6, KeyClass.Aes],
  ["AES-CBC", 7, KeyClass.Aes],
  ["AES-GCM", 9, KeyClass.Aes],
  ["AES-CFB-8", 10, KeyClass.Aes],
  ["AES-KW", 11, KeyClass.Aes],
  ["HMAC", 12, KeyClass.Hmac],
  ["HKDF", 20, KeyClass.Raw],
  ["PBKDF2", 21, KeyClass.Raw],
  ["Ed25519", 22, KeyClass.Okp],
  ["X25519", 23, KeyClass.Okp],
  ["ChaCha20-Poly1305", 27, KeyClass.Raw],
  ["ML-DSA-44", 28, KeyClass.Lattice],
  ["ML-DSA-65", 29, KeyClass.Lattice],
  ["ML-DSA-87", 30, KeyClass.Lattice],
  ["ML-KEM-768", 31, KeyClass.Lattice],
  ["ML-KEM-1024", 32, KeyClass.Lattice],
];

/** Bun 1.3 reads no algorithm from this byte on. */
export const FIRST_NEWER_ALGORITHM = 23;

export const HASHES: readonly (readonly [name: string, id: number])[] = [
  ["SHA-1", 14],
  ["SHA-224", 15],
  ["SHA-256", 16],
  ["SHA-384", 17],
  ["SHA-512", 18],
  ["SHA3-256", 24],
  ["SHA3-384", 25],
  ["SHA3-512", 26],
];

/** The JWK fields that follow an RSA private key's prime count, in order. */
export const RSA_PRIME_FIELDS = ["p", "dp", "q", "dq", "qi"] as const;

/** The WebCrypto format of a key's bytes. */
export function keyFormatOf(name: string, type: KeyType): "raw" {
  return type === "private" ? ("pkcs8" as "raw") : rawFormatOf(name, type);
}

export function fromBase64Url(text: string | undefined): Uint8Array<ArrayBuffer> {
  return fromBase64((text ?? "").replaceAll("-", "+").replaceAll("_", "/"));
}

export function toBase64Url(bytes: Uint8Array): string {
  return toBase64(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
