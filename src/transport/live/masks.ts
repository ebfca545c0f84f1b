// An Error is private, be it thrown or data: its message may name a database, a query or a password.
import type { Screen } from "../../rich/rules.ts";
import type { TypeFinder } from "../../rich/types/type-finder.ts";
import { isObject } from "../../values/properties.ts";

const MASK_MESSAGE = "The server could not produce this part. Its log has the details under this error's digest.";

const masks: WeakSet<object> = /* @__PURE__ */ new WeakSet();

export const isMask = (value: unknown): boolean => masks.has(value as object);

/** An Error that says nothing but a random digest, by which the original can be found in the server's log. */
function newMask(): Error & { digest: string } {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0"));
  const mask = Object.assign(new Error(MASK_MESSAGE), { digest: digits.join("") });
  delete mask.stack;
  masks.add(mask);
  return mask;
}

/** Prints `original`, and returns its mask. */
export function maskOf(original: unknown): Error {
  const mask = newMask();
  const heading = `clonewire/live: an error was masked, digest ${mask.digest}:`;
  try {
    console.error(heading, original);
  } catch {
    console.error(heading, "it cannot be printed");
  }
  return mask;
}

/** Stands for what an `onError` that returned a promise has yet to answer. */
export class LateAnswer {
  /** It never rejects. */
  readonly answer: Promise<unknown>;

  constructor(answer: Promise<unknown>) {
    this.answer = answer;
  }
}

/** Decides what the reader of one stream gets for each error. */
export class Masker implements Screen {
  readonly #types: TypeFinder;
  readonly #onError: ((error: unknown) => unknown) | undefined;
  readonly #onAnswer: (answer: unknown) => void;
  readonly #answers = new WeakMap<object, unknown>();

  constructor(
    types: TypeFinder,
    onError: ((error: unknown) => unknown) | undefined,
    onAnswer: (answer: unknown) => void,
  ) {
    this.#onAnswer = onAnswer;
    this.#types = types;
    this.#onError = onError;
  }

  /** An instance of a registered class is meant for the reader. */
  admits(error: unknown): boolean {
    return isObject(error) && (isMask(error) || this.#types.registeredOf(error) !== undefined);
  }

  /** A mask, what `onError` has returned, or a `LateAnswer`. An object is printed or asked about only once. */
  answerFor(error: unknown): unknown {
    if (!isObject(error)) return this.#ask(error);
    if (!this.#answers.has(error)) this.#answers.set(error, this.#ask(error));
    return this.#answers.get(error);
  }

  #ask(error: unknown): unknown {
    const onError = this.#onError;
    if (onError === undefined) return maskOf(error);
    const onFailure = (failure: unknown): Error =>
      maskOf(failure === error ? error : new AggregateError([error, failure], "onError has failed"));
    const answerOrMask = (answer: unknown): unknown => {
      this.#onAnswer(answer);
      if (typeof answer === "function") return onFailure(new TypeError("onError has returned a function"));
      return answer === undefined ? newMask() : answer;
    };
    try {
      const answer = onError(error);
      const isLate = isObject(answer) && typeof (answer as PromiseLike<unknown>).then === "function";
      return isLate ? new LateAnswer(Promise.resolve(answer).then(answerOrMask, onFailure)) : answerOrMask(answer);
    } catch (failure) {
      return onFailure(failure);
    }
  }
}
