import { choiceOption, limitOption, MAX_BYTES, type SerializeOptions } from "../../../core/options.ts";
import { settingsReader } from "../../../walk/settings.ts";
import { Version } from "../tags.ts";

/** The options for writing that only Bun's format has, checked and with their defaults filled in. */
export interface FormatSettings extends Required<Pick<SerializeOptions, "maxVersion" | "envelope" | "maxBigIntWords">> {
  onOmittedCause: SerializeOptions["onOmittedCause"];
}

function check(options: SerializeOptions): FormatSettings {
  const maxVersion = choiceOption("maxVersion", options.maxVersion, [15, 16, 14, 13] as const);
  return {
    maxVersion,
    // Bun 1.3 cannot read the envelope.
    envelope: choiceOption("envelope", options.envelope, [true, false]) && maxVersion !== Version.Legacy,
    maxBigIntWords: limitOption("maxBigIntWords", options.maxBigIntWords, MAX_BYTES),
    onOmittedCause: options.onOmittedCause,
  };
}

export const formatSettingsOf: (options?: SerializeOptions) => FormatSettings = /* @__PURE__ */ settingsReader(check);
