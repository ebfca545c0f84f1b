// Rich mode's reader, bound to its options.
import type { Revivers } from "../formats/table.ts";
import type { Revive } from "../walk/policy.ts";
import type { ReadSettings } from "../walk/settings.ts";
import { annexReaderOf } from "./annex/reader.ts";
import { type RichDeserializeOptions, reviveFor, richReadSettingsOf } from "./read-options.ts";

export interface RichReader {
  readonly settings: ReadSettings;
  readonly revivers: Revivers;
}

export function reviversOf(revive: Revive): Revivers {
  return { revive, readAnnex: annexReaderOf(revive) };
}

/** Gives every object without its class, and each encoded value as `{ $type, value }`. It runs no code of the user's. */
export const WITHOUT_CLASSES: Revivers = /* @__PURE__ */ reviversOf(() => undefined);

/** `options` are resolved. */
export function richReaderOf(options: RichDeserializeOptions): RichReader {
  return { settings: richReadSettingsOf(options), revivers: reviversOf(reviveFor(options)) };
}
