// The one loop behind all readers of logs and journals: look at the file, give what is new, and wait for a change.
import { type FSWatcher, watch } from "node:fs";
import { clearTimeout, setTimeout } from "node:timers";
import { LogError } from "./errors.ts";

/** Some file systems report no changes, and a file that is not there cannot be watched, so it is also looked at this often. */
const POLL_MS = 250;

/** Notices the first change to a file from now on. */
class Watch {
  readonly #watcher: FSWatcher | undefined;
  readonly #signal: AbortSignal | undefined;
  #isOver = false;
  #wake: (() => void) | undefined;

  constructor(path: string | URL, signal: AbortSignal | undefined) {
    this.#signal = signal;
    signal?.addEventListener("abort", this.end);
    try {
      this.#watcher = watch(path, { persistent: false }, this.end).on("error", this.end);
    } catch {
      // The file may be missing, or the system's watchers used up, which only makes following slower.
    }
  }

  readonly end = (): void => {
    this.#isOver = true;
    this.#signal?.removeEventListener("abort", this.end);
    this.#watcher?.close();
    this.#wake?.();
  };

  /** Resolves when there may be more to read. */
  async changed(): Promise<void> {
    if (this.#isOver) return;
    const timer = setTimeout(this.end, POLL_MS);
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    clearTimeout(timer);
  }
}

/** Yields what `look` finds, and with `follow` what it finds after each change, until `signal` fires. */
export async function* following<T>(
  path: string | URL,
  { follow, signal }: { follow?: boolean; signal?: AbortSignal },
  look: () => AsyncIterable<T>,
): AsyncGenerator<T, void, undefined> {
  let doubted: LogError | undefined;
  while (!signal?.aborted) {
    // It starts before the look, so that no change is missed.
    const changes = follow ? new Watch(path, signal) : undefined;
    try {
      for await (const item of look()) {
        if (signal?.aborted) return;
        yield item;
        if (signal?.aborted) return;
      }
      if (changes === undefined) return;
      doubted = undefined;
      await changes.changed();
    } catch (error) {
      if (signal?.aborted) return;
      // A writer at work can look like damage. So the first time that a place seems damaged, it is only read again.
      const looksDamaged = error instanceof LogError && error.code === "CORRUPT" && !("cause" in error);
      if (!looksDamaged || (doubted !== undefined && doubted.offset === error.offset)) throw error;
      doubted = error;
    } finally {
      changes?.end();
    }
  }
}
