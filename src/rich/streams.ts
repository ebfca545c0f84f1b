// One payload as a stream of bytes.
import type { Readable } from "node:stream";
import { Chunks } from "../bytes/chunks.ts";
import { bytesOf } from "../bytes/reader.ts";
import { type BinaryInput, MAX_MESSAGE_BYTES, merged } from "../core/options.ts";
import { encodeInSlices } from "../formats/compact.ts";
import { decodeChunks } from "../formats/table.ts";
import { isObject } from "../values/properties.ts";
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
  const { signal } = options;
  let onAbort: () => void;
  function end(): void {
    ending.abort();
    signal?.removeEventListener("abort", onAbort);
    pieces.return().catch(() => {});
  }
  return new ReadableStream(
    {
      start(controller): void {
        onAbort = (): void => {
          end();
          controller.error(signal?.reason);
        };
        if (signal?.aborted) onAbort();
        else signal?.addEventListener("abort", onAbort);
      },
      async pull(controller): Promise<void> {
        const { done, value: piece } = await pieces.next().catch((error: unknown) => {
          end();
          throw error;
        });
        if (ending.signal.aborted) return;
        if (!done) return controller.enqueue(piece as Uint8Array<ArrayBuffer>);
        end();
        controller.close();
      },
      cancel: end,
    },
    { highWaterMark: 0 },
  );
}

/** Safari's streams are not iterable, and a stream's own iterator cannot be ended while a read is pending. */
function iteratorOf(source: ByteStream): AsyncIterator<BinaryInput> {
  if (isObject(source) && "getReader" in source) {
    const reader = source.getReader();
    const cancel = (): Promise<IteratorResult<never>> => reader.cancel().then(() => ({ done: true, value: undefined }));
    return { next: () => reader.read() as Promise<IteratorResult<BinaryInput>>, return: cancel };
  }
  if (!(isObject(source) && Symbol.asyncIterator in source))
    throw new TypeError("the source must be a ReadableStream or an async iterable of bytes, such as a response's body");
  const { method, iterator, destroy } = source as Partial<Readable> & { method?: unknown };
  // The request that a `node:http` server has got must not be destroyed, since it has yet to answer on the same socket.
  if (typeof method === "string" && iterator !== undefined) return iterator.call(source, { destroyOnReturn: false });
  const own = source[Symbol.asyncIterator]();
  function end(): Promise<IteratorResult<BinaryInput>> {
    // The iterator of a Node stream would first wait for the read that is under way.
    if (typeof destroy === "function") destroy.call(source);
    return own.return?.() ?? Promise.resolve({ done: true, value: undefined });
  }
  return { next: () => own.next(), return: end };
}

/** `options` are resolved. */
export async function valueFrom(source: ByteStream, options: FromStreamOptions): Promise<unknown> {
  const { signal, maxBytes = MAX_MESSAGE_BYTES } = options;
  const { settings, revivers } = richReaderOf(options);
  const iterator = iteratorOf(source);
  let interrupt: ((reason: unknown) => void) | undefined;
  const onAbort = (): void => interrupt?.(signal?.reason);
  const next = (): Promise<Uint8Array | undefined> =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      interrupt = reject;
      Promise.resolve(iterator.next())
        .then(({ done, value }) => (done ? undefined : bytesOf(value)))
        .then(resolve, reject);
    });
  signal?.addEventListener("abort", onAbort);
  try {
    return await decodeChunks(new Chunks(next, maxBytes), settings, revivers, signal);
  } catch (error) {
    const discardRest = (): unknown => (source as { resume?(): unknown }).resume?.();
    Promise.resolve(iterator.return?.()).then(discardRest, () => {});
    throw error;
  } finally {
    signal?.removeEventListener("abort", onAbort);
  }
}
