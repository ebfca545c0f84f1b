import type { AnnexOutput, Place } from "../../../core/hooks.ts";
import { ROOT } from "../../../values/paths.ts";
import { ANNEX_MAGIC } from "../layout.ts";
import { Version } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { walk } from "./walker.ts";

function annexOutput(encoder: Encoder): AnnexOutput {
  const buffers = (): object[] => (encoder.format.envelope ? [...(encoder.envelope?.buffers.keys() ?? [])] : []);
  const listedCount = buffers().length;
  return {
    byte: (value) => encoder.out.u8(value),
    text: (text) => encoder.strings.write(text),
    reference: (object) => void encoder.enter(object, false),
    value(value: unknown, place: Place = ROOT): void {
      encoder.trail.begin(place, encoder.settings.maxDepth);
      walk(encoder, value);
    },
    lateBuffers: () => buffers().slice(listedCount),
  };
}

/** Layout: magic, `u8` version, `u32` length, body. Version 13 has no annex, because nothing can refer to its Errors. */
export function writeAnnex(encoder: Encoder): void {
  const { out } = encoder;
  if (encoder.version === Version.Legacy) return;
  for (const byte of ANNEX_MAGIC) out.u8(byte);
  const versionAt = out.offset;
  // The length is filled in when the payload is measured, as Blobs may yet be inserted.
  out.tagged(0, 0);
  encoder.annexStart = out.offset;
  encoder.version = Version.CauseTag;
  const version = encoder.hooks.writeAnnex(annexOutput(encoder), encoder);
  out.view.setUint8(versionAt, version);
}
