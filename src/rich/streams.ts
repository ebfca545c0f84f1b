// One payload as a stream of bytes.
import { Chunks } from "../bytes/chunks.ts";
import { bytesOf } from "../bytes/reader.ts";
import { type ChunkWriter, chunkReaderOf, quietly, readableOf } from "../bytes/streams.ts";
import { type BinaryInput, MAX_MESSAGE_BYTES, merged } from "../core/options.ts";
import { encodeInSlices } from "../formats/compact.ts";
import { decodeChunks } from "../formats/table.ts";
import { Planner } from "./planner.ts";
import type { RichDeserializeOptions } from "./read-options.ts";
import { richReaderOf } from "./reading.ts";
import { type RichSerializeOptions, rulesOf } from "./rules.ts";
import { richWriteSettingsOf } from "./writing.ts";

/** Options for `serializeToStream`. There is no limit on the size unless `maxBytes` is given. */
export interface ToStreamOptions<Types = Record<string, unknown>> extends RichSerializeOptions<Types> {
  /**
   * With `true`, the caller promises not to change the value until the writing has ended. It is then walked in slices, in
   * little memory. Default `false`, with which all of it is walked before the call returns.
   */
  immutable?: boolean;
  /** Stops the writing, and errors the stream with the signal's reason. */
  signal?: AbortSignal;
}

/** Options for `deserializeFromStream`. `maxBytes` defaults to 256 MiB, and may be `Infinity`. */
export interface FromStreamOptions<Types = Record<string, unknown>> extends RichDeserializeOptions<Types> {
  /** Cancels the source, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

export type ByteStream = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

/** The bytes of a payload. If the value is refused, that shows when they are read. `options` are resolved. */
export function piecesOf(value: unknown, options: ToStreamOptions): AsyncGenerator<Uint8Array, void> {
  const settings = { ...richWriteSettingsOf(options), maxBytes: options.maxBytes ?? Infinity };
  return encodeInSlices(
    value,
    settings,
    new Planner(rulesOf(options), settings.tree, undefined),
    options.immutable === true,
    options.signal,
  );
}

/** `options` are resolved. */
export function streamOf(value: unknown, options: ToStreamOptions): ReadableStream<Uint8Array<ArrayBuffer>> {
  const ending = new AbortController();
  const pieces = piecesOf(value, merged(options, { signal: ending.signal }));
  const writer: ChunkWriter = {
    nextChunk: async () => (await pieces.next()).value as Uint8Array<ArrayBuffer> | undefined,
    cancel(): void {
      ending.abort();
      quietly(() => pieces.return());
    },
  };
  return readableOf(writer, options.signal);
}

/** `options` are resolved. */
export async function valueFrom(source: ByteStream, options: FromStreamOptions): Promise<unknown> {
  const { signal, maxBytes = MAX_MESSAGE_BYTES } = options;
  const { settings, revivers } = richReaderOf(options);
  const reader = chunkReaderOf(source, "a ReadableStream or an async iterable of bytes, such as a response's body");
  let interrupt: ((reason: unknown) => void) | undefined;
  const onAbort = (): void => interrupt?.(signal?.reason);
  const next = (): Promise<Uint8Array | undefined> =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      interrupt = reject;
      reader
        .next()
        .then(({ done, value }) => (done ? undefined : bytesOf(value as BinaryInput)))
        .then(resolve, reject);
    });
  signal?.addEventListener("abort", onAbort);
  try {
    return await decodeChunks(new Chunks(next, maxBytes), settings, revivers, signal);
  } catch (error) {
    reader.cancel();
    throw error;
  } finally {
    signal?.removeEventListener("abort", onAbort);
  }
}
