// Reads a payload of any format, without the classes that its writer had.

import { Chunks } from "../bytes/chunks.ts";
import { DecodeError } from "../core/errors.ts";
import type { KnownShapes, ReceivedShapes } from "../core/format.ts";
import { NO_CONTEXT } from "../core/format.ts";
import type { Revivers } from "../formats/table.ts";
import { decode, decodeAsync, decodeChunks, sniff } from "../formats/table.ts";
import { readSettingsOf } from "../walk/settings.ts";
import { Progress } from "./progress.ts";
import { StandIns } from "./stand-ins.ts";

const PIECE_BYTES = 0x10_0000;

/** A payload, or a compact message of a stream with the shapes that it may use. */
export interface Encoded {
  bytes: Buffer;
  shapes?: ReceivedShapes;
  /** The lists of `--shapes`. */
  knownShapes?: KnownShapes;
}

export async function valueIn(
  { bytes, shapes, knownShapes }: Encoded,
  revivers: Revivers = new StandIns().revivers,
): Promise<unknown> {
  const settings = { ...readSettingsOf(), knownShapes };
  if (shapes !== undefined) return decode(bytes, settings, revivers, { ...NO_CONTEXT, shapes });
  if (sniff(bytes) !== "compact" || bytes.length <= PIECE_BYTES) return decodeAsync(bytes, settings, revivers);
  const progress = new Progress("decoding", bytes.length);
  let at = 0;
  const chunks = new Chunks(async () => {
    progress.show(at);
    const piece = bytes.subarray(at, at + PIECE_BYTES);
    at += piece.length;
    return piece.length > 0 ? piece : undefined;
  }, Infinity);
  return decodeChunks(chunks, settings, revivers, undefined).finally(() => progress.end());
}

/** Makes up the keys `#1`, `#2` and so on for each list that `known` lacks. That serves to list and check a payload. */
export function withMadeUpKeys(known: KnownShapes | undefined): KnownShapes {
  return { find: (hash, length) => known?.find(hash, length) ?? Array.from({ length }, (_, i) => `#${i + 1}`) };
}

/** What the real reader finds wrong with a payload. It checks more than the tokenizer does. */
export async function faultIn(payload: Encoded): Promise<DecodeError | undefined> {
  try {
    await valueIn({ ...payload, knownShapes: withMadeUpKeys(payload.knownShapes) });
    return undefined;
  } catch (error) {
    if (error instanceof DecodeError) return error;
    throw error;
  }
}
