import { type CodecOptions, NO_OPTIONS } from "../core/options.ts";
import { copyGraph } from "../values/copier.ts";
import { typeName } from "../values/kinds.ts";
import { formatOf } from "./codec.ts";
import { pack, unpack } from "./parcel.ts";

/** Options for `clone`. */
export interface CloneOptions extends CodecOptions {
  /** ArrayBuffers and ports to move into the copy instead of copying. */
  transfer?: readonly object[];
}

function copyThroughBytes(value: unknown, options: CloneOptions): unknown {
  const format = formatOf(options.codec);
  const transfer = [...(options.transfer ?? [])];
  const parcel = pack(format, value, transfer, options);
  if (parcel.carried.length + transfer.length > 0) {
    const copies = structuredClone(parcel.carried, { transfer: transfer as Transferable[] });
    // Bun 1.3 turns shared memory into a plain copy. The original serves as well.
    parcel.carried = parcel.carried.map((original, i) =>
      typeName(original) === "SharedArrayBuffer" && typeName(copies[i]) === "ArrayBuffer" ? original : copies[i],
    );
  }
  return unpack(format, parcel, options);
}

/**
 * A deep copy, like `structuredClone`, that keeps causes and Buffers on every runtime. Shared memory stays shared.
 * Without options it makes no bytes, which is much faster.
 *
 * @throws {DataCloneError} for a value that cannot be cloned. Nothing is transferred then.
 */
export function clone<T>(value: T, options?: CloneOptions | null): T {
  if (options !== undefined && options !== null) return copyThroughBytes(value, options) as T;
  return copyGraph(value, (leaf) => copyThroughBytes(leaf, NO_OPTIONS) as object) as T;
}
