import {
  choiceOption,
  limitOption,
  MAX_BYTES,
  MAX_DEPTH,
  NO_OPTIONS,
  type SerializeOptions,
  STORE_RULES,
} from "../../core/options.ts";

const VERSIONS = [15, 16, 14, 13] as const;
const ON_BY_DEFAULT = [true, false] as const;
const OFF_BY_DEFAULT = [false, true] as const;

/** The options for writing, checked and with their defaults filled in. */
export interface Settings extends Required<Omit<SerializeOptions, "onOmittedCause">> {
  onOmittedCause: SerializeOptions["onOmittedCause"];
}

function check(options: SerializeOptions): Settings {
  const maxVersion = choiceOption("maxVersion", options.maxVersion, VERSIONS);
  return {
    maxVersion,
    // Bun 1.3 cannot read the envelope.
    envelope: choiceOption("envelope", options.envelope, ON_BY_DEFAULT) && maxVersion > 13,
    backingStores: choiceOption("backingStores", options.backingStores, STORE_RULES),
    tree: choiceOption("tree", options.tree, OFF_BY_DEFAULT),
    maxBytes: limitOption("maxBytes", options.maxBytes, MAX_BYTES),
    maxDepth: limitOption("maxDepth", options.maxDepth, MAX_DEPTH),
    maxBigIntWords: limitOption("maxBigIntWords", options.maxBigIntWords, MAX_BYTES),
    onOmittedCause: options.onOmittedCause,
  };
}

export const DEFAULTS: Settings = /* @__PURE__ */ check(NO_OPTIONS);

export function settingsOf(options: SerializeOptions | undefined): Settings {
  return options && options !== NO_OPTIONS ? check(options) : DEFAULTS;
}
