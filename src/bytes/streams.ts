// The two ends of a stream of bytes: taking chunks from whatever the caller has, and giving them as a ReadableStream.
import type { Readable } from "node:stream";
import type { BinaryInput } from "../core/options.ts";

export interface ChunkReader {
  /** Call it only once the last call has settled. */
  next(): Promise<{ done?: boolean; value?: BinaryInput }>;
  /** Lets go of the source, even while a read is pending. It never throws. */
  cancel(reason?: unknown): void;
}

/** Runs a cleanup step and ignores its failure, since no caller is left to report it to. */
export function quietly(action: () => unknown): void {
  new Promise((resolve) => resolve(action())).catch(() => {});
}

/** Takes a ReadableStream or an async iterable. For anything else, a TypeError says that it must be `expected`. */
export function chunkReaderOf(source: unknown, expected: string): ChunkReader {
  const stream: Partial<ReadableStream & Omit<Readable, keyof ReadableStream>> & { method?: unknown } = Object(source);
  // Safari's streams are not iterable, and a stream's own iterator cannot be ended while a read is pending.
  if (typeof stream.getReader === "function") {
    // We lock the stream only at the first read, so the caller can still use it if the call fails before then.
    const web = source as ReadableStream<BinaryInput>;
    let reader: ReadableStreamDefaultReader<BinaryInput> | undefined;
    function next(): ReturnType<ChunkReader["next"]> {
      reader ??= web.getReader();
      return reader.read();
    }
    return { next, cancel: (reason) => quietly(() => (reader ?? web).cancel(reason)) };
  }
  if (typeof stream[Symbol.asyncIterator] !== "function") throw new TypeError(`the source must be ${expected}`);
  // The request that a `node:http` server has got must not be destroyed, since it has yet to answer on the same socket.
  const ofRequest = typeof stream.method === "string" ? stream.iterator?.({ destroyOnReturn: false }) : undefined;
  const iterator = ofRequest ?? (source as AsyncIterable<BinaryInput>)[Symbol.asyncIterator]();
  return {
    next: () => Promise.resolve(iterator.next()),
    cancel(): void {
      if (ofRequest !== undefined) return void quietly(() => ofRequest.return?.().finally(() => stream.resume?.()));
      // Destroy a Node stream directly, since its iterator's `return` would wait for a pending read. The iterator
      // listens for errors only from its first read on, so add a listener to keep one from going unhandled.
      if (typeof stream.on === "function" && typeof stream.destroy === "function") {
        quietly(() => stream.on?.("error", () => {}));
        quietly(() => stream.destroy?.());
      }
      quietly(() => iterator.return?.());
    },
  };
}

export interface ChunkWriter {
  /** Resolves with the next chunk, or with `undefined` if there is none. */
  nextChunk(): Promise<Uint8Array<ArrayBuffer> | undefined>;
  /** Whether the last chunk has been taken, if that is known without asking for another. */
  readonly isFinished?: boolean;
  /** Stops the work, whether or not it is finished. */
  cancel(reason: unknown): void;
}

/** A stream that asks `writer` for a chunk only while it is being read. `signal` errors it with its reason. */
export function readableOf(
  writer: ChunkWriter,
  signal: AbortSignal | undefined,
): ReadableStream<Uint8Array<ArrayBuffer>> {
  let onAbort: () => void;
  let hasEnded = false;
  function end(reason?: unknown): void {
    hasEnded = true;
    signal?.removeEventListener("abort", onAbort);
    writer.cancel(reason);
  }
  return new ReadableStream(
    {
      start(controller): void {
        onAbort = (): void => {
          end(signal?.reason);
          controller.error(signal?.reason);
        };
        if (signal?.aborted) onAbort();
        else signal?.addEventListener("abort", onAbort);
      },
      async pull(controller): Promise<void> {
        try {
          const chunk = await writer.nextChunk();
          if (hasEnded) return;
          if (chunk !== undefined) controller.enqueue(chunk);
          if (chunk !== undefined && !writer.isFinished) return;
          end();
          controller.close();
        } catch (error) {
          end(error);
          throw error;
        }
      },
      cancel: end,
    },
    { highWaterMark: 0 },
  );
}
