import { explained, foreignBytes } from "../../../bytes/diagnosis.ts";
import { DecodeError } from "../../../core/errors.ts";
import type { Decoded, ReadContext } from "../../../core/format.ts";
import { NO_CONTEXT } from "../../../core/format.ts";
import type { KeyParts } from "../../../values/keys.ts";
import { cryptoKeyFrom } from "../../../values/keys.ts";
import { KEY_NEEDS_ASYNC } from "../../../walk/payload-reader.ts";
import type { Revive } from "../../../walk/policy.ts";
import { Reusable } from "../../../walk/reusable.ts";
import type { ReadSettings } from "../../../walk/settings.ts";
import { MAGIC, VERSION } from "../layout.ts";
import { place } from "./containers.ts";
import { Decoder } from "./decoder.ts";
import { Lane } from "./lane.ts";
import { Data } from "./ranges.ts";
import { closeFrames, endParts, rootOf, step } from "./walker.ts";

/** Joins a decoder's state to the general walker and the fast lane that work on it. */
export class WalkingDecoder extends Decoder {
  readonly #lane = new Lane(this);
  /** Tests turn this off, to compare the fast lane with the general walker. */
  usesLane = true;

  /** Reads the head, unless this is a message of a connection. */
  readHead(): void {
    const { input } = this;
    if (this.context.shapes === undefined) {
      if (input.u8() !== MAGIC) throw foreignBytes(input.bytes.subarray(0, input.end), 0);
      const version = input.u8();
      if (version !== VERSION)
        input.fail("UNSUPPORTED_VERSION", `expected compact format ${VERSION}, found ${version}: upgrade clonewire`, 1);
    }
    this.blockEnd = input.end = input.offset;
  }

  /** Reads the next block, or the data that the last one has announced, from the input. */
  readNext(): void {
    const { input } = this;
    if (!this.wantsData) return void this.enterBlock();
    this.takeData(this.readBytes(input.varint()));
    this.blockEnd = input.end = input.offset;
  }

  takeData(bytes: Uint8Array): void {
    this.wantsData = false;
    place(this, this.top, new Data(bytes));
  }

  /** Reads on until the block or the payload ends, or a key must be imported. */
  walk(): void {
    const { input } = this;
    try {
      for (closeFrames(this); !this.isFinished && this.awaitedKey === undefined; closeFrames(this)) {
        if (this.usesLane && this.partialText === undefined && this.#lane.resume(this.top)) continue;
        if (input.offset === input.end) return;
        step(this);
      }
    } catch (error) {
      throw withinBlock(error);
    }
  }

  /** Reads on from input that holds all of the payload, until that is finished or a key must be imported. */
  run(): void {
    for (this.walk(); !this.isFinished && this.awaitedKey === undefined; this.walk()) {
      this.leaveBlock();
      this.readNext();
    }
  }

  /** Imports the key that the walk waits for. */
  async importKey(parts: KeyParts): Promise<void> {
    endParts(this, await cryptoKeyFrom(parts, this.top.special?.offset ?? 0));
  }

  /** Call it once the payload is finished. */
  result(): Decoded {
    const { input } = this;
    this.leaveBlock();
    if (this.isWhole && input.offset < input.end) this.malformed("stray bytes follow the value", input.offset);
    return { value: rootOf(this), end: input.offset };
  }
}

/** A block is there whole before it is read, so a token that runs past its end is not cut short, but invalid. */
export function withinBlock(error: unknown): unknown {
  const isOverrun = error instanceof DecodeError && error.code === "TRUNCATED";
  return isOverrun ? new DecodeError("MALFORMED", "a token runs past the end of its block", error.offset) : error;
}

const decoders: Reusable<WalkingDecoder> = /* @__PURE__ */ new Reusable(() => new WalkingDecoder());

/** Reads the payload at the start of `bytes`. `isWhole` says that no other bytes follow it. */
export function decode(
  bytes: Uint8Array,
  settings: ReadSettings,
  isWhole: boolean,
  revive: Revive,
  context: ReadContext = NO_CONTEXT,
  usesLane: boolean = true,
): Decoded {
  const decoder = decoders.take();
  try {
    decoder.begin(bytes, settings, isWhole);
    decoder.start(revive, context);
    decoder.usesLane = usesLane;
    decoder.readHead();
    decoder.run();
    if (!decoder.isFinished) decoder.input.fail("NEEDS_ASYNC", KEY_NEEDS_ASYNC, decoder.top.special?.offset ?? 0);
    return decoder.result();
  } catch (error) {
    throw explained(error, decoder.input.offset);
  } finally {
    decoder.reset();
    decoders.giveBack(decoder);
  }
}

/** Like `decode` for a whole payload, and waits for each CryptoKey. The input is captured at the call. */
export async function decodeAsync(bytes: Uint8Array, settings: ReadSettings, revive: Revive): Promise<unknown> {
  const decoder = new WalkingDecoder();
  try {
    decoder.begin(bytes, settings, true);
    decoder.start(revive, NO_CONTEXT);
    decoder.readHead();
    decoder.run();
    if (!decoder.isFinished) decoder.keepInput();
    for (; decoder.awaitedKey !== undefined; decoder.run()) await decoder.importKey(decoder.awaitedKey);
    return decoder.result().value;
  } catch (error) {
    throw explained(error, decoder.input.offset);
  }
}
