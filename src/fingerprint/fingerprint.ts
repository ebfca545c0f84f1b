import { choiceOption } from "../core/options.ts";
import type { TypeTable } from "../rich/registry.ts";
import { finderOf } from "../rich/type-finder.ts";
import { Reusable } from "../walk/reusable.ts";
import { Scratch, type Settings, Walker } from "./walker.ts";

/** Options for `fingerprint`. `Types` is inferred. */
export interface FingerprintOptions<Types = Record<string, unknown>> {
  /** Your classes by name, as rich mode takes them. An instance counts by that name, and by its fields or what its `encode` returns. */
  types?: TypeTable<Types>;
  /**
   * What an instance of any other class counts as: it is refused (the default), or is a plain object of its enumerable
   * properties, or is the result of its `toJSON` if it has one.
   */
  unregistered?: "refuse" | "plain" | "toJSON";
}

const UNREGISTERED_RULES = ["refuse", "plain", "toJSON"] as const;
const scratches: Reusable<Scratch> = /* @__PURE__ */ new Reusable(() => new Scratch());

export function fingerprintWith(value: unknown, settings: Settings): string {
  const scratch = scratches.take();
  try {
    return new Walker(scratch, settings).fingerprint(value);
  } finally {
    scratches.giveBack(scratch);
  }
}

/**
 * 64 hex digits that are the same for deeply equal values, and differ for all others. They are the same on every runtime
 * and in every later release, so they can be stored.
 *
 * @throws {DataCloneError} with its path, for a part whose state cannot be seen, or `LIMIT` for a graph too dense to walk.
 */
export function fingerprint<Types>(value: unknown, options?: FingerprintOptions<Types>): string {
  return fingerprintWith(value, {
    types: finderOf(options?.types),
    unregistered: choiceOption("unregistered", options?.unregistered, UNREGISTERED_RULES),
  });
}
