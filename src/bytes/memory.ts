import type { Payload } from "../core/format.ts";
import { type Bytes, NodeBuffer } from "../core/platform.ts";

/** Below this size, a zeroed Uint8Array is cheaper than getting uninitialised memory by way of Buffer. */
const UNZEROED_MIN_BYTES = 4096;

/** Bytes with an ArrayBuffer of their own. They may hold anything: the caller must overwrite them all. */
export function allocate(byteLength: number): Uint8Array<ArrayBuffer> {
  // In a test runner's sandbox, Buffer belongs to another realm, whose ArrayBuffers would fail `instanceof`.
  return byteLength >= UNZEROED_MIN_BYTES && NodeBuffer?.prototype instanceof Uint8Array
    ? new Uint8Array(NodeBuffer.allocUnsafeSlow(byteLength).buffer as ArrayBuffer)
    : new Uint8Array(byteLength);
}

/** Like `allocate`, for bytes that the user gets. Node's libraries take only a Buffer for binary data. */
export function allocateOutput(byteLength: number): Bytes {
  return NodeBuffer?.allocUnsafeSlow(byteLength) ?? (new Uint8Array(byteLength) as Bytes);
}

/** A copy with an ArrayBuffer of its own. */
export function copyOf(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  const copy = allocate(bytes.length);
  copy.set(bytes);
  return copy;
}

/** The pieces one after the other, in an ArrayBuffer of their own. */
export function joined(pieces: readonly Uint8Array[]): Bytes {
  const bytes = allocateOutput(pieces.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const piece of pieces) {
    bytes.set(piece, at);
    at += piece.length;
  }
  return bytes;
}

/** Assembles a payload in an ArrayBuffer of its own, and releases it. */
export function finish(payload: Payload): Bytes {
  try {
    const bytes = allocateOutput(payload.measure());
    payload.copyTo(bytes, 0);
    return bytes;
  } finally {
    payload.release();
  }
}
