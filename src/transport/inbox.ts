import { Queue } from "./queue.ts";

type Result = IteratorResult<unknown, undefined>;

/** Messages that wait for a reader, and readers that wait for a message. Leaving a loop over it ends nothing. */
export class Inbox implements AsyncIterator<unknown, undefined> {
  /** Each opens one message, or throws. */
  readonly #messages = new Queue<() => unknown>();
  readonly #readers = new Queue<(result: Promise<Result>) => void>();
  #ending: { error: unknown } | undefined = undefined;

  get hasEnded(): boolean {
    return this.#ending !== undefined;
  }

  /** `open` runs when the message is read. */
  push(open: () => unknown): void {
    this.#messages.push(open);
    this.#readers.shift()?.(this.next());
  }

  /** After the messages already here, readers get `error`, or the end if there is none. Only the first call counts. */
  end(error?: unknown): void {
    this.#ending ??= { error };
    while (this.#readers.length > 0) this.#readers.shift()?.(this.next());
  }

  next(): Promise<Result> {
    const open = this.#messages.shift();
    if (open !== undefined) return new Promise((resolve) => resolve({ done: false, value: open() }));
    if (this.#ending === undefined) return new Promise((resolve) => this.#readers.push(resolve));
    const { error } = this.#ending;
    return error === undefined ? Promise.resolve({ done: true, value: undefined }) : Promise.reject(error);
  }
}
