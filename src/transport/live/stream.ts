import { type Family, LIVE_WRITING, resolveOptions, SIGNAL } from "../../core/resolver.ts";
import { RICH_WRITE_FAMILIES } from "../../rich/writing.ts";
import { LiveWriter, type SerializeLiveOptions } from "./writer.ts";

export const LIVE_WRITE_FAMILIES: readonly Family[] = [...RICH_WRITE_FAMILIES, SIGNAL, LIVE_WRITING];

/** A value, or a function that returns one. The signal fires when the reader leaves or the stream fails. */
export type LiveValue = ((signal: AbortSignal) => unknown) | NonNullable<unknown> | null | undefined;

/**
 * Streams a value whose promises, async iterables and ReadableStreams deliver their contents later. The rest of the value
 * is captured at the call. Cancelling the result cancels every producer.
 *
 * @throws {DataCloneError} if the root cannot be written. A later value that cannot be written fails only its own part.
 */
export function serializeLive<Types>(
  value: LiveValue,
  options: SerializeLiveOptions<Types> = {},
): ReadableStream<Uint8Array<ArrayBuffer>> {
  return liveStreamOf(value, resolveOptions(options as SerializeLiveOptions, "serializeLive", LIVE_WRITE_FAMILIES));
}

/** `options` are resolved. */
export function liveStreamOf(value: unknown, options: SerializeLiveOptions): ReadableStream<Uint8Array<ArrayBuffer>> {
  const { signal } = options;
  const work = typeof value === "function" ? new AbortController() : undefined;
  let writer: LiveWriter;
  try {
    writer = new LiveWriter(
      work === undefined ? value : (value as (signal: AbortSignal) => unknown)(work.signal),
      options,
    );
  } catch (error) {
    work?.abort(error);
    throw error;
  }
  let onAbort: () => void;
  const end = (reason?: unknown): void => {
    signal?.removeEventListener("abort", onAbort);
    writer.cancel(reason);
  };
  // The writer is cancelled first, so that it prints none of the errors with which the work then ends.
  const stop = (reason?: unknown): void => {
    end(reason);
    work?.abort(reason);
  };
  return new ReadableStream(
    {
      start(controller): void {
        onAbort = (): void => {
          stop(signal?.reason);
          controller.error(signal?.reason);
        };
        if (signal?.aborted) onAbort();
        else signal?.addEventListener("abort", onAbort);
      },
      async pull(controller): Promise<void> {
        const chunk = await writer.nextChunk();
        if (chunk !== undefined) controller.enqueue(chunk);
        if (chunk === undefined || !writer.isFinished) return;
        end();
        controller.close();
      },
      cancel: stop,
    },
    { highWaterMark: 0 },
  );
}
