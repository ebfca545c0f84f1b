// Writes a payload a slice at a time, holding only the block that is open and what a reader has yet to take.
import { Refusal } from "../../../core/errors.ts";
import { NO_CONTEXT } from "../../../core/format.ts";
import { tooLargeReason } from "../../../core/options.ts";
import { Queue } from "../../../core/queue.ts";
import { Kind } from "../../../values/kinds.ts";
import { located } from "../../../values/paths.ts";
import { Gaps } from "../../../walk/gaps.ts";
import { Pacer } from "../../../walk/pacer.ts";
import type { Policy } from "../../../walk/policy.ts";
import type { WriteSettings } from "../../../walk/settings.ts";
import { HEAD_BYTES } from "../layout.ts";
import { BLOCK_HEAD_BYTES } from "./blocks.ts";
import { WalkingEncoder } from "./payload.ts";
import type { Postponed } from "./postponed.ts";

/** A step may write one small value, so the clock is read only after this many, or at the end of a block. */
const STEPS_PER_LOOK = 256;

/** Takes out the blocks that are finished, with all that was postponed between them. */
async function* takeFinished(
  { out, blocks }: WalkingEncoder,
  end: number,
  postponed: Queue<Postponed>,
): AsyncGenerator<Uint8Array, void> {
  const finished = out.takeBefore(end);
  blocks.start -= end;
  let from = 0;
  for (let next = postponed.shift(); next !== undefined; next = postponed.shift()) {
    if (next.at > from) yield finished.slice(from, next.at);
    from = next.at;
    try {
      yield* next.pieces;
    } catch (error) {
      throw located(error, next.place);
    }
  }
  if (end > from) yield from === 0 ? finished : finished.slice(from);
}

/** Yields the bytes of `encode`, in pieces that the caller owns. */
export async function* encodeInSlices(
  value: unknown,
  settings: WriteSettings,
  policy: Policy,
): AsyncGenerator<Uint8Array, void> {
  const encoder = new WalkingEncoder();
  const { out, blocks, trail } = encoder;
  const postponed = new Queue<Postponed>();
  const pacer = new Pacer();
  let byteLength = 0;
  try {
    encoder.begin({ ...settings, maxBytes: Infinity }, policy, NO_CONTEXT);
    encoder.objects.allowAnyNumber();
    encoder.gaps = new Gaps([Kind.Blob, Kind.CryptoKey]);
    blocks.postpone = (at, pieces) => postponed.push({ at, pieces, place: trail.place() });
    const hasFinishedBlock = (): boolean => blocks.start > HEAD_BYTES + BLOCK_HEAD_BYTES;
    encoder.writeRoot(value);
    for (let isLast = false; !isLast; ) {
      for (let i = 0; i < STEPS_PER_LOOK && trail.depth > 0 && !hasFinishedBlock(); i++) encoder.step();
      isLast = trail.depth === 0;
      if (isLast) blocks.close();
      if (isLast || hasFinishedBlock()) {
        for await (const piece of takeFinished(
          encoder,
          isLast ? out.offset : blocks.start - BLOCK_HEAD_BYTES,
          postponed,
        )) {
          byteLength += piece.length;
          if (byteLength > settings.maxBytes) throw new Refusal("LIMIT", tooLargeReason(settings.maxBytes));
          yield piece;
          if (pacer.isDue) await pacer.rest();
        }
      } else if (pacer.isDue) await pacer.rest();
    }
  } catch (error) {
    throw encoder.explain(error);
  }
}
