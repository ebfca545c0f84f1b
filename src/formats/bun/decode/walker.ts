// The general walker. It alone defines what bytes mean; the fast lane only gets to the same values sooner.
import { addElement, endElements, setProperty } from "../../../values/construct.ts";
import { setCause } from "../../../values/errors.ts";
import { Mark, Tag, Version } from "../tags.ts";
import { readArrayBuffer, readView } from "./binary.ts";
import { type Decoder, Phase, type ReadLevel } from "./decoder.ts";
import { readBigInt, readBlob, readDOMException, readError, readNodeKey, readRegExp } from "./leaves.ts";

/** Reads one value and all it holds. */
export function walk(decoder: Decoder): unknown {
  const { depth } = decoder;
  const value = decoder.readChild();
  finishContainers(decoder, depth);
  return value;
}

/** Reads on until only `depth` containers are open. */
export function finishContainers(decoder: Decoder, depth: number): void {
  while (decoder.depth > depth) advance(decoder, decoder.top as ReadLevel);
}

/** Reads the next child of the innermost container, or the mark that ends its phase. */
export function advance(decoder: Decoder, level: ReadLevel): void {
  switch (level.phase) {
    case Phase.Properties:
      return void readProperty(decoder, level);
    case Phase.Elements:
      return void readElement(decoder, level);
    case Phase.MapKey:
      if (endsWith(decoder, level, Tag.MapEnd)) return;
      level.phase = Phase.MapValue;
      level.mapKey = decoder.readChild();
      return;
    case Phase.MapValue:
      level.phase = Phase.MapKey;
      return void (level.target as Map<unknown, unknown>).set(level.mapKey, decoder.readChild());
    case Phase.Members:
      if (!endsWith(decoder, level, Tag.SetEnd)) (level.target as Set<unknown>).add(decoder.readChild());
      return;
    case Phase.Cause:
      level.phase = Phase.Done;
      return void setCause(level.target, decoder.readChild());
    case Phase.Done:
      decoder.close();
  }
}

function readProperty(decoder: Decoder, level: ReadLevel): void {
  const key = decoder.strings.readKey();
  if (key === undefined) decoder.close();
  else setProperty(level, key, decoder.readChild(), false, decoder);
}

function readElement(decoder: Decoder, level: ReadLevel): void {
  const word = decoder.input.i32();
  if (word !== Mark.End && word !== Mark.ArrayProperties) {
    const index = word >>> 0;
    return void addElement(level, index, decoder.readChild(), decoder.inheritance.hasNoElementsBelow(index + 1));
  }
  endElements(level, level.length);
  if (word === Mark.End) decoder.close();
  else level.phase = Phase.Properties;
}

/** Steps over a Map's or Set's end byte, if that is what comes next. */
function endsWith({ input }: Decoder, level: ReadLevel, endTag: Tag): boolean {
  if (input.peek() !== endTag) return false;
  input.offset++;
  level.phase = Phase.Properties;
  return true;
}

/** Reads a whole leaf, or the start of a container, which is returned empty and gets a level. */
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
