import type { Payload } from "../../../core/format.ts";
import { Tag, Version } from "../tags.ts";
import { joinViews } from "./binary.ts";
import { encoders, type V8SerializeOptions } from "./encoder.ts";
import { writeTagged } from "./scalars.ts";
import { walk } from "./walker.ts";

/** Walks a value, as a message of Node's advanced IPC if it `isMessage`. */
export function encode(value: unknown, options: V8SerializeOptions | undefined, isMessage: boolean = false): Payload {
  const encoder = encoders.take();
  try {
    encoder.begin(options, isMessage);
    writeTagged(encoder.out, Tag.Header, Version.Standard);
    walk(encoder, value);
    joinViews(encoder);
    return encoder;
  } catch (error) {
    throw encoder.abandon(error);
  }
}
