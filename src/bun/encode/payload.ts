import { limitOption, MAX_BYTES, type SerializeOptions } from "../../core/options.ts";
import { allocate } from "../../core/platform.ts";
import { Version } from "../tags.ts";
import { ABSENT, type EncodePlugin, Encoder, located, Scratch } from "./encoder.ts";
import { ENVELOPE_HEAD_BYTES, wrapInEnvelope } from "./envelope.ts";
import { walk } from "./walker.ts";

/** Makes the plugin for one payload. */
export type EncodePluginFactory = (encoder: Encoder) => EncodePlugin;

const NO_OPTIONS: SerializeOptions = {};

/** Taken while in use, so a getter that serializes something else gets a scratch of its own. */
let spare: Scratch | undefined;

/** A value that has been walked but not yet assembled. Whoever makes one must `release` it. */
export class Payload {
  readonly #scratch: Scratch;
  readonly #encoder: Encoder;

  constructor(value: unknown, options: SerializeOptions | undefined, plug?: EncodePluginFactory) {
    const scratch = spare ?? new Scratch();
    // Room is left for the longer of the two heads, as it is not yet known which is needed.
    scratch.out.begin(ENVELOPE_HEAD_BYTES, limitOption("maxBytes", options?.maxBytes, MAX_BYTES));
    this.#encoder = new Encoder(scratch, options ?? NO_OPTIONS);
    this.#scratch = scratch;
    spare = undefined;
    try {
      if (plug !== undefined) this.#encoder.plugin = plug(this.#encoder);
      this.#write(value);
    } catch (error) {
      this.release();
      throw located(error);
    }
  }

  #write(value: unknown): void {
    const encoder = this.#encoder;
    const { out, maxVersion } = encoder;
    const root = encoder.visit(value, undefined);
    walk(encoder, root === ABSENT ? undefined : root);
    const version = encoder.hasCause ? maxVersion : Math.min(maxVersion, Version.Standard);
    if (encoder.buffers.length > 0 && encoder.envelope && wrapInEnvelope(encoder, root, version)) out.start = 0;
    else {
      out.start = ENVELOPE_HEAD_BYTES - 4;
      out.view.setUint32(out.start, version, true);
    }
    encoder.plugin.afterRoot?.();
  }

  get isEnveloped(): boolean {
    return this.#encoder.poolShift > 0;
  }

  /** The size of the payload. Must come before `copyTo`. */
  measure(): number {
    try {
      this.#encoder.plugin.seal?.();
      return this.#scratch.out.measure();
    } catch (error) {
      throw located(error);
    }
  }

  /** Returns the offset after the last byte written. */
  copyTo(target: Uint8Array, offset: number): number {
    return this.#scratch.out.copyTo(target, offset);
  }

  /** Returns the bytes in an ArrayBuffer of their own, and releases. */
  finish(): Uint8Array<ArrayBuffer> {
    try {
      const bytes = allocate(this.measure());
      this.copyTo(bytes, 0);
      return bytes;
    } finally {
      this.release();
    }
  }

  release(): void {
    this.#scratch.out.reset();
    this.#scratch.strings.reset();
    spare = this.#scratch;
  }
}
