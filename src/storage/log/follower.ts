// The loop behind all readers of logs and journals: give the records that are new, and wait for a change. One pass over what the
// file has at that time is called a look.

import { watch } from "node:fs";
import { clearTimeout, setTimeout } from "node:timers";
import { attempt, OMIT } from "../../values/properties.ts";

/** Some file systems report no changes, and a file that is not there cannot be watched, so it is also looked at this often. */
const POLL_MS = 250;

/** `changed` resolves at the first change to a file from now on, or at an abort, or when `end` is called. */
function watchOnce(path: string | URL, signal: AbortSignal | undefined): { changed: Promise<void>; end(): void } {
  let wake: () => void;
  const changed = new Promise<void>((resolve) => {
    wake = resolve;
  });
  // The file may be missing, or the system's watchers used up, which only makes following slower.
  const watcher = attempt(() => watch(path, { persistent: false }, end).on("error", end));
  signal?.addEventListener("abort", end);
  function end(): void {
    signal?.removeEventListener("abort", end);
    if (watcher !== OMIT) watcher.close();
    wake();
  }
  return { changed, end };
}

/** Yields what `look` finds, and with `follow` what it finds after each change, until `signal` fires. */
export async function* following<T>(
  path: string | URL,
  { follow, signal }: { follow?: boolean; signal?: AbortSignal },
  look: () => AsyncIterable<T>,
): AsyncGenerator<T, void, undefined> {
  while (!signal?.aborted) {
    // Watching starts before the look, so that no change is missed.
    const changes = follow ? watchOnce(path, signal) : undefined;
    try {
      for await (const item of look()) {
        if (signal?.aborted) return;
        yield item;
        if (signal?.aborted) return;
      }
      if (changes === undefined) return;
      const timer = setTimeout(changes.end, POLL_MS);
      await changes.changed;
      clearTimeout(timer);
    } catch (error) {
      // An abort closes the file, which fails any read that is under way.
      if (!signal?.aborted) throw error;
    } finally {
      changes?.end();
    }
  }
}
