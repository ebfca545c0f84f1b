import { Buffer } from "node:buffer";
import { readSync } from "node:fs";
import type { Readable } from "node:stream";

const CHUNK_BYTES = 0x1_0000;

/** The descriptor of a plain socket. A TLS socket has one too, but what waits there is still encrypted. */
function descriptorOf(stream: Readable): number | undefined {
  const { encrypted, _handle: handle } = stream as { encrypted?: boolean; _handle?: { fd?: number } | null };
  return encrypted || handle?.fd === undefined || handle.fd < 0 ? undefined : handle.fd;
}

/** The next bytes that have arrived at a descriptor. There are none at its end, or if it would have to wait or has failed. */
function readArrived(descriptor: number): Buffer {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    return chunk.subarray(0, readSync(descriptor, chunk));
  } catch {
    return chunk.subarray(0, 0);
  }
}

/**
 * All that has arrived at a stream and has not been read: first from its own buffer, then from the kernel's.
 * Node destroys a stream straight after a failed write, and with it these bytes, so call this from that write's callback.
 */
export function* leftoversOf(stream: Readable): Generator<Uint8Array, void> {
  for (let chunk = stream.read(); chunk !== null; chunk = stream.read()) yield chunk;
  const descriptor = descriptorOf(stream);
  if (descriptor === undefined) return;
  for (let chunk = readArrived(descriptor); chunk.length > 0; chunk = readArrived(descriptor)) yield chunk;
}
