import type { Payload, WriteContext } from "../../../core/format.ts";
import { NO_CONTEXT } from "../../../core/format.ts";
import type { Gaps } from "../../../walk/gaps.ts";
import type { Policy } from "../../../walk/policy.ts";
import type { WriteSettings } from "../../../walk/settings.ts";
import { ENCODERS } from "./encoder.ts";
import { startWalk, walk } from "./walker.ts";

/** Walks a value. With `gaps`, it may hold Blobs and keys, and the payload is whole only once those are filled. */
export function encode(
  value: unknown,
  settings: WriteSettings,
  policy: Policy,
  context: WriteContext = NO_CONTEXT,
  gaps?: Gaps,
): Payload {
  const encoder = ENCODERS.take();
  try {
    encoder.begin(settings, policy, context);
    encoder.gaps = gaps;
    startWalk(encoder, value);
    while (!encoder.isFinished) walk(encoder);
    encoder.end(value);
    return encoder;
  } catch (error) {
    throw encoder.abandon(error);
  }
}
