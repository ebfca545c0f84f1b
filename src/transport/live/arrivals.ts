// What the program gets for each kind of part.
import { LiveFrameType } from "./frames.ts";
import type { Part } from "./part.ts";

/** Not a generator, whose `return` would run no cleanup before the first `next`, and wait behind a pending `next`. */
class LiveIterator implements AsyncIterableIterator<unknown> {
  readonly #part: Part;

  constructor(part: Part) {
    this.#part = part;
  }

  next(): Promise<IteratorResult<unknown>> {
    return this.#part.read();
  }

  async return(value?: unknown): Promise<IteratorResult<unknown>> {
    this.#part.abandon();
    return { done: true, value };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}

function arrivingStream(part: Part): ReadableStream {
  let isCancelled = false;
  return new ReadableStream(
    {
      async pull(controller): Promise<void> {
        const { done, value } = await part.read();
        if (isCancelled) return;
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel(): void {
        isCancelled = true;
        part.abandon();
      },
    },
    { highWaterMark: 0 },
  );
}

/** Reads its part only once it is awaited. It can tell, because `await` calls the `then` of a Promise subclass. */
class LazyPromise extends Promise<unknown> {
  #start: (() => void) | undefined;

  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  constructor(part: Part) {
    let start: (() => void) | undefined;
    super((resolve, reject) => {
      start = () => void part.read().then(({ value }) => resolve(value), reject);
    });
    this.#start = start;
  }

  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  override then<A = unknown, B = never>(
    onValue?: ((value: unknown) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.#start?.();
    this.#start = undefined;
    return super.then(onValue, onError);
  }
}

/** We cannot tell when a plain promise is awaited, so its part is read as soon as the program is handed it. */
function arrivingPromise(part: Part): Promise<unknown> {
  const promise = new Promise((resolve, reject) => {
    part.onShown = () => void part.read().then(({ value }) => resolve(value), reject);
  });
  // The program may have no use for this part, and then its rejection must not count as unhandled.
  promise.catch(() => {});
  return promise;
}

/** `isLazy` says that a promise is read only once it is awaited. */
export function arrivalOf(part: Part, isLazy: boolean): object {
  if (part.kind === LiveFrameType.Promise) return isLazy ? new LazyPromise(part) : arrivingPromise(part);
  return part.kind === LiveFrameType.Stream ? arrivingStream(part) : new LiveIterator(part);
}
