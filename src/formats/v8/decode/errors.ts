import { define } from "../../../core/intrinsics.ts";
import { createError, ERROR_TYPES, setStack } from "../../../values/errors.ts";
import { ERROR_TYPE_BYTES } from "../layout.ts";
import { ErrorPart } from "../tags.ts";
import { type Decoder, Phase } from "./decoder.ts";

/** Reads parts, in any order, up to a cause or the end. Returns whether it was a cause, whose value comes next. */
export function readErrorParts(decoder: Decoder, error: Error): boolean {
  const { input } = decoder;
  for (;;) {
    const part = input.u8();
    if (part === ErrorPart.End || part === ErrorPart.Cause) return part === ErrorPart.Cause;
    if (part === ErrorPart.Stack) setStack(error, decoder.string());
    else if (part === ErrorPart.Message) define(error, "message", decoder.string(), false);
    else {
      const Type =
        ERROR_TYPES[ERROR_TYPE_BYTES.indexOf(part)] ??
        input.fail("MALFORMED", "invalid part of an Error", input.offset - 1);
      Object.setPrototypeOf(error, Type.prototype);
    }
  }
}

/** The Error exists before its cause, which may refer to it. With a cause, it is left open. */
export function readError(decoder: Decoder): Error {
  const { input } = decoder;
  // Every writer puts the type first, which saves changing the prototype.
  const type = input.offset < input.end ? ERROR_TYPE_BYTES.indexOf(input.bytes[input.offset]) : -1;
  if (type > 0) input.offset++;
  const error = decoder.objects.add(createError(ERROR_TYPES[Math.max(type, 0)], undefined));
  setStack(error, undefined);
  if (readErrorParts(decoder, error)) decoder.open(error, Phase.ErrorParts);
  return error;
}
