import { createSecretKey, X509Certificate } from "node:crypto";
import { CERTIFICATE } from "./certificate.mjs";

/** Blobs and keys with fixed content, behind golden/v14-host. */
export const hostCases = {
  "blob-empty": () => new Blob([]),
  blob: () => new Blob(["hi"], { type: "a/b" }),
  file: () => new File(["hi"], "é", { type: "a/b", lastModified: 1 }),
  "key-hmac": () =>
    crypto.subtle.importKey("raw", Uint8Array.of(0xaa, 0xaa), { name: "HMAC", hash: "SHA-256" }, true, [
      "verify",
      "sign",
    ]),
  "key-aes": () => crypto.subtle.importKey("raw", new Uint8Array(16), "AES-GCM", true, ["encrypt"]),
  "key-ed25519": () =>
    crypto.subtle.importKey(
      "spki",
      new X509Certificate(CERTIFICATE).publicKey.export({ format: "der", type: "spki" }),
      "Ed25519",
      true,
      ["verify"],
    ),
  "keyobject-secret": () => createSecretKey(Buffer.of(0xaa, 0xbb)),
  "keyobject-public": () => new X509Certificate(CERTIFICATE).publicKey,
  certificate: () => new X509Certificate(CERTIFICATE),
};
