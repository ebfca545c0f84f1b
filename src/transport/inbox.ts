import { Queue } from "../core/queue.ts";

export type InboxResult = IteratorResult<unknown, undefined>;

const DONE: InboxResult = { done: true, value: undefined };

/** Queues messages until they are read, and reads until a message comes. A `break` from a loop leaves it open. */
export class Inbox implements AsyncIterator<unknown, undefined> {
  /** Each gives one message, or throws. A large one may still be being decoded. */
  readonly #messages = new Queue<() => InboxResult | Promise<InboxResult>>();
  readonly #readers = new Queue<(result: Promise<InboxResult>) => void>();
  readonly #onRead: (() => void) | undefined;
  #ending: { error: unknown } | undefined;
  /** Whether a `for await` loop is still handling a message: it has called neither `next` nor `return` since. */
  #isInLoop = false;

  /** `onRead` is called whenever a reader asks for a message or leaves. */
  constructor(onRead?: () => void) {
    this.#onRead = onRead;
  }

  get hasWaitingReader(): boolean {
    return this.#readers.length > 0;
  }

  /** Whether it has ended, and no message is left or still being worked on. */
  get isFinished(): boolean {
    return this.#ending !== undefined && this.#messages.length === 0 && !this.#isInLoop;
  }

  /** `open` runs when the message is read. */
  push(open: () => InboxResult | Promise<InboxResult>): void {
    this.#messages.push(open);
    this.#readers.shift()?.(this.next());
  }

  /** After the messages already here, readers get `error`, or the end if there is none. Only the first call counts. */
  end(error?: unknown): void {
    this.#ending ??= { error };
    while (this.#readers.length > 0) this.#readers.shift()?.(this.next());
  }

  next(): Promise<InboxResult> {
    const result = this.#take();
    this.#onRead?.();
    return result;
  }

  #take(): Promise<InboxResult> {
    const open = this.#messages.shift();
    this.#isInLoop = open !== undefined;
    if (open !== undefined) return new Promise((resolve) => resolve(open()));
    if (this.#ending === undefined) return new Promise((resolve) => this.#readers.push(resolve));
    const { error } = this.#ending;
    return error === undefined ? Promise.resolve(DONE) : Promise.reject(error);
  }

  return(): Promise<InboxResult> {
    this.#isInLoop = false;
    this.#onRead?.();
    return Promise.resolve(DONE);
  }
}
