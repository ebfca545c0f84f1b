import { limitOf, MAX_BYTES, type SerializeOptions } from "../../../core/options.ts";
import { settingsReader } from "../../../walk/settings.ts";
import { Version } from "../tags.ts";

/** The options for writing that only Bun's format has, with their defaults filled in. */
export interface FormatSettings extends Required<Pick<SerializeOptions, "maxVersion" | "envelope" | "maxBigIntWords">> {
  onOmittedCause: SerializeOptions["onOmittedCause"];
}

function fill(options: SerializeOptions): FormatSettings {
  const maxVersion = options.maxVersion ?? Version.CauseMarkers;
  return {
    maxVersion,
    // Bun 1.3 cannot read the envelope.
    envelope: options.envelope !== false && maxVersion !== Version.Legacy,
    maxBigIntWords: limitOf(options.maxBigIntWords, MAX_BYTES),
    onOmittedCause: options.onOmittedCause,
  };
}

export const formatSettingsOf: (options?: SerializeOptions) => FormatSettings = /* @__PURE__ */ settingsReader(fill);
