import type { Payload } from "../../../core/format.ts";
import { NO_WRITE_HOOKS, type WriteHooks } from "../../../core/hooks.ts";
import type { SerializeOptions } from "../../../core/options.ts";
import { Version } from "../tags.ts";
import { writeAnnex } from "./annex.ts";
import { type Encoder, encoders } from "./encoder.ts";
import { ENVELOPE_HEAD_BYTES } from "./envelope.ts";
import { walk } from "./walker.ts";

/** Puts the version before the value that was just written, and the envelope around both if there are Buffers to list. */
function writeHead(encoder: Encoder, root: unknown): void {
  const { out, envelope, format } = encoder;
  const version = encoder.hasCause ? format.maxVersion : Math.min(format.maxVersion, Version.Standard);
  encoder.hasEnvelope = format.envelope && envelope?.wrap(encoder, root as object, version) === true;
  out.start = encoder.hasEnvelope ? 0 : ENVELOPE_HEAD_BYTES - 4;
  if (!encoder.hasEnvelope) out.view.setUint32(out.start, version, true);
}

/** Walks a value. Tests turn `usesLane` off, to compare the fast lane with the general walker. */
export function encode(
  value: unknown,
  options: SerializeOptions | undefined,
  hooks: WriteHooks = NO_WRITE_HOOKS,
  usesLane: boolean = true,
): Payload {
  const encoder = encoders.take();
  try {
    encoder.begin(options, hooks, usesLane);
    writeHead(encoder, walk(encoder, value));
    if (hooks.hasAnnex()) writeAnnex(encoder);
    return encoder;
  } catch (error) {
    throw encoder.abandon(error);
  }
}
