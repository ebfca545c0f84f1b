import type { Reader } from "../../bytes/reader.ts";
import { indexWidth } from "../layout.ts";

/** Reads an index into a pool of `poolSize` entries. */
export function readIndex(input: Reader, pool: string, poolSize: number): number {
  const width = indexWidth(poolSize);
  const at = input.take(width);
  const { view } = input;
  const index = width === 1 ? view.getUint8(at) : width === 2 ? view.getUint16(at, true) : view.getUint32(at, true);
  if (index >= poolSize)
    input.fail("MALFORMED", `${pool} #${index} is referenced, but only ${poolSize} have been read`, at);
  return index;
}
