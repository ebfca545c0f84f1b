import type { Payload, WriteContext } from "../../../core/format.ts";
import { NO_CONTEXT } from "../../../core/format.ts";
import type { Gaps } from "../../../walk/gaps.ts";
import { LaneStop } from "../../../walk/lanes.ts";
import type { Policy } from "../../../walk/policy.ts";
import { Reusable } from "../../../walk/reusable.ts";
import type { WriteSettings } from "../../../walk/settings.ts";
import { Encoder } from "./encoder.ts";
import { Lane } from "./lane.ts";
import { writeValue } from "./value.ts";
import { advance } from "./walker.ts";

/** Joins an encoder's state to the general walker and the fast lane that work on it. */
export class WalkingEncoder extends Encoder {
  readonly #lane = new Lane(this);
  /** Tests turn this off, to compare the fast lane with the general walker. */
  usesLane = true;

  /** Writes the root value if it is a leaf, and otherwise at least its start. */
  writeRoot(root: unknown): void {
    const stop = this.usesLane ? this.#lane.start(root) : LaneStop.AtChild;
    if (stop === LaneStop.AtChild) writeValue(this, this.trail.depth === 0 ? root : this.#lane.child);
  }

  /** Goes on for at most about a block. Call it while the trail is not empty. */
  step(): void {
    const { trail } = this;
    this.watchForCycle();
    const stop = this.usesLane ? this.#lane.resume(trail.top) : LaneStop.BetweenChildren;
    if (stop === LaneStop.AtChild) writeValue(this, this.#lane.child);
    else advance(this, trail.top);
  }

  override release(): void {
    super.release();
    this.#lane.reset();
    this.usesLane = true;
    encoders.giveBack(this);
  }
}

const encoders: Reusable<WalkingEncoder> = /* @__PURE__ */ new Reusable(() => new WalkingEncoder());

/** Walks a value. With `gaps`, it may hold Blobs and keys, and the payload is whole only once those are filled. */
export function encode(
  value: unknown,
  settings: WriteSettings,
  policy: Policy,
  context: WriteContext = NO_CONTEXT,
  gaps?: Gaps,
  usesLane: boolean = true,
): Payload {
  const encoder = encoders.take();
  try {
    encoder.begin(settings, policy, context);
    encoder.gaps = gaps;
    encoder.usesLane = usesLane;
    encoder.writeRoot(value);
    while (encoder.trail.depth > 0) encoder.step();
    encoder.blocks.close();
    return encoder;
  } catch (error) {
    throw encoder.abandon(error);
  }
}
