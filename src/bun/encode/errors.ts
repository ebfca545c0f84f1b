import { OMIT } from "../../core/hooks.ts";
import { errorPosition, errorType, ownData } from "../../values/errors.ts";
import { domExceptionField } from "../../values/kinds.ts";
import { Tag, Version } from "../tags.ts";
import { CauseMarkers } from "./causes.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, newFrame, Phase } from "./frame.ts";

/** Returns the frame that will write the cause, if there is one and the version can hold it. */
function takeCause(encoder: Encoder, error: Error): Frame | undefined {
  const cause = ownData(error, "cause");
  if (cause === OMIT) return undefined;
  if (!encoder.keepsCauses) return void encoder.settings.onOmittedCause?.(error);
  const frame = encoder.trail.push(newFrame(error, Phase.Cause));
  frame.step = "cause";
  frame.waiting = encoder.hooks.replace(cause, encoder);
  encoder.trail.pop();
  return frame.waiting === OMIT ? undefined : frame;
}

/** Layout: tag, `u8` type, message?, `u32` line, `u32` column, sourceURL?, stack?, then the cause as the version has it. */
export function writeError(encoder: Encoder, error: Error): void {
  const { out, strings, version } = encoder;
  // First, because reading the other fields can run code that replaces the cause.
  const cause = takeCause(encoder, error);
  const { name } = error;
  const message = ownData(error, "message");
  out.u8(cause !== undefined && version === Version.CauseTag ? Tag.ErrorWithCause : Tag.Error);
  out.u8(errorType(name));
  strings.writeOptional(message === OMIT ? undefined : `${message}`);
  out.u32(errorPosition(error, "line"));
  out.u32(errorPosition(error, "column"));
  strings.writeOptional(ownData(error, "sourceURL"));
  strings.writeOptional(error.stack);
  if (version === Version.CauseMarkers) {
    encoder.markers ??= new CauseMarkers();
    encoder.markers.write(out, cause !== undefined);
  }
  encoder.hooks.onError(error, name, encoder);
  if (cause === undefined) return;
  encoder.hasCause = true;
  encoder.trail.push(cause);
}

/** Layout: tag, message, name. */
export function writeDOMException(encoder: Encoder, error: DOMException): void {
  encoder.out.u8(Tag.DOMException);
  encoder.strings.write(domExceptionField(error, "message"));
  encoder.strings.write(domExceptionField(error, "name"));
  encoder.hooks.onError(error, undefined, encoder);
}
