// Reads a payload of any format, without the classes that its writer had.

import { DecodeError } from "../core/errors.ts";
import { collectingKeys, decodeAsync } from "../formats/bun/host/deserialize.ts";
import { formatFor } from "../formats/table.ts";
import { withStandIns } from "../rich/stand-ins.ts";

export function valueIn(bytes: Buffer): Promise<unknown> {
  return decodeAsync(withStandIns(formatFor(bytes)).decode, bytes, undefined);
}

/** What the real reader finds wrong with a payload. It checks more than the tokenizer does. */
export function faultIn(bytes: Buffer): DecodeError | undefined {
  try {
    withStandIns(formatFor(bytes)).decode(bytes, {}, { ...collectingKeys(new Map()), hasStandIns: () => true });
    return undefined;
  } catch (error) {
    if (error instanceof DecodeError) return error;
    throw error;
  }
}
