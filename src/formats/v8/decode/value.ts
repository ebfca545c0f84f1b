import { define } from "../../../core/intrinsics.ts";
import { checkedRegExp, makeSparse } from "../../../values/construct.ts";
import { createError, ERROR_TYPES, setStack } from "../../../values/errors.ts";
import { ERROR_TYPE_BYTES, REGEXP_FLAGS } from "../layout.ts";
import { ErrorPart, IpcSelector, Tag } from "../tags.ts";
import { readArrayBuffer, readHostObject, withView } from "./binary.ts";
import { type Decoder, Phase } from "./decoder.ts";
import { readBigInt, readInt32, readTag, readVarint, takeTag } from "./scalars.ts";
import { readWorkerdObject } from "./workerd.ts";

/** Reads a whole leaf, or the start of a container, which is returned empty and gets a level. */
export function readValue(decoder: Decoder): unknown {
  const { input } = decoder;
  const tag = readTag(input);
  // The commonest come first, in a function that is small enough for the engine to copy into its callers.
  if (tag === Tag.Latin1String) return decoder.text.latin1(readVarint(input));
  if (tag === Tag.Int32) return readInt32(input);
  if (tag === Tag.Object) return decoder.open(decoder.objects.add({}), Phase.Properties).target;
  return tag === Tag.DenseArray ? openDenseArray(decoder) : readOther(decoder, tag);
}

function readOther(decoder: Decoder, tag: Tag): unknown {
  const { input } = decoder;
  switch (tag) {
    case Tag.Undefined:
      return undefined;
    case Tag.Null:
      return null;
    case Tag.True:
    case Tag.False:
      return tag === Tag.True;
    case Tag.Uint32:
      return readVarint(input);
    case Tag.Double:
      return input.f64();
    case Tag.BigInt:
      return readBigInt(input);
    case Tag.Utf16String:
    case Tag.Utf8String:
      return decoder.string(tag);
    case Tag.Reference:
      return withView(decoder, readReference(decoder));
    case Tag.Error:
      return readError(decoder);
    case Tag.ArrayBuffer:
    case Tag.ImmutableBuffer:
    case Tag.ResizableBuffer:
      return withView(decoder, decoder.objects.add(readArrayBuffer(decoder, tag)));
    default:
      return decoder.objects.add(readObject(decoder, tag));
  }
}

function readReference({ input, objects }: Decoder): object {
  const at = input.offset;
  const id = readVarint(input);
  if (id >= objects.size)
    input.fail("MALFORMED", `object #${id} is referenced, but only ${objects.size} have been read`, at);
  return objects.items[id];
}

function readObject(decoder: Decoder, tag: Tag): object {
  const { input } = decoder;
  const at = input.offset - 1;
  switch (tag) {
    case Tag.SparseArray:
      return openSparseArray(decoder);
    case Tag.Map:
      return decoder.open(new Map(), Phase.Entries).target;
    case Tag.Set:
      return decoder.open(new Set(), Phase.Members).target;
    case Tag.Date:
      return new Date(input.f64());
    case Tag.RegExp:
      return readRegExp(decoder, at);
    case Tag.BoxedTrue:
    case Tag.BoxedFalse:
      return Object(tag === Tag.BoxedTrue);
    case Tag.BoxedNumber:
      return Object(input.f64());
    case Tag.BoxedBigInt:
      return Object(readBigInt(input));
    case Tag.BoxedString:
      return Object(decoder.string());
    case Tag.TransferredBuffer:
    case Tag.SharedBuffer:
    case Tag.SharedObject:
    case Tag.WasmModule:
    case Tag.WasmMemory:
      return input.fail(
        "UNSUPPORTED_TYPE",
        "the content of a shared or transferred object is not in the bytes, but stayed with their writer",
        at,
      );
    case Tag.HostObject:
      decoder.hasMetHostObject = true;
      if (decoder.host === "workerd") return readWorkerdObject(decoder, at);
      if (decoder.host !== "message" || input.choice("host object", IpcSelector.NativeObject) === IpcSelector.View) {
        return readHostObject(decoder, at);
      }
      // Node sends a native object as a plain one of its properties, which takes a second id.
      if (!takeTag(input, Tag.Object)) input.fail("MALFORMED", "expected an object", input.offset);
      return decoder.objects.add(decoder.open({}, Phase.Properties).target);
    default:
      return input.fail("MALFORMED", `invalid tag 0x${tag.toString(16)}`, at);
  }
}

/** Reads the numbers with which a dense array starts. An array of only numbers needs no level. */
function openDenseArray(decoder: Decoder): object {
  const { input } = decoder;
  const length = decoder.readDenseLength();
  const first = decoder.inheritance.hasNoElementsBelow(length) ? input.peek() : undefined;
  // V8 learns from each `new Array` in the source what it will hold. Arrays of doubles have their own, and stay unboxed.
  const array: number[] = decoder.objects.add(first === Tag.Double ? new Array(length) : new Array(length));
  let count = 0;
  decoder.checkDepth();
  if (first === Tag.Double) while (count < length && takeTag(input, Tag.Double)) array[count++] = input.f64();
  if (first === Tag.Int32) while (count < length && takeTag(input, Tag.Int32)) array[count++] = readInt32(input);
  if (count === length && takeTag(input, Tag.DenseArrayEnd)) {
    decoder.checkCount(0);
    decoder.checkCount(length);
    return array;
  }
  const level = decoder.open(array, Phase.Elements);
  level.index = count;
  level.length = length;
  return array;
}

function openSparseArray(decoder: Decoder): object {
  const length = readVarint(decoder.input);
  const isAllocated = decoder.takeSlots(length);
  const level = decoder.open(isAllocated ? new Array(length) : [], Phase.SparseProperties);
  level.length = length;
  if (!isAllocated) makeSparse(level, length);
  return level.target;
}

function readRegExp(decoder: Decoder, at: number): RegExp {
  const source = decoder.string();
  const bits = readVarint(decoder.input);
  const flags =
    bits >>> REGEXP_FLAGS.length > 0 ? "-" : [...REGEXP_FLAGS].filter((_, bit) => bits & (1 << bit)).join("");
  return checkedRegExp(source, flags, at);
}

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
function readError(decoder: Decoder): Error {
  const { input } = decoder;
  // Every writer puts the type first, which saves changing the prototype.
  const type = input.offset < input.end ? ERROR_TYPE_BYTES.indexOf(input.bytes[input.offset]) : -1;
  if (type > 0) input.offset++;
  const error = decoder.objects.add(createError(ERROR_TYPES[Math.max(type, 0)], undefined));
  setStack(error, undefined);
  if (readErrorParts(decoder, error)) decoder.open(error, Phase.ErrorParts);
  return error;
}
