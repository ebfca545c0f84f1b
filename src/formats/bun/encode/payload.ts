import type { Payload, WriteContext } from "../../../core/format.ts";
import { NO_CONTEXT } from "../../../core/format.ts";
import type { SerializeOptions } from "../../../core/options.ts";
import type { Encoder } from "./encoder.ts";
import { encoders } from "./encoder.ts";
import { writeHead } from "./head.ts";
import { walk } from "./walker.ts";

/** Walks a value, under options that are resolved. `prepare` sees the encoder first, and tests turn its lane off there. */
export function encode(
  value: unknown,
  options: SerializeOptions | undefined,
  context: WriteContext = NO_CONTEXT,
  prepare?: (encoder: Encoder) => void,
): Payload {
  const encoder = encoders.take();
  try {
    encoder.begin(options, context);
    prepare?.(encoder);
    walk(encoder, value);
    writeHead(encoder, value);
    return encoder;
  } catch (error) {
    throw encoder.abandon(error);
  }
}
