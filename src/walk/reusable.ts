/**
 * Keeps one walker, with its scratch memory and caches, for the next call. A call takes it for as long as it runs, so a
 * getter that serializes something else in the middle of a walk gets a walker of its own.
 */
export class Reusable<T> {
  readonly #create: () => T;
  #idle: T | undefined;

  constructor(create: () => T) {
    this.#create = create;
  }

  take(): T {
    const walker = this.#idle ?? this.#create();
    this.#idle = undefined;
    return walker;
  }

  giveBack(walker: T): void {
    this.#idle = walker;
  }
}
