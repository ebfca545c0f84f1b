import { Tag, Version } from "../tags.ts";
import { readArrayBuffer, readView } from "./binary.ts";
import { type Decoder, Phase } from "./decoder.ts";
import { readDOMException, readError } from "./errors.ts";
import { readBlob, readNodeKey } from "./host.ts";
import { readBigInt, readRegExp } from "./scalars.ts";

/** Reads a whole leaf, or the start of a container, which is returned empty and gets a frame. */
export function readValue(decoder: Decoder): unknown {
  const { input } = decoder;
  const tag = input.u8();
  switch (tag) {
    case Tag.Array:
      return openArray(decoder);
    case Tag.Object:
      return decoder.open(decoder.objects.add({}), Phase.Properties).target;
    case Tag.Undefined:
      return undefined;
    case Tag.Null:
      return null;
    case Tag.Int32:
      return input.i32();
    case Tag.Zero:
      return 0;
    case Tag.One:
      return 1;
    case Tag.False:
      return false;
    case Tag.True:
      return true;
    case Tag.Double:
      return input.f64();
    case Tag.String:
      return decoder.strings.read();
    case Tag.EmptyString:
      return "";
    case Tag.Reference:
      return decoder.readReference();
    case Tag.Date:
      return decoder.rememberSince14(new Date(input.f64()));
    case Tag.Map:
      return decoder.open(decoder.objects.add(new Map()), Phase.MapKey).target;
    case Tag.Set:
      return decoder.open(decoder.objects.add(new Set()), Phase.Members).target;
    case Tag.BigInt:
      return readBigInt(input);
    case Tag.View:
      return decoder.objects.add(readView(decoder));
    case Tag.ArrayBuffer:
    case Tag.ResizableBuffer:
      return decoder.objects.add(readArrayBuffer(decoder, tag));
    case Tag.Error:
      return readError(decoder, tag);
    case Tag.ErrorWithCause:
      return decoder.version === Version.CauseTag ? readError(decoder, tag) : decoder.delegate(tag);
    case Tag.RegExp:
      return decoder.rememberSince14(readRegExp(decoder));
    case Tag.DOMException:
      return decoder.rememberSince14(readDOMException(decoder));
    case Tag.BoxedTrue:
    case Tag.BoxedFalse:
      return decoder.objects.add(Object(tag === Tag.BoxedTrue));
    case Tag.BoxedString:
      return decoder.objects.add(Object(decoder.strings.read()));
    case Tag.BoxedEmptyString:
      return decoder.objects.add(Object(""));
    case Tag.BoxedNumber:
      return decoder.objects.add(Object(input.f64()));
    case Tag.BoxedBigInt:
      return decoder.objects.add(Object(readBigInt(input)));
    case Tag.Blob:
      return decoder.rememberSince14(readBlob(input));
    case Tag.KeyObject:
    case Tag.X509Certificate:
      return decoder.rememberSince14(readNodeKey(input, tag === Tag.X509Certificate));
    default:
      return decoder.delegate(tag);
  }
}

/** An array is allocated at its declared length only while that stays in proportion to the input. Otherwise it grows. */
function openArray(decoder: Decoder): unknown[] {
  const length = decoder.input.u32();
  const array = decoder.objects.add<unknown[]>(decoder.takeSlots(length) ? new Array(length) : []);
  decoder.open(array, Phase.Elements).length = length;
  return array;
}
