// What the program gets for each kind of part.
import { LiveFrameType } from "./frames.ts";
import type { Part } from "./part.ts";

/** A generator function would not do, because its `return` does nothing before the first `next`, and waits behind a pending one. */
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

function streamOf(part: Part): ReadableStream {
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

/** Nothing shows whether a promise is awaited, so it counts as waited for from when the program has it. */
function promiseOf(part: Part): Promise<unknown> {
  const promise = new Promise((resolve, reject) => {
    part.onShown = () => void part.read().then(({ value }) => resolve(value), reject);
  });
  // The program may have no use for this part, and then its rejection must not count as unhandled.
  promise.catch(() => {});
  return promise;
}

export function arrivalOf(part: Part): object {
  if (part.kind === LiveFrameType.Promise) return promiseOf(part);
  return part.kind === LiveFrameType.Stream ? streamOf(part) : new LiveIterator(part);
}
