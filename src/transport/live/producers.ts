// One interface for all that delivers values later: promises, async iterables and streams.
import { quietly } from "../../bytes/streams.ts";
import { typeName } from "../../values/kinds.ts";
import { attempt } from "../../values/properties.ts";
import { LiveFrameType, type PartKind } from "./frames.ts";

/** A promise, async iterable or stream in the caller's value. */
export interface PartSource {
  readonly source: object;
  readonly kind: PartKind;
}

export interface Producer {
  /** Makes the source ours, so that nothing else drains or cancels it before its turn. It reads nothing, and never throws. */
  take?(): void;
  /** Call it only after the promise from the previous call has settled. It may throw. */
  next(): Promise<{ done?: boolean; value?: unknown }>;
  /** Stops the work, whether or not it has begun. It never throws. A promise cannot be stopped, so its value goes to `onLate`. */
  cancel(reason: unknown, onLate?: (value: unknown) => void): void;
}

/** What a Node stream has beside being iterable. Other emitters, such as a `readline` interface, have `close` instead of `destroy`. */
interface NodeStream {
  on(event: "error" | "readable", listener: () => void): unknown;
  once(event: "resume", listener: () => void): unknown;
  pause(): unknown;
  destroy(): unknown;
  readableFlowing: boolean | null;
  readableEnded: boolean;
  readableDidRead: boolean;
  close(): unknown;
  closed: boolean;
}

const ignore = (): void => {};

/** A quick first test for ordinary objects and arrays. If it fails, the object is not a part. */
export function mayBePart(object: object): boolean {
  return Symbol.asyncIterator in object || "then" in object;
}

export function partKindOf(object: object): PartKind | undefined {
  if (typeof (object as PromiseLike<unknown>).then === "function") return LiveFrameType.Promise;
  if ("getReader" in object && typeName(object) === "ReadableStream") return LiveFrameType.Stream;
  const isIterable = typeof (object as AsyncIterable<unknown>)[Symbol.asyncIterator] === "function";
  return isIterable ? LiveFrameType.Iterable : undefined;
}

export function isRealPromise(source: object): source is Promise<unknown> {
  return typeName(source) === "Promise";
}

function promiseProducer(promise: PromiseLike<unknown>): Producer {
  // The `then` of a query builder starts its query, so only that of a real promise is called ahead of its turn.
  const watch = (onValue: (value: unknown) => void): void =>
    quietly(() => Promise.prototype.then.call(promise, onValue));
  let started: Promise<unknown> | undefined;
  if (isRealPromise(promise)) watch(ignore);
  return {
    next() {
      started = Promise.resolve(promise);
      return started.then((value) => ({ done: true, value }));
    },
    // Once it is started, its value goes to whoever called `next`.
    cancel: (_, onLate = ignore) => void (started ?? watch(onLate)),
  };
}

function streamProducer(stream: ReadableStream): Producer {
  let reader: ReadableStreamDefaultReader | undefined;
  const readerOf = (): ReadableStreamDefaultReader => (reader ??= stream.getReader());
  return {
    // The body of a `fetch` is cancelled when its Response is collected, unless it is locked. If this fails, `next` says why.
    take: () => void attempt(readerOf),
    next: () => readerOf().read(),
    cancel: (reason) => quietly(() => (reader ?? stream).cancel(reason)),
  };
}

/**
 * Keeps a Node stream out of flowing mode, in which data is lost before we read it. Only a `readable` listener does
 * that for good, but it also starts to fill the stream's buffer, so it is added only once the stream is made to flow.
 */
function preventFlow(stream: Partial<NodeStream>): void {
  const stopFlow = (): void => void stream.on?.("readable", ignore);
  // Only an imitation of a Node stream is paused, since on Deno a socket that has been paused never becomes readable again.
  if (stream.readableFlowing === undefined) stream.pause?.();
  else if (stream.readableFlowing) stopFlow();
  // A child process resumes its output when it exits.
  else stream.once?.("resume", stopFlow);
}

function iterableProducer(iterable: AsyncIterable<unknown> & Partial<NodeStream & AsyncIterator<unknown>>): Producer {
  const isNodeStream = typeof iterable.on === "function" && typeof iterable.destroy === "function";
  // Without a listener, an error before the first read would end the process. The iterator still reports it later.
  if (isNodeStream) iterable.on?.("error", ignore);
  const isEmitter = typeof iterable.on === "function" && !isNodeStream;
  const hasEnded = isEmitter ? iterable.closed : isNodeStream && iterable.readableEnded && iterable.readableDidRead;
  if (hasEnded === true) return failingProducer("this part had ended before it could be sent");
  let iterator: AsyncIterator<unknown> | undefined;
  function open(): AsyncIterator<unknown> {
    try {
      iterator ??= iterable[Symbol.asyncIterator]();
    } catch (error) {
      iterator = { next: () => Promise.reject(error) };
    }
    return iterator;
  }
  return {
    // An iterator over events gets only those that come after it was made.
    take: () => void (isNodeStream ? attempt(() => preventFlow(iterable)) : open()),
    next: () => Promise.resolve(open().next()),
    cancel() {
      // A Node stream is destroyed directly, since its iterator's `return` would wait for the read that is under way.
      if (isNodeStream) quietly(() => iterable.destroy?.());
      quietly(() => (iterator ?? iterable).return?.());
      if (isEmitter && "line" in iterable) quietly(() => iterable.close?.());
    },
  };
}

/** Making a producer starts no work, but it keeps a failure of `source` from counting as unhandled. */
export function producerOf({ source, kind }: PartSource): Producer {
  if (kind === LiveFrameType.Promise) return promiseProducer(source as PromiseLike<unknown>);
  return kind === LiveFrameType.Stream
    ? streamProducer(source as ReadableStream)
    : iterableProducer(source as AsyncIterable<unknown>);
}

/** Stands in for a source that has no items left, which would otherwise seem to be empty or never answer. */
export function failingProducer(reason: string): Producer {
  return { next: () => Promise.reject(new Error(reason)), cancel: ignore };
}
