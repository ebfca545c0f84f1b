import { causeOf, errorType, fieldsOf } from "../../../values/errors.ts";
import { domExceptionField } from "../../../values/kinds.ts";
import { ABSENT } from "../../../values/properties.ts";
import { Tag, Version } from "../tags.ts";
import { CauseMarkers } from "./causes.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, newFrame, Phase } from "./frame.ts";

/** Returns the frame that will write the cause, if there is one and the version can hold it. */
function takeCause(encoder: Encoder, error: Error): Frame | undefined {
  const cause = causeOf(error);
  if (cause === ABSENT) return undefined;
  if (!encoder.keepsCauses) return void encoder.format.onOmittedCause?.(error);
  const frame = newFrame(error, Phase.Cause);
  frame.step = "cause";
  frame.waiting = cause;
  return frame;
}

/** Layout: tag, `u8` type, message?, `u32` line, `u32` column, sourceURL?, stack?, then the cause as the version has it. */
export function writeError(encoder: Encoder, error: Error): void {
  const { out, strings, version } = encoder;
  const cause = takeCause(encoder, error);
  const type = errorType(error.name);
  const { message, line, column, sourceURL, stack } = fieldsOf(error);
  out.u8(cause !== undefined && version === Version.CauseTag ? Tag.ErrorWithCause : Tag.Error);
  out.u8(type);
  strings.writeOptional(message);
  out.u32(line);
  out.u32(column);
  strings.writeOptional(sourceURL);
  strings.writeOptional(stack);
  if (version === Version.CauseMarkers) {
    encoder.causeMarkers ??= new CauseMarkers();
    encoder.causeMarkers.write(out, cause !== undefined);
  }
  if (cause === undefined) return;
  encoder.hasCause = true;
  encoder.trail.push(cause);
}

/** Layout: tag, message, name. */
export function writeDOMException(encoder: Encoder, error: DOMException): void {
  encoder.out.u8(Tag.DOMException);
  encoder.strings.write(domExceptionField(error, "message"));
  encoder.strings.write(domExceptionField(error, "name"));
}
