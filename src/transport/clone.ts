import type { CodecOptions } from "../format/message-options.ts";
import { pack, unpack } from "./carried.ts";

/** Options for `clone`. */
export interface CloneOptions extends CodecOptions {
  /** ArrayBuffers and ports to move into the copy instead of copying. */
  transfer?: readonly object[];
}

/**
 * A deep copy, like `structuredClone`, that keeps causes and Buffers on every runtime. Shared memory stays shared.
 *
 * @throws {DataCloneError} for a value that cannot be cloned. Nothing is transferred then.
 */
export function clone<T>(value: T, options: CloneOptions = {}): T {
  const transfer = [...(options.transfer ?? [])];
  const parcel = pack(value, transfer, options);
  if (parcel.carried.length + transfer.length > 0) {
    parcel.carried = structuredClone(parcel.carried, { transfer: transfer as Transferable[] });
  }
  return unpack(parcel, options) as T;
}
