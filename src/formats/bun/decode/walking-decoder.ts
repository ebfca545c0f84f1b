import type { Frame } from "../../../walk/one-go-reader.ts";
import { Decoder } from "./decoder.ts";
import { Lane } from "./lane.ts";
import type { Phase } from "./phase.ts";
import { readValue } from "./value.ts";
import { advance } from "./walker.ts";

/** Joins a decoder's state to the general walker and the fast lane that work on it. */
export class WalkingDecoder extends Decoder {
  readonly #lane: Lane = new Lane(this);

  protected readInLane(depth: number): unknown {
    return this.#lane.read(depth);
  }

  protected readValue(): unknown {
    return readValue(this);
  }

  protected advance(frame: Frame<Phase>): void {
    advance(this, frame);
  }

  override reset(): void {
    super.reset();
    this.#lane.reset();
  }
}
