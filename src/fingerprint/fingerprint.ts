import { resolveOptions, TYPES, UNREGISTERED } from "../core/resolver.ts";
import type { TypeTable } from "../rich/types/registry.ts";
import { finderOf } from "../rich/types/type-finder.ts";
import { Reusable } from "../walk/reusable.ts";
import { Scratch, Walker } from "./walker.ts";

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

const scratches: Reusable<Scratch> = /* @__PURE__ */ new Reusable(() => new Scratch());

/**
 * 64 hex digits that are the same for deeply equal values, and differ for all others. They are the same on every runtime
 * and in every later release, so they can be stored.
 *
 * @throws {DataCloneError} with its path, for a part whose state cannot be seen, or `LIMIT` for a graph too dense to walk.
 */
export function fingerprint<Types>(value: unknown, options?: FingerprintOptions<Types>): string {
  const { types, unregistered = "refuse" } = resolveOptions(options, "fingerprint", [TYPES, UNREGISTERED]);
  const scratch = scratches.take();
  try {
    return new Walker(scratch, { types: finderOf(types), unregistered }).fingerprint(value);
  } finally {
    scratches.giveBack(scratch);
  }
}
