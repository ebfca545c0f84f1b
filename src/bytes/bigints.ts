// The magnitude of a BigInt as Bun's and V8's formats store it: in bytes, least significant first.

import type { Reader } from "./reader.ts";
import type { Writer } from "./writer.ts";

/** The longest BigInt that V8 holds. */
const MAX_BIGINT_BYTES = 0x800_0000;

/** Joins halves, which is nearly linear where joining byte by byte is quadratic. */
function magnitudeOf(view: DataView, at: number, count: number): bigint {
  if (count === 8) return view.getBigUint64(at, true);
  if (count <= 1) return count === 0 ? 0n : BigInt(view.getUint8(at));
  const low = count > 8 ? 8 * Math.ceil(count / 16) : count >> 1;
  return magnitudeOf(view, at, low) | (magnitudeOf(view, at + low, count - low) << BigInt(low * 8));
}

export function readMagnitude(input: Reader, byteLength: number): bigint {
  const at = input.take(byteLength);
  if (byteLength > MAX_BIGINT_BYTES) input.fail("LIMIT", "a BigInt is too long", at);
  return magnitudeOf(input.view, at, byteLength);
}

/** Calls `writeCount` with the number of 64-bit words in `value`, and then writes those words without the sign. */
export function writeMagnitude(out: Writer, value: bigint, writeCount: (count: number) => void): void {
  const magnitude = value < 0n ? -value : value;
  // Shifting a long BigInt word by word is quadratic; going through hex is linear.
  const hex = magnitude > 0xffff_ffff_ffff_ffffn ? magnitude.toString(16) : "";
  const count = hex === "" ? Number(value !== 0n) : Math.ceil(hex.length / 16);
  writeCount(count);
  out.reserve(count * 8);
  for (let to = hex.length, left = count; left > 0; left--, to -= 16, out.offset += 8)
    out.view.setBigUint64(out.offset, hex === "" ? magnitude : BigInt(`0x${hex.substring(to - 16, to)}`), true);
}
