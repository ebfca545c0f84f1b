import { finish } from "../../../bytes/memory.ts";
import { offeredHooks } from "../../../core/format.ts";
import { checkOffset, type SerializeOptions } from "../../../core/options.ts";
import type { Bytes } from "../../../core/platform.ts";
import { encode } from "./payload.ts";

/**
 * Encodes a value: in version 14, or 15 if an `Error.cause` is written.
 *
 * @returns bytes that fill an ArrayBuffer of their own, so they can be kept or transferred.
 * @throws {DataCloneError} for a value that cannot be cloned or is past a limit.
 */
export function serialize(value: unknown, options?: SerializeOptions): Bytes {
  return finish(encode(value, options, offeredHooks(options)));
}

/**
 * Writes the bytes of `serialize` into `target`, from `offset`. On any error, `target` is left as it was.
 *
 * @returns the offset after the last byte written.
 * @throws {RangeError} if the bytes do not fit. Its `byteLength` property is the size of the payload.
 */
export function serializeInto(
  value: unknown,
  target: Uint8Array,
  offset: number = 0,
  options?: SerializeOptions,
): number {
  if (!ArrayBuffer.isView(target) || target.BYTES_PER_ELEMENT !== 1) throw new TypeError("target must be a Uint8Array");
  checkOffset(offset);
  const payload = encode(value, options);
  try {
    const byteLength = payload.measure();
    if (byteLength > target.length - offset) {
      const message = `${byteLength} bytes do not fit at offset ${offset} of a ${target.length}-byte target`;
      throw Object.assign(new RangeError(message), { code: "TARGET_TOO_SMALL", byteLength });
    }
    payload.copyTo(target, offset);
    return offset + byteLength;
  } finally {
    payload.release();
  }
}
