import type { Place, Walk } from "../../core/hooks.ts";
import { ROOT } from "../../values/paths.ts";
import { ANNEX_MAGIC } from "../layout.ts";
import { Version } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { walk } from "./walker.ts";

/** Where a hook writes the body of the annex, which follows the root value and shares its pools. */
export interface AnnexOutput {
  byte(value: number): void;
  text(text: string): void;
  /** Refers to an object that is written already. */
  reference(object: object): void;
  /** Walks a value as if it sat at `place`. */
  value(value: unknown, place?: Place): void;
  /** The Buffers first written in the annex, which the envelope is too early to list. */
  lateBuffers(): object[];
  /** Fills in the length, once all sizes are known. */
  seal(): void;
}

/** Opens the annex. Layout: magic, `u8` version, `u32` length, body. Version 13 has none: its Errors have no index. */
export function annexOutput(finished: Walk, version: number): AnnexOutput | undefined {
  const encoder = finished as Encoder;
  const { out, settings } = encoder;
  if (settings.maxVersion === Version.Legacy) return undefined;
  for (const byte of ANNEX_MAGIC) out.u8(byte);
  out.tagged(version, 0);
  const bodyStart = out.offset;
  const listedCount = encoder.envelope?.buffers.size;
  encoder.version = Version.CauseTag;
  return {
    byte: (value) => out.u8(value),
    text: (text) => encoder.strings.write(text),
    reference: (object) => void encoder.enter(object, false),
    value(value: unknown, place: Place = ROOT): void {
      encoder.trail.begin(place, settings.maxDepth);
      walk(encoder, value);
    },
    lateBuffers: () => [...((settings.envelope && encoder.envelope?.buffers.keys()) || [])].slice(listedCount),
    seal(): void {
      let length = out.offset - bodyStart;
      for (const { at, bytes } of out.insertions) if (at > bodyStart) length += bytes.length;
      out.view.setUint32(bodyStart - 4, length, true);
    },
  };
}
