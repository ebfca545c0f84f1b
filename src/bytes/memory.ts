import type { Payload } from "../core/format.ts";
import { NodeBuffer } from "../core/platform.ts";

/** Below this, zeroing memory costs less than the detour that avoids it. */
export const UNZEROED_MIN_BYTES = 4096;

/** Bytes with an ArrayBuffer of their own. They may hold anything: the caller must overwrite them all. */
export function allocate(byteLength: number): Uint8Array<ArrayBuffer> {
  // In a test runner's sandbox, Buffer belongs to another realm, whose ArrayBuffers would fail `instanceof`.
  return byteLength >= UNZEROED_MIN_BYTES && NodeBuffer?.prototype instanceof Uint8Array
    ? new Uint8Array(NodeBuffer.allocUnsafeSlow(byteLength).buffer as ArrayBuffer)
    : new Uint8Array(byteLength);
}

/** A copy with an ArrayBuffer of its own. */
export function copyOf(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  const copy = allocate(bytes.length);
  copy.set(bytes);
  return copy;
}

/** Assembles a payload in an ArrayBuffer of its own, and releases it. */
export function finish(payload: Payload): Uint8Array<ArrayBuffer> {
  try {
    return payload.toBytes();
  } finally {
    payload.release();
  }
}
