// The options that every format takes, once they are resolved, with their defaults filled in.
import type { KnownShapes } from "../core/format.ts";
import {
  type DeserializeOptions,
  limitOf,
  MAX_BYTES,
  MAX_DEPTH,
  NO_OPTIONS,
  type SerializeOptions,
} from "../core/options.ts";
import type { StoreRule } from "../values/views.ts";

export interface WriteSettings extends Readonly<Required<Pick<SerializeOptions, "maxBytes" | "maxDepth" | "tree">>> {
  readonly backingStores: StoreRule;
  /** Only the compact format has these. */
  readonly knownShapes: KnownShapes | undefined;
}
export interface ReadSettings extends Readonly<Required<DeserializeOptions>> {
  readonly knownShapes: KnownShapes | undefined;
}

/** Wraps `fill` so that all calls without options share one settings object, which is made only once. */
export function settingsReader<Options, Settings>(
  fill: (options: Options) => Settings,
): (options?: Options) => Settings {
  const defaults = fill(NO_OPTIONS as Options);
  return (options) => (options && options !== NO_OPTIONS ? fill(options) : defaults);
}

export const writeSettingsOf: (options?: SerializeOptions) => WriteSettings = /* @__PURE__ */ settingsReader(
  (options: SerializeOptions): WriteSettings => ({
    maxBytes: limitOf(options.maxBytes, MAX_BYTES),
    maxDepth: limitOf(options.maxDepth, MAX_DEPTH),
    tree: options.tree ?? false,
    backingStores: options.backingStores ?? "shown",
    knownShapes: undefined,
  }),
);

export const readSettingsOf: (options?: DeserializeOptions) => ReadSettings = /* @__PURE__ */ settingsReader(
  (options: DeserializeOptions): ReadSettings => ({
    maxBytes: limitOf(options.maxBytes, MAX_BYTES),
    maxDepth: limitOf(options.maxDepth, MAX_DEPTH),
    binary: options.binary ?? "copy",
    knownShapes: undefined,
  }),
);
