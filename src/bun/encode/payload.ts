import { Refusal } from "../../core/errors.ts";
import type { Payload } from "../../core/format.ts";
import { NO_WRITE_HOOKS, type WriteHooks } from "../../core/hooks.ts";
import type { SerializeOptions } from "../../core/options.ts";
import { located, ROOT } from "../../values/paths.ts";
import { maxPatternChars } from "../layout.ts";
import { Version } from "../tags.ts";
import { ENVELOPE_HEAD_BYTES } from "./envelope.ts";
import { Lane } from "./lane.ts";
import { settingsOf } from "./settings.ts";
import { walk } from "./walker.ts";

/** Taken while in use, so a getter that serializes something else gets one of its own. */
let spare: Draft | undefined;

/** A payload from the walk to its assembly. */
class Draft implements Payload {
  hasEnvelope = false;
  readonly isObedient = true;
  readonly #lane = new Lane();
  readonly #encoder = this.#lane.encoder;
  #seal: (() => void) | undefined;

  write(value: unknown, options: SerializeOptions | undefined, hooks: WriteHooks, usesLane: boolean): void {
    const encoder = this.#encoder;
    const { out, objects } = encoder;
    const settings = settingsOf(options);
    encoder.begin(settings, hooks);
    // Version 13 has rules of its own for Dates, BigInts and references.
    encoder.lane = usesLane && settings.maxVersion > Version.Legacy ? this.#lane : undefined;
    const root = walk(encoder, value) as object;
    const { envelope } = encoder;
    const version = encoder.hasCause ? settings.maxVersion : Math.min(settings.maxVersion, Version.Standard);
    // Where the bytes are not Bun's anyway, there is no reason to miss a Buffer as Bun does.
    const listsAll = hooks.keepsEveryBuffer || encoder.hasCause;
    this.hasEnvelope =
      envelope !== undefined &&
      envelope.buffers.size > 0 &&
      settings.envelope &&
      envelope.wrap(out, root, version, objects.size, listsAll, settings.tree);
    out.start = this.hasEnvelope ? 0 : ENVELOPE_HEAD_BYTES - 4;
    if (this.hasEnvelope) objects.skip();
    else out.view.setUint32(out.start, version, true);
    this.#seal = hooks.writeAnnex(encoder);
  }

  measure(): number {
    const { out, patternChars } = this.#encoder;
    try {
      this.#seal?.();
      const byteLength = out.measure();
      if (patternChars > maxPatternChars(byteLength))
        throw new Refusal("LIMIT", "a long pattern is repeated too often");
      return byteLength;
    } catch (error) {
      throw located(error, ROOT);
    }
  }

  copyTo(target: Uint8Array, offset: number): void {
    this.#encoder.out.copyTo(target, offset);
  }

  toBytes(): Uint8Array<ArrayBuffer> {
    return this.#encoder.out.toBytes(this.measure());
  }

  release(): void {
    this.#encoder.reset();
    this.#lane.reset();
    this.#seal = undefined;
    spare = this;
  }
}

/** Walks a value. Tests turn `usesLane` off, to compare the fast lane with the general walker. */
export function encode(
  value: unknown,
  options: SerializeOptions | undefined,
  hooks: WriteHooks = NO_WRITE_HOOKS,
  usesLane: boolean = true,
): Payload {
  const draft = spare ?? new Draft();
  spare = undefined;
  try {
    draft.write(value, options, hooks, usesLane);
    return draft;
  } catch (error) {
    draft.release();
    throw located(error, ROOT);
  }
}
