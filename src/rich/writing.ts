// Rich mode's writer, bound to its options.

import type { Payload, WriteContext } from "../core/format.ts";
import { type Family, LIMITS, RICH_WRITING, SHAPES, TYPES, UNREGISTERED, WRITING } from "../core/resolver.ts";
import { encodeCompact, knownShapesOf } from "../formats/compact.ts";
import type { Gaps } from "../walk/gaps.ts";
import { type WriteSettings, writeSettingsOf } from "../walk/settings.ts";
import { Planner } from "./planner.ts";
import { type RichSerializeOptions, rulesOf, type Screen } from "./rules.ts";

export const RICH_WRITE_FAMILIES: readonly Family[] = [LIMITS, WRITING, TYPES, SHAPES, UNREGISTERED, RICH_WRITING];

/** With `gaps`, the value may hold Blobs and keys, and the payload is whole only once those are filled. */
export type RichWrite = (value: unknown, context?: WriteContext, gaps?: Gaps) => Payload;

/** `options` are resolved. */
export function richWriteSettingsOf(options: RichSerializeOptions): WriteSettings {
  return { ...writeSettingsOf(options), knownShapes: knownShapesOf(options.shapes) };
}

/** `options` are resolved. */
export function richWriterOf(options: RichSerializeOptions, screen?: Screen): RichWrite {
  const settings = richWriteSettingsOf(options);
  const rules = rulesOf(options, screen);
  return (value, context, gaps) =>
    encodeCompact(value, settings, new Planner(rules, settings.tree, context?.carrier), context, gaps);
}
