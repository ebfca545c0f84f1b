import type { Decoded } from "../core/format.ts";
import { Queue } from "../core/queue.ts";

type Result = IteratorResult<unknown, undefined>;

const DONE: Result = { done: true, value: undefined };

/** Stands for a message that is still being decoded. */
export class Unfinished {
  readonly reading: Promise<Decoded>;

  constructor(reading: Promise<Decoded>) {
    this.reading = reading;
  }
}

function resultOf(message: unknown): Result | Promise<Result> {
  return message instanceof Unfinished
    ? message.reading.then(({ value }) => ({ done: false, value }))
    : { done: false, value: message };
}

/** Messages that wait for a reader, and readers that wait for a message. Leaving a loop over it ends nothing. */
export class Inbox implements AsyncIterator<unknown, undefined> {
  /** Each opens one message, or throws. */
  readonly #messages = new Queue<() => unknown>();
  readonly #readers = new Queue<(result: Promise<Result>) => void>();
  readonly #onRead: (() => void) | undefined;
  #ending: { error: unknown } | undefined;
  /** Whether a loop has been given a message, and has neither come back nor left. */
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
    const result = this.#take();
    this.#onRead?.();
    return result;
  }

  #take(): Promise<Result> {
    const open = this.#messages.shift();
    this.#isInLoop = open !== undefined;
    if (open !== undefined) return new Promise((resolve) => resolve(resultOf(open())));
    if (this.#ending === undefined) return new Promise((resolve) => this.#readers.push(resolve));
    const { error } = this.#ending;
    return error === undefined ? Promise.resolve(DONE) : Promise.reject(error);
  }

  return(): Promise<Result> {
    this.#isInLoop = false;
    this.#onRead?.();
    return Promise.resolve(DONE);
  }
}
