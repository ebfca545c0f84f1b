import { ERROR_TYPES } from "../layout.ts";
import { Tag, Version } from "../tags.ts";
import { define } from "./containers.ts";
import type { Decoder } from "./decoder.ts";
import { Phase } from "./frame.ts";

/** Captures no stack: doing so, only to replace it, would be most of the cost of decoding. */
function createError(Type: ErrorConstructor, message: string | undefined): Error {
  const limit = Error.stackTraceLimit;
  const lowered = limit > 0 && !Object.isFrozen(Error);
  if (lowered) Error.stackTraceLimit = 0;
  const error = new Type(message);
  if (lowered) Error.stackTraceLimit = limit;
  return error;
}

export function readError(decoder: Decoder, tag: Tag): Error {
  const { input, strings } = decoder;
  const Type = ERROR_TYPES[input.choice("Error type", ERROR_TYPES.length - 1)];
  const error = decoder.rememberSince14(createError(Type, strings.readOptional()));
  const line = input.u32();
  const column = input.u32();
  const sourceURL = strings.readOptional();
  const stack = strings.readOptional();
  if (stack === undefined) delete error.stack;
  else {
    // Zeros mean that the original had no position, as outside Bun, so none is made up.
    if (line > 0 || column > 0) {
      define(error, "line", line, false);
      define(error, "column", column, false);
    }
    if (sourceURL) define(error, "sourceURL", sourceURL, false);
    if (Object.hasOwn(error, "stack")) error.stack = stack;
    else define(error, "stack", stack, false);
  }
  const hasCause =
    decoder.version === Version.CauseMarkers ? input.choice("cause marker", 1) : tag === Tag.ErrorWithCause;
  return hasCause ? decoder.open(error, Phase.Cause) : error;
}

export function readDOMException({ strings }: Decoder): DOMException {
  return new DOMException(strings.read(), strings.read());
}
