// Rich mode's reader, bound to its options.
import type { DeserializeOptions } from "../core/options.ts";
import type { Family } from "../core/resolver.ts";
import { LIMITS, READING, RICH_READING, TYPES } from "../core/resolver.ts";
import type { Revivers } from "../formats/table.ts";
import type { Revive } from "../walk/policy.ts";
import type { ReadSettings } from "../walk/settings.ts";
import { readSettingsOf } from "../walk/settings.ts";
import { annexReaderOf } from "./annex/reader.ts";
import type { TypeTable } from "./types/registry.ts";
import { registryOf } from "./types/registry.ts";
import { classesIn, reviverOf } from "./types/resolver.ts";

/** Options for reading in rich mode. One given with a call overrides the codec's own. */
export interface RichDeserializeOptions<Types = Record<string, unknown>> extends DeserializeOptions {
  /** The classes to restore, by the name that is stored. Nothing else is ever constructed by name. */
  types?: TypeTable<Types>;
  /**
   * What becomes of an object whose class, or version of its class, the reader does not know. `"refuse"` (the default)
   * throws, and `"plain"` gives that one object without its class.
   */
  unknownTypes?: "refuse" | "plain";
  /** A polyfill's `Temporal`, which is used in place of the runtime's own. */
  temporal?: object;
}

export const RICH_READ_FAMILIES: readonly Family[] = [LIMITS, READING, TYPES, RICH_READING];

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
  const { types, temporal, unknownTypes } = options;
  const find = classesIn(types && registryOf(types), temporal);
  return { settings: readSettingsOf(options), revivers: reviversOf(reviverOf(find, unknownTypes === "plain")) };
}
