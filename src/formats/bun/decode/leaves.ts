// Reads the objects and BigInts that hold no other value, apart from an Error's cause. Binary data is in `binary.ts`.

import { readMagnitude } from "../../../bytes/bigints.ts";
import type { Reader } from "../../../bytes/reader.ts";
import { checkedRegExp } from "../../../values/construct.ts";
import { ERROR_TYPES, errorFrom } from "../../../values/errors.ts";
import { globalType, nodeKeyFrom } from "../../../values/keys.ts";
import { KEY_OBJECT_TYPES, maxPatternChars, TOO_MANY_PATTERNS } from "../layout.ts";
import { BlobStore, Tag, Version } from "../tags.ts";
import { type Decoder, Phase } from "./decoder.ts";

export function readBigInt(input: Reader): bigint {
  const negative = input.u8() !== 0;
  const magnitude = readMagnitude(input, input.u32() * 8);
  return negative ? -magnitude : magnitude;
}

export function readRegExp(decoder: Decoder): RegExp {
  const { input, strings } = decoder;
  const at = input.offset;
  const source = strings.read();
  const flags = strings.read();
  decoder.patternChars += source.length;
  if (decoder.patternChars > maxPatternChars(input.end)) input.fail("LIMIT", TOO_MANY_PATTERNS, at);
  return checkedRegExp(source, flags, at);
}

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

/** The layout is in `docs/formats/bun.md`. */
export function readBlob(input: Reader): Blob {
  const at = input.offset - 1;
  input.u8();
  const start = input.u64();
  const type = input.utf8(input.u32());
  input.u8();
  const store = input.choice("Blob store", BlobStore.Empty);
  if (store === BlobStore.Path) input.fail("UNSUPPORTED_TYPE", "a Blob that names a file is never opened", at);
  const parts = store === BlobStore.Memory ? [input.sized().subarray(start)] : [];
  // The store's own name, which the File's overrides.
  if (store === BlobStore.Memory) input.sized();
  const isFile = input.choice("File flag", 1);
  const lastModified = input.f64();
  if (!isFile) return new (globalType<typeof Blob>("Blob", at))(parts, { type });
  return new (globalType<typeof File>("File", at))(parts, input.utf8(input.u32()), { type, lastModified });
}

export function readNodeKey(input: Reader, isCertificate: boolean): object {
  const at = input.offset - 1;
  const type = isCertificate
    ? undefined
    : KEY_OBJECT_TYPES[input.choice("KeyObject type", KEY_OBJECT_TYPES.length - 1)];
  return nodeKeyFrom(type, isCertificate || type === "secret" ? input.sized() : input.borrow(input.u64()).slice(), at);
}
