// Rich mode's options for reading. They are kept out of `reading.ts`, so that code which reads only the compact format
// does not load the reader of the annex.
import type { DeserializeOptions } from "../core/options.ts";
import { type Family, LIMITS, READING, RICH_READING, SHAPES, TYPES } from "../core/resolver.ts";
import { knownShapesOf, type Shapes } from "../formats/compact.ts";
import type { Revive } from "../walk/policy.ts";
import { type ReadSettings, readSettingsOf } from "../walk/settings.ts";
import { registryOf, type TypeTable } from "./types/registry.ts";
import { classesIn, reviverOf } from "./types/resolver.ts";

/** Options for reading in rich mode. One given with a call overrides the codec's own. */
export interface RichDeserializeOptions<Types = Record<string, unknown>> extends DeserializeOptions {
  /** The classes to restore, by the name that is stored. Nothing else is ever constructed by name. */
  types?: TypeTable<Types>;
  /** The lists of keys that a payload may name. Without one that it does name, reading fails with `UNKNOWN_SHAPE`. */
  shapes?: Shapes;
  /**
   * What becomes of an object whose class, or version of its class, the reader does not know. `"refuse"` (the default)
   * throws, and `"plain"` gives that one object without its class.
   */
  unknownTypes?: "refuse" | "plain";
  /** A polyfill's `Temporal`, which is used in place of the runtime's own. */
  temporal?: object;
}

export const RICH_READ_FAMILIES: readonly Family[] = [LIMITS, READING, TYPES, SHAPES, RICH_READING];

/** `options` are resolved. */
export function richReadSettingsOf(options: RichDeserializeOptions): ReadSettings {
  return { ...readSettingsOf(options), knownShapes: knownShapesOf(options.shapes) };
}

/** `options` are resolved. */
export function reviveFor({ types, temporal, unknownTypes }: RichDeserializeOptions): Revive {
  return reviverOf(classesIn(types && registryOf(types), temporal), unknownTypes === "plain");
}
