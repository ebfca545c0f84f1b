import { ERROR_TYPES, errorFrom } from "../../../values/errors.ts";
import { Tag, Version } from "../tags.ts";
import { type Decoder, Phase } from "./decoder.ts";

export function readError(decoder: Decoder, tag: Tag): Error {
  const { input, strings } = decoder;
  const Type = ERROR_TYPES[input.choice("Error type", ERROR_TYPES.length - 1)];
  const error = decoder.rememberSince14(
    errorFrom(Type, {
      message: strings.readOptional(),
      line: input.u32(),
      column: input.u32(),
      sourceURL: strings.readOptional(),
      stack: strings.readOptional(),
    }),
  );
  const hasCause =
    decoder.version === Version.CauseMarkers ? input.choice("cause marker", 1) : tag === Tag.ErrorWithCause;
  if (hasCause) decoder.open(error, Phase.Cause);
  return error;
}

export function readDOMException({ strings }: Decoder): DOMException {
  return new DOMException(strings.read(), strings.read());
}
