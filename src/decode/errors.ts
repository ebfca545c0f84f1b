import { globals } from "../bytes/platform.ts";
import { ERROR_NAMES } from "../format/layout.ts";
import { Tag, Version } from "../format/tags.ts";
import { define } from "./containers.ts";
import type { Decoder } from "./decoder.ts";
import { Phase } from "./frame.ts";

/** An Error with no stack. Capturing one, only to replace it, would be most of the cost of decoding. */
function blankError(name: string): Error {
  const limit = Error.stackTraceLimit;
  // `Reflect.set` does not throw where the built-ins are frozen.
  const lowered = limit > 0 && Reflect.set(Error, "stackTraceLimit", 0);
  const error = new (globals[name] as ErrorConstructor)();
  if (lowered) Error.stackTraceLimit = limit;
  delete error.stack;
  return error;
}

export function readError(decoder: Decoder, tag: Tag): Error {
  const { input, strings } = decoder;
  const error = decoder.rememberSince14(blankError(ERROR_NAMES[input.choice("Error type", ERROR_NAMES.length - 1)]));
  const message = strings.readOptional();
  const line = input.u32();
  const column = input.u32();
  const sourceURL = strings.readOptional();
  const stack = strings.readOptional();
  if (message !== undefined) define(error, "message", message, false);
  if (stack !== undefined) {
    define(error, "line", line, false);
    define(error, "column", column, false);
    if (sourceURL) define(error, "sourceURL", sourceURL, false);
    define(error, "stack", stack, false);
  }
  const hasCause =
    decoder.version === Version.CauseMarkers ? input.choice("cause marker", 1) : tag === Tag.ErrorWithCause;
  return hasCause ? decoder.open(error, Phase.Cause) : error;
}

export function readDOMException({ strings }: Decoder): DOMException {
  return new DOMException(strings.read(), strings.read());
}
