// The options that every format takes, checked and with their defaults filled in.
import {
  choiceOption,
  type DeserializeOptions,
  limitOption,
  MAX_BYTES,
  MAX_DEPTH,
  NO_OPTIONS,
  type SerializeOptions,
} from "../core/options.ts";

export type WriteSettings = Readonly<
  Required<Pick<SerializeOptions, "maxBytes" | "maxDepth" | "tree" | "backingStores">>
>;
export type ReadSettings = Readonly<Required<DeserializeOptions>>;

/** Makes a function that runs `check` on a call's options, but only once for all the calls that have none. */
export function settingsReader<Options, Settings>(
  check: (options: Options) => Settings,
): (options?: Options) => Settings {
  const defaults = check(NO_OPTIONS as Options);
  return (options) => (options && options !== NO_OPTIONS ? check(options) : defaults);
}

export const writeSettingsOf: (options?: SerializeOptions) => WriteSettings = /* @__PURE__ */ settingsReader(
  (options: SerializeOptions): WriteSettings => ({
    maxBytes: limitOption("maxBytes", options.maxBytes, MAX_BYTES),
    maxDepth: limitOption("maxDepth", options.maxDepth, MAX_DEPTH),
    tree: choiceOption("tree", options.tree, [false, true]),
    backingStores: choiceOption("backingStores", options.backingStores, [
      "shown",
      "trim-buffers",
      "trim",
      "whole",
    ] as const),
  }),
);

export const readSettingsOf: (options?: DeserializeOptions) => ReadSettings = /* @__PURE__ */ settingsReader(
  (options: DeserializeOptions): ReadSettings => ({
    maxBytes: limitOption("maxBytes", options.maxBytes, MAX_BYTES),
    maxDepth: limitOption("maxDepth", options.maxDepth, MAX_DEPTH),
    binary: choiceOption("binary", options.binary, ["copy", "view"] as const),
  }),
);
