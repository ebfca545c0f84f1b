// Streams of version 1 hold whole payloads in Bun's format. This file is loaded only when such a stream is met.
import type { ReadContext } from "../../core/format.ts";
import { decodeOwn } from "../../formats/table.ts";
import { reviversOf } from "../../rich/reading.ts";
import type { Revive } from "../../walk/policy.ts";
import type { ReadSettings } from "../../walk/settings.ts";

export function decodeWhole(bytes: Uint8Array, settings: ReadSettings, revive: Revive, context: ReadContext): unknown {
  return decodeOwn(bytes, settings, reviversOf(revive), context);
}
