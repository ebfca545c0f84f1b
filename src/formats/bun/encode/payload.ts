import type { Payload } from "../../../core/format.ts";
import { NO_WRITE_HOOKS, type WriteHooks } from "../../../core/hooks.ts";
import type { SerializeOptions } from "../../../core/options.ts";
import { writeAnnex } from "./annex.ts";
import { encoders } from "./encoder.ts";
import { writeHead } from "./head.ts";
import { walk } from "./walker.ts";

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
