// Reads a payload of either format, without the classes that its writer had.
import { collectingKeys } from "../bun/host/deserialize.ts";
import { DecodeError } from "../core/errors.ts";
import { codecOf } from "../rich/codec.ts";
import { standInFormat } from "../rich/stand-ins.ts";
import { deserialize as deserializeV8 } from "../v8/decode/payload.ts";
import { looksLikeV8 } from "../v8/layout.ts";

export async function valueIn(bytes: Buffer): Promise<unknown> {
  return looksLikeV8(bytes) ? deserializeV8(bytes) : codecOf(standInFormat()).deserializeAsync(bytes);
}

/** What the real reader finds wrong with a payload. It checks more than the tokenizer does. */
export function faultIn(bytes: Buffer): DecodeError | undefined {
  try {
    if (looksLikeV8(bytes)) deserializeV8(bytes);
    else standInFormat().decode(bytes, {}, { ...collectingKeys(new Map()), hasStandIns: () => true });
    return undefined;
  } catch (error) {
    if (error instanceof DecodeError) return error;
    throw error;
  }
}
