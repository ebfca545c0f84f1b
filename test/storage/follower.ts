// A follower sets a timer whenever it has read all there is, which tells a test when it waits.
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers";
import { setTimeout as sleep } from "node:timers/promises";

/** These tests also run on Bun, where a built-in module's exports cannot be replaced. */
const IS_BUN: boolean = process.versions.bun !== undefined;

let wake = (): void => {};
let onIdle = (): void => {};

if (!IS_BUN) {
  const realSetTimeout = timers.setTimeout;
  const setTimeout = (callback: () => void, ms: number): NodeJS.Timeout => {
    wake = callback;
    onIdle();
    return realSetTimeout(callback, polling.isOn ? ms : 1e9);
  };
  Object.assign(timers, { setTimeout });
  syncBuiltinESMExports();
}

/** While it is off, only a change to its file wakes a follower. */
export const polling = { isOn: true };

/** Resolves once the follower has seen the file as it is now, and waits again. Its first look may have begun too early. */
export async function followerHasLooked(): Promise<void> {
  if (IS_BUN) return sleep(300);
  for (let looks = 0; looks < 2; looks++) {
    await new Promise<void>((resolve) => {
      onIdle = resolve;
      wake();
    });
  }
}
