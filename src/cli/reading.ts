// Reads a payload of any format, without the classes that its writer had.

import { DecodeError } from "../core/errors.ts";
import type { ReceivedShapes } from "../core/format.ts";
import { NO_CONTEXT } from "../core/format.ts";
import type { Revivers } from "../formats/table.ts";
import { decode, decodeAsync } from "../formats/table.ts";
import { readSettingsOf } from "../walk/settings.ts";
import { StandIns } from "./stand-ins.ts";

/** A payload, or a compact message of a stream with the shapes that it may use. */
export interface Encoded {
  bytes: Buffer;
  shapes?: ReceivedShapes;
}

export async function valueIn(
  { bytes, shapes }: Encoded,
  revivers: Revivers = new StandIns().revivers,
): Promise<unknown> {
  const settings = readSettingsOf();
  return shapes === undefined
    ? decodeAsync(bytes, settings, revivers)
    : decode(bytes, settings, revivers, { ...NO_CONTEXT, shapes });
}

/** What the real reader finds wrong with a payload. It checks more than the tokenizer does. */
export async function faultIn(payload: Encoded): Promise<DecodeError | undefined> {
  try {
    await valueIn(payload);
    return undefined;
  } catch (error) {
    if (error instanceof DecodeError) return error;
    throw error;
  }
}
