import { finish } from "../../bytes/memory.ts";
import type { Payload } from "../../core/format.ts";
import { NO_OPTIONS } from "../../core/options.ts";
import { located, ROOT } from "../../values/paths.ts";
import { Tag, Version } from "../tags.ts";
import { Encoder, type V8SerializeOptions } from "./encoder.ts";
import { Lane } from "./lane.ts";
import { writeTagged } from "./scalars.ts";
import { walk } from "./walker.ts";

/** Taken while in use, so a getter that serializes something else gets one of its own. */
let spare: Draft | undefined;

/** A payload from the walk to its assembly. */
class Draft implements Payload {
  readonly hasEnvelope = false;
  readonly isObedient = true;
  readonly lane = new Lane(new Encoder());

  measure(): number {
    try {
      return this.lane.encoder.out.measure();
    } catch (error) {
      throw located(error, ROOT);
    }
  }

  copyTo(target: Uint8Array, offset: number): void {
    this.lane.encoder.out.copyTo(target, offset);
  }

  toBytes(): Uint8Array<ArrayBuffer> {
    return this.lane.encoder.out.toBytes(this.measure());
  }

  release(): void {
    this.lane.encoder.reset();
    this.lane.reset();
    spare = this;
  }
}

/** Walks a value, as a message of Node's advanced IPC if it `isMessage`. Tests turn `usesLane` off. */
export function encode(
  value: unknown,
  options: V8SerializeOptions,
  isMessage: boolean = false,
  usesLane: boolean = true,
): Payload {
  const draft = spare ?? new Draft();
  const { encoder } = draft.lane;
  spare = undefined;
  try {
    encoder.begin(options, isMessage);
    encoder.lane = usesLane ? draft.lane : undefined;
    writeTagged(encoder.out, Tag.Header, Version.Standard);
    walk(encoder, value);
    return draft;
  } catch (error) {
    draft.release();
    throw error;
  }
}

/**
 * Encodes a value in version 15 of V8's format, which `v8.deserialize` reads in Node and Deno.
 *
 * @returns bytes that fill an ArrayBuffer of their own, so they can be kept or transferred.
 * @throws {DataCloneError} for a value that the format cannot hold, or that is past a limit.
 */
export function serialize(value: unknown, options?: V8SerializeOptions): Uint8Array<ArrayBuffer> {
  return finish(encode(value, options ?? NO_OPTIONS));
}
