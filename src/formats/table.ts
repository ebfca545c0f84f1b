// Recognises a payload's format, and passes it to the right reader or tokenizer. Code outside `formats` reaches the
// three formats' folders only through this file and the others beside it.

import type { Chunks } from "../bytes/chunks.ts";
import { foreignBytes, withGuess } from "../bytes/diagnosis.ts";
import { joined } from "../bytes/memory.ts";
import {
  type Decoded,
  type FormatName,
  type KnownShapes,
  NO_CONTEXT,
  type Payload,
  type ReadContext,
  type ReceivedShapes,
} from "../core/format.ts";
import type { DeserializeOptions, SerializeOptions } from "../core/options.ts";
import type { Quote, Row } from "../walk/listing.ts";
import type { Revive } from "../walk/policy.ts";
import type { ReadSettings } from "../walk/settings.ts";
import { NO_EXTRAS, type ReadAnnex } from "./bun/decode/extras.ts";
import { decode as decodeBun, decodeFirst as decodeFirstBun } from "./bun/decode/payload.ts";
import { decodeAsync as decodeBunAsync } from "./bun/host/async.ts";
import { looksLikeBun } from "./bun/layout.ts";
import { tokenize as tokenizeBun } from "./bun/tokenizer.ts";
import { decode as decodeCompact, decodeAsync as decodeCompactAsync } from "./compact/decode/payload.ts";
import { decodeInSlices } from "./compact/decode/slices.ts";
import { looksCompact } from "./compact/layout.ts";
import { tokenize as tokenizeCompact } from "./compact/tokenizer.ts";
import { decodeFirst as decodeFirstV8, decode as decodeV8 } from "./v8/decode/payload.ts";
import { encode as encodeV8 } from "./v8/encode/walker.ts";
import { looksLikeV8 } from "./v8/layout.ts";
import { tokenize as tokenizeV8 } from "./v8/tokenizer.ts";

export type { AnnexInput, ReadAnnex } from "./bun/decode/extras.ts";
export { ENVELOPE_MAGIC } from "./bun/layout.ts";
export { Fact, Version } from "./bun/tags.ts";

/** The hooks that restore classes: `revive` for a compact payload, `readAnnex` for one in Bun's format. */
export interface Revivers {
  readonly revive: Revive;
  readonly readAnnex: ReadAnnex;
}

/** So many bytes tell the formats apart, and no payload in the compact format is shorter. */
const SNIFFED_BYTES = 6;

/** The format that `bytes` seem to start in, even if we do not read that version of it. */
export function sniff(bytes: Uint8Array): Exclude<FormatName, "foreign"> | undefined {
  if (looksCompact(bytes)) return "compact";
  if (looksLikeV8(bytes)) return "v8";
  return looksLikeBun(bytes) ? "bun" : undefined;
}

/** Reports a single byte as foreign. It is far likelier a small number in MessagePack than a truncated payload. */
function refuseLoneByte(bytes: Uint8Array): void {
  if (bytes.length === 1) throw foreignBytes(bytes, 0);
}

/** Reads the compact format or Bun's. Any other bytes go to Bun's reader, whose error says what they look like. */
export function decodeOwn(
  bytes: Uint8Array,
  settings: ReadSettings,
  revivers: Revivers,
  context: ReadContext = NO_CONTEXT,
): unknown {
  if (context.shapes !== undefined || looksCompact(bytes))
    return decodeCompact(bytes, settings, true, revivers.revive, context).value;
  refuseLoneByte(bytes);
  return decodeBun(bytes, settings, { ...NO_EXTRAS, readAnnex: revivers.readAnnex, carried: context.carried });
}

/** Reads a payload of any format. */
export function decode(
  bytes: Uint8Array,
  settings: ReadSettings,
  revivers: Revivers,
  context: ReadContext = NO_CONTEXT,
): unknown {
  const isV8 = context.shapes === undefined && looksLikeV8(bytes);
  return isV8 ? decodeV8(bytes, settings) : decodeOwn(bytes, settings, revivers, context);
}

/** Reads the payload at the start of `bytes`, which other bytes may follow. */
export function decodeFirst(bytes: Uint8Array, settings: ReadSettings, { revive, readAnnex }: Revivers): Decoded {
  if (looksCompact(bytes)) return decodeCompact(bytes, settings, false, revive);
  return looksLikeV8(bytes)
    ? decodeFirstV8(bytes, settings)
    : decodeFirstBun(bytes, settings, { ...NO_EXTRAS, readAnnex });
}

/** Reads the one payload that `chunks` hold: a slice at a time if it is compact, and otherwise once all of it is there. */
export async function decodeChunks(
  chunks: Chunks,
  settings: ReadSettings,
  revivers: Revivers,
  signal: AbortSignal | undefined,
): Promise<unknown> {
  const start = await chunks.peek(SNIFFED_BYTES);
  if (looksCompact(start)) return decodeInSlices(chunks, settings, revivers.revive, signal);
  if (start.length >= SNIFFED_BYTES && sniff(start) === undefined) throw withGuess(foreignBytes(start, 0), start);
  const pieces: Uint8Array[] = [];
  for await (const piece of chunks.copies()) pieces.push(piece);
  return decodeAsync(joined(pieces), settings, revivers);
}

/** Like `decode`, and also reads CryptoKeys. The input is captured at the call. */
export async function decodeAsync(
  bytes: Uint8Array,
  settings: ReadSettings,
  { revive, readAnnex }: Revivers,
): Promise<unknown> {
  if (looksCompact(bytes)) return (await decodeCompactAsync(bytes, settings, revive, NO_CONTEXT, true)).value;
  refuseLoneByte(bytes);
  return looksLikeV8(bytes) ? decodeV8(bytes, settings) : decodeBunAsync(bytes, settings, readAnnex);
}

/**
 * Lists a payload's bytes in order and without gaps.
 *
 * @throws {DecodeError} where the next row cannot be found, after all those before it.
 */
export function tokenize(
  bytes: Uint8Array,
  quote: Quote,
  shapes?: ReceivedShapes,
  knownShapes?: KnownShapes,
): Iterable<Row> {
  if (shapes !== undefined || looksCompact(bytes)) return tokenizeCompact(bytes, quote, shapes, knownShapes);
  return looksLikeV8(bytes) ? tokenizeV8(bytes, quote) : tokenizeBun(bytes, quote);
}

/** Writes a message of Node's advanced IPC, which has V8's format with host objects of its own. */
export function encodeNodeMessage(value: unknown, options: SerializeOptions): Payload {
  return encodeV8(value, options, true);
}

export function decodeNodeMessage(bytes: Uint8Array, options: DeserializeOptions): unknown {
  return decodeV8(bytes, options, true);
}
