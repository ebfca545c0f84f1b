import type { AnnexOutput, Place } from "../../core/hooks.ts";
import { ROOT } from "../../values/paths.ts";
import { ANNEX_MAGIC } from "../layout.ts";
import { Version } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { walk } from "./walker.ts";

/** Lets the hooks write the annex. Returns where its body starts, or 0. Layout: magic, `u8` version, `u32` length, body. */
export function writeAnnex(encoder: Encoder): number {
  const { out, settings } = encoder;
  const { buffers } = encoder.envelope;
  const listedCount = buffers.size;
  let bodyStart = 0;
  const output: AnnexOutput = {
    open(version: number): void {
      for (const byte of ANNEX_MAGIC) out.u8(byte);
      out.tagged(version, 0);
      bodyStart = out.offset;
      encoder.version = Version.CauseTag;
    },
    byte: (value) => out.u8(value),
    text: (text) => encoder.strings.write(text),
    reference: (object) => void encoder.enter(object, false),
    value(value: unknown, place: Place = ROOT): void {
      encoder.trail.begin(place, settings.maxDepth);
      walk(encoder, value);
    },
    lateBuffers: () =>
      Array.from(
        { length: settings.envelope ? buffers.size - listedCount : 0 },
        (_, i) => buffers.items[listedCount + i],
      ),
  };
  // Version 13 gives Errors no pool index for the annex to name.
  if (encoder.version > Version.Legacy) encoder.hooks.writeAnnex(output, encoder);
  return bodyStart;
}
