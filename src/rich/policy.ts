import type { Walk } from "../core/hooks.ts";
import { pathOf, placeBelow } from "../values/paths.ts";

/** Returns what to write in place of a value that cannot be cloned, or `undefined` to leave it out. */
export type OnUncloneable = (value: unknown, path: string) => unknown;

export const UNREGISTERED_RULES = ["plain", "toJSON", "refuse"] as const;

/** What to do with values that rich mode cannot carry as they are. */
export interface Policy {
  /** Returns what to write in place of a value that cannot be cloned, or `undefined` to leave it out. */
  onUncloneable?: OnUncloneable;
  /** Hears of each part of an Error that was left out. */
  onOmitted?: (path: string) => void;
  /**
   * What becomes of an instance of a class that is not registered: a plain object of its enumerable properties (the
   * default), the result of its `toJSON` if it has one, or a `DataCloneError`.
   */
  unregistered?: (typeof UNREGISTERED_RULES)[number];
}

/** Tells `onOmitted` that the value in hand is left out, or with `key` that property of it. */
export function reportOmitted({ onOmitted }: Policy, walk: Walk, key?: string): void {
  if (onOmitted === undefined) return;
  onOmitted(pathOf(key === undefined ? walk.place() : placeBelow(walk.place(), key)));
}
