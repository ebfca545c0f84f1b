import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { builtin } from "../core/platform.ts";

/** Takes bytes in pieces. */
export interface Hasher {
  update(bytes: Uint8Array): unknown;
  digest(encoding: "hex"): string;
}

export function newHasher(): Hasher {
  const native = builtin("node:crypto")?.createHash("sha256");
  if (native !== undefined) return native;
  const portable = sha256.create();
  return { update: (bytes) => portable.update(bytes), digest: () => bytesToHex(portable.digest()) };
}

/** The SHA-256 of `bytes`, as 64 hex digits. */
export function hashOf(bytes: Uint8Array): string {
  return builtin("node:crypto")?.hash("sha256", bytes, "hex") ?? bytesToHex(sha256(bytes));
}
