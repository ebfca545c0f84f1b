// Writes a payload a slice at a time, holding only the block that is open and what a reader has yet to take.
import { Refusal } from "../../../core/errors.ts";
import { NO_CONTEXT } from "../../../core/format.ts";
import { tooLargeReason } from "../../../core/options.ts";
import type { Place } from "../../../core/places.ts";
import { Queue } from "../../../core/queue.ts";
import { Kind } from "../../../values/kinds.ts";
import { located } from "../../../values/paths.ts";
import { Gaps } from "../../../walk/gaps.ts";
import { Pacer } from "../../../walk/pacer.ts";
import type { Policy } from "../../../walk/policy.ts";
import type { WriteSettings } from "../../../walk/settings.ts";
import { HEAD_BYTES } from "../layout.ts";
import { BLOCK_HEAD_BYTES, type Pieces } from "./blocks.ts";
import { Encoder } from "./encoder.ts";
import { startWalk, walk } from "./walker.ts";

/** The pieces of a long string, or of binary data, that are made only when the stream gets to them. */
interface Postponed {
  /** Where they belong in the scratch buffer. */
  readonly at: number;
  readonly place: Place;
  readonly pieces: Pieces;
}

/** Takes out the blocks that are finished, with all that was postponed between them. */
async function* takeFinished(
  { out, blocks }: Encoder,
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
  const encoder = new Encoder();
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
    startWalk(encoder, value);
    for (let isLast = false; !isLast; ) {
      if (trail.depth > 0) walk(encoder);
      isLast = trail.depth === 0;
      if (isLast) encoder.end(value);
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
