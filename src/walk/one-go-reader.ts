import { explained, withGuess } from "../bytes/diagnosis.ts";
import type { Filling } from "../values/construct.ts";
import { LANE_DEPTH } from "./lanes.ts";
import { PayloadReader } from "./payload-reader.ts";
import type { ReadSettings } from "./settings.ts";

/** One level of the general walker's stack: a container that is being filled. `Phase` says what it expects next. */
export interface Frame<Phase> extends Filling {
  phase: Phase;
  /** How many children have been started, where the format counts them. */
  index: number;
  /** An array's declared length. */
  length: number;
  /** The Map key that waits for its value. */
  mapKey: unknown;
  readonly parent: Frame<Phase> | undefined;
}

/**
 * A reader that takes a payload in one go, as those of Bun's and V8's formats do. Its lane calls the general walker for a
 * value that it does not take, and waits for that.
 */
export abstract class OneGoReader<Pooled, Phase> extends PayloadReader<Pooled> {
  /** How many containers are open. */
  depth = 0;
  /** The lane takes the values that have fewer containers around them than this. It is 0 when the lane is off. */
  laneDepth = 0;
  /** The innermost container that the general walker has open. */
  #top: Frame<Phase> | undefined;

  /** Reads a value that has `depth` containers around it, and all it holds, through the format's fast lane. */
  protected abstract readInLane(depth: number): unknown;
  /** Reads a whole leaf, or the start of a container, which is returned empty and gets a frame. */
  protected abstract readValue(): unknown;
  /** Reads the next child of the innermost container, or its end. */
  protected abstract advance(frame: Frame<Phase>): void;

  /** Reads the payload at the start of `bytes` with `readPayload`, and lets go of everything afterwards. */
  read<T>(
    bytes: Uint8Array,
    settings: ReadSettings,
    isWhole: boolean,
    usesLane: boolean,
    readPayload: (reading: this) => T,
  ): T {
    try {
      this.begin(bytes, settings, isWhole);
      this.laneDepth = usesLane ? Math.min(LANE_DEPTH, settings.maxDepth) : 0;
      return readPayload(this);
    } catch (error) {
      throw withGuess(explained(error, this.input.offset), bytes);
    } finally {
      this.reset();
    }
  }

  override reset(): void {
    super.reset();
    this.#top = undefined;
    this.depth = 0;
  }

  /** Reads one value and all it holds. */
  walk(): unknown {
    const { depth } = this;
    const value = this.readChild();
    this.finishContainers(depth);
    return value;
  }

  /** The lane returns a whole value. Below the lane's depth, a container is returned empty, with a frame that will fill it. */
  readChild(): unknown {
    const { depth } = this;
    if (depth >= this.laneDepth) return this.readValue();
    const value = this.readInLane(depth);
    this.depth = depth;
    return value;
  }

  /** For the lane: reads all of the value at `at`, which has `depth` containers around it. The lane may get its children. */
  takeOver(at: number, depth: number): unknown {
    this.input.offset = at;
    this.depth = depth;
    const value = this.readValue();
    this.finishContainers(depth);
    return value;
  }

  /** Reads on until only `depth` containers are open. */
  finishContainers(depth: number): void {
    while (this.depth > depth) this.advance(this.#top as Frame<Phase>);
  }

  open(target: object, phase: Phase): Frame<Phase> {
    if (this.depth++ >= this.maxDepth) this.input.fail("LIMIT", "nesting exceeds maxDepth", this.input.offset - 1);
    this.#top = {
      target,
      phase,
      slotCount: 0,
      isSparse: false,
      index: 0,
      length: 0,
      mapKey: undefined,
      parent: this.#top,
    };
    return this.#top;
  }

  close(): void {
    this.depth--;
    this.#top = this.#top?.parent;
  }
}
