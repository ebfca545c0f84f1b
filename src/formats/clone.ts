import { type CodecOptions, NO_OPTIONS } from "../core/options.ts";
import { TRANSFER } from "../core/resolver.ts";
import { copyGraph } from "../values/copier.ts";
import { typeName } from "../values/kinds.ts";
import { resolveWithCodec } from "./codec.ts";
import { CORE } from "./core.ts";
import { Packer } from "./parcel.ts";

/** Options for `clone`. */
export interface CloneOptions extends CodecOptions {
  /** ArrayBuffers and ports to move into the copy instead of copying. */
  transfer?: readonly object[];
}

function copyThroughBytes(value: unknown, given: CloneOptions): unknown {
  const options = resolveWithCodec(given, "clone", CORE, [TRANSFER]);
  const packer = new Packer(options);
  const transfer = [...(options.transfer ?? [])];
  const parcel = packer.pack(value, transfer);
  if (parcel.carried.length + transfer.length > 0) {
    const copies = structuredClone(parcel.carried, { transfer: transfer as Transferable[] });
    // Bun 1.3 turns shared memory into a plain copy. The original serves as well.
    parcel.carried = parcel.carried.map((original, i) =>
      typeName(original) === "SharedArrayBuffer" && typeName(copies[i]) === "ArrayBuffer" ? original : copies[i],
    );
  }
  return packer.unpack(parcel);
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
