import { define } from "../../core/intrinsics.ts";
import { createError, setStack } from "../../values/construct.ts";
import { ERROR_TYPES } from "../../values/errors.ts";
import { Tag, Version } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { Phase } from "./frame.ts";

export function readError(decoder: Decoder, tag: Tag): Error {
  const { input, strings } = decoder;
  const Type = ERROR_TYPES[input.choice("Error type", ERROR_TYPES.length - 1)];
  const error = decoder.rememberSince14(createError(Type, strings.readOptional()));
  const line = input.u32();
  const column = input.u32();
  const sourceURL = strings.readOptional();
  const stack = strings.readOptional();
  if (stack !== undefined) {
    // Zeros mean that the original had no position, as outside Bun, so none is made up.
    if (line > 0 || column > 0) {
      define(error, "line", line, false);
      define(error, "column", column, false);
    }
    if (sourceURL) define(error, "sourceURL", sourceURL, false);
  }
  setStack(error, stack);
  const hasCause =
    decoder.version === Version.CauseMarkers ? input.choice("cause marker", 1) : tag === Tag.ErrorWithCause;
  if (hasCause) decoder.open(error, Phase.Cause);
  return error;
}

export function readDOMException({ strings }: Decoder): DOMException {
  return new DOMException(strings.read(), strings.read());
}
