// Stands in for `node:timers`, so that a test can wait for a follower, which sets a timer whenever it has read all there is.
let wake = (): void => {};
let onIdle = (): void => {};

export const clearTimeout = (timer: NodeJS.Timeout): void => globalThis.clearTimeout(timer);

export function setTimeout(callback: () => void, ms: number): NodeJS.Timeout {
  wake = callback;
  onIdle();
  return globalThis.setTimeout(callback, ms);
}

/** Resolves once the follower has seen the file as it is now, and waits again. Its first look may have begun too early. */
export async function followerHasLooked(): Promise<void> {
  for (let looks = 0; looks < 2; looks++) {
    await new Promise<void>((resolve) => {
      onIdle = resolve;
      wake();
    });
  }
}
