// Writes a payload of any size in pieces.
import { Refusal } from "../../../core/errors.ts";
import { NO_CONTEXT } from "../../../core/format.ts";
import { tooLargeReason } from "../../../core/options.ts";
import type { Place } from "../../../core/places.ts";
import { Queue } from "../../../core/queue.ts";
import { Kind } from "../../../values/kinds.ts";
import { located, ROOT } from "../../../values/paths.ts";
import { Gaps } from "../../../walk/gaps.ts";
import { Pacer } from "../../../walk/pacer.ts";
import type { Policy } from "../../../walk/policy.ts";
import type { WriteSettings } from "../../../walk/settings.ts";
import { HEAD_BYTES } from "../layout.ts";
import { BLOCK_HEAD_BYTES, type PieceStream, type Pieces } from "./blocks.ts";
import { Encoder } from "./encoder.ts";
import { startWalk, walk } from "./walker.ts";

/** A part of the payload, perhaps made only on demand. `place` gives the path for an error in making it. */
interface Slice {
  readonly pieces: Pieces;
  readonly place: Place;
}

/** Walks a value a little at a time. It holds only the block that is open, and the slices that have yet to be taken. */
class Slicer {
  readonly slices = new Queue<Slice>();
  /** The encoder and the root are dropped when the walk ends, since the slices may wait long to be taken. */
  #encoder: Encoder | undefined;
  #root: unknown;
  readonly #maxBytes: number;
  /** The long strings, binary data and Blobs of the scratch buffer, each with the offset at which it belongs. */
  readonly #postponed = new Queue<Slice & { readonly at: number }>();
  #hasStarted = false;
  /** The size of the pieces that have been made. */
  #byteLength = 0;

  /** Without `isImmutable`, what the program could change is copied when the walk meets it. */
  constructor(root: unknown, settings: WriteSettings, policy: Policy, isImmutable: boolean) {
    const encoder = new Encoder();
    this.#encoder = encoder;
    this.#root = root;
    this.#maxBytes = settings.maxBytes;
    encoder.begin({ ...settings, maxBytes: Infinity }, policy, NO_CONTEXT);
    encoder.objects.allowAnyNumber();
    encoder.gaps = new Gaps([Kind.Blob, Kind.CryptoKey]);
    const postpone: PieceStream["postpone"] = (at, later, canChange) => {
      const pieces = canChange && !isImmutable ? Array.from(later as Iterable<Uint8Array>, this.count) : later;
      this.#postponed.push({ at, pieces, place: encoder.trail.place() });
    };
    encoder.blocks.stream = { postpone };
  }

  /** Call it once for each piece, when that is made. */
  readonly count = (piece: Uint8Array): Uint8Array => {
    this.#byteLength += piece.length;
    if (this.#byteLength > this.#maxBytes) throw new Refusal("LIMIT", tooLargeReason(this.#maxBytes));
    return piece;
  };

  get isFinished(): boolean {
    return this.#encoder === undefined;
  }

  step(): void {
    const encoder = this.#encoder as Encoder;
    const { out, blocks } = encoder;
    try {
      if (this.#hasStarted) walk(encoder);
      else startWalk(encoder, this.#root);
      this.#hasStarted = true;
      if (encoder.isFinished) {
        encoder.end(this.#root);
        this.#takeBefore(encoder, out.offset);
        this.#encoder = this.#root = undefined;
      } else if (blocks.start > HEAD_BYTES + BLOCK_HEAD_BYTES)
        this.#takeBefore(encoder, blocks.start - BLOCK_HEAD_BYTES);
    } catch (error) {
      throw encoder.explain(error);
    }
  }

  /** Takes out the blocks that are finished, with all that was postponed between them. */
  #takeBefore({ out, blocks }: Encoder, end: number): void {
    const finished = this.count(out.takeBefore(end));
    blocks.start -= end;
    let from = 0;
    for (let next = this.#postponed.shift(); next !== undefined; next = this.#postponed.shift()) {
      if (next.at > from) this.slices.push({ pieces: [finished.slice(from, next.at)], place: ROOT });
      from = next.at;
      this.slices.push(next);
    }
    if (end > from) this.slices.push({ pieces: [from === 0 ? finished : finished.slice(from)], place: ROOT });
  }
}

async function* piecesFrom(slicer: Slicer, signal: AbortSignal | undefined): AsyncGenerator<Uint8Array, void> {
  const { slices, count } = slicer;
  const pacer = new Pacer();
  while (slices.length > 0 || !slicer.isFinished) {
    // Planning a large Error yields nothing for long, so the caller could not end the generator.
    signal?.throwIfAborted();
    const slice = slices.shift();
    if (slice === undefined) slicer.step();
    else {
      try {
        for await (const piece of slice.pieces) {
          // Pieces in an array were made during the walk, and have been counted already.
          yield Array.isArray(slice.pieces) ? piece : count(piece);
          if (pacer.isDue) await pacer.rest();
        }
      } catch (error) {
        throw located(error, slice.place);
      }
    }
    if (pacer.isDue) await pacer.rest();
  }
}

/**
 * Yields the bytes of `encode`, in pieces that the caller owns. An immutable value is walked as they are asked for, and any
 * other before this returns. Either way, an error is thrown by the generator.
 */
export function encodeInSlices(
  value: unknown,
  settings: WriteSettings,
  policy: Policy,
  isImmutable: boolean,
  signal: AbortSignal | undefined,
): AsyncGenerator<Uint8Array, void> {
  const slicer = new Slicer(value, settings, policy, isImmutable);
  try {
    while (!isImmutable && !slicer.isFinished) slicer.step();
  } catch (error) {
    return failing(error);
  }
  return piecesFrom(slicer, signal);
}

// biome-ignore lint/correctness/useYield: it fails before its first piece
async function* failing(error: unknown): AsyncGenerator<never, void> {
  throw error;
}
