// Blobs and keys, made and described with the platform's own APIs. Runs in Node and Bun.
import { createSecretKey, generateKeyPairSync, KeyObject, X509Certificate } from "node:crypto";
import { CERTIFICATE } from "./certificate.mjs";

const rsa = (name, hash) => ({ name, hash, modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) });
const [SIGN, ENCRYPT, DERIVE] = [
  ["sign", "verify"],
  ["encrypt", "decrypt"],
  ["deriveKey", "deriveBits"],
];

const KEYS = [
  [{ name: "HMAC", hash: "SHA-256" }, SIGN],
  [{ name: "AES-GCM", length: 256 }, ENCRYPT],
  [{ name: "AES-CBC", length: 128 }, ENCRYPT],
  [{ name: "AES-CTR", length: 128 }, ENCRYPT],
  [{ name: "AES-KW", length: 128 }, ["wrapKey", "unwrapKey"]],
  [rsa("RSASSA-PKCS1-v1_5", "SHA-1"), SIGN],
  [rsa("RSA-PSS", "SHA-384"), SIGN],
  [rsa("RSA-OAEP", "SHA-256"), ENCRYPT],
  [{ name: "ECDSA", namedCurve: "P-256" }, SIGN],
  [{ name: "ECDH", namedCurve: "P-521" }, DERIVE],
  [{ name: "Ed25519" }, SIGN],
];
const X25519 = [{ name: "X25519" }, DERIVE];
const NEWEST = [
  [{ name: "ChaCha20-Poly1305" }, ENCRYPT],
  [{ name: "ML-DSA-44" }, SIGN],
  [{ name: "ML-KEM-768" }, ["encapsulateBits", "decapsulateBits"]],
];

/** `level` 0 is what Bun 1.3 and Node 20 share, 1 adds X25519, and 2 what needs Node 24 and Bun 1.4. */
export async function hostValues(level) {
  const pair = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const values = [
    new Blob([]),
    new Blob(["hi"], { type: "a/b" }),
    new File(["hi"], "é", { type: "a/b", lastModified: 1 }),
    new File([], "empty", { lastModified: 2 }),
    createSecretKey(Buffer.of(0xaa, 0xbb)),
    pair.publicKey,
    pair.privateKey,
    new X509Certificate(CERTIFICATE),
  ];
  for (const [algorithm, usages] of [...KEYS, ...(level > 0 ? [X25519] : []), ...(level > 1 ? NEWEST : [])]) {
    const key = await crypto.subtle.generateKey(algorithm, true, usages);
    values.push(...(key.publicKey ? [key.publicKey, key.privateKey] : [key]));
  }
  return values;
}

const sorted = (object) =>
  Object.entries(object)
    .filter(([key]) => key !== "key_ops" && key !== "alg")
    .sort();

export async function describeHost(value) {
  if (value instanceof Blob)
    return [await value.text(), value.type, ...(value instanceof File ? [value.name, value.lastModified] : [])];
  if (value instanceof X509Certificate) return value.fingerprint256;
  if (value instanceof KeyObject) return [value.type, sorted(value.export({ format: "jwk" }))];
  const { name, hash, namedCurve } = value.algorithm;
  return [
    value.type,
    `${name} ${hash?.name} ${namedCurve}`,
    [...value.usages].sort(),
    sorted(await crypto.subtle.exportKey("jwk", value)),
  ];
}
