// Cuts a payload into labelled runs of bytes, for the inspector. Every container ends in a tag, so it needs to know only
// what is open. The real reader has the last word on whether a payload is valid.
import { ERROR_TYPES } from "../values/errors.ts";
import { VIEW_NAMES } from "../values/views.ts";
import { Decoder } from "./decode/decoder.ts";
import { readHeader } from "./decode/header.ts";
import { readBigInt, readInt32, readSize, readVarint } from "./decode/scalars.ts";
import { ERROR_TYPE_BYTES, HOST_VIEW_TYPES, VIEW_KINDS } from "./layout.ts";
import { ErrorPart, HostType, Tag, Version } from "./tags.ts";

export interface Token {
  start: number;
  end: number;
  depth: number;
  name: string;
  /** A string of the payload. */
  text?: string;
  /** Set if the value gets an id. */
  id?: number;
}

const CONTAINERS: readonly Tag[] = [Tag.Object, Tag.DenseArray, Tag.SparseArray, Tag.Map, Tag.Set, Tag.Error];
const ENDS: readonly Tag[] = [Tag.ObjectEnd, Tag.DenseArrayEnd, Tag.SparseArrayEnd, Tag.MapEnd, Tag.SetEnd];
const STRINGS: readonly Tag[] = [Tag.Latin1String, Tag.Utf16String, Tag.Utf8String];
const BUFFERS: readonly Tag[] = [Tag.ArrayBuffer, Tag.ImmutableBuffer, Tag.ResizableBuffer];
const WITH_ID: readonly Tag[] = [
  ...CONTAINERS,
  ...BUFFERS,
  Tag.View,
  Tag.HostObject,
  Tag.Date,
  Tag.RegExp,
  Tag.BoxedTrue,
  Tag.BoxedFalse,
  Tag.BoxedNumber,
  Tag.BoxedBigInt,
  Tag.BoxedString,
];
/** A longer BigInt is not spelt out. */
const SHOWN_BIGINT_BYTES = 40;

/** Reads the body of a tag, and says what it holds. */
function bodyOf(decoder: Decoder, tag: Tag): { detail?: unknown; text?: string } {
  const { input } = decoder;
  const skip = (byteLength: number): string => `(${input.borrow(byteLength).length} bytes)`;
  if (STRINGS.includes(tag) || tag === Tag.BoxedString)
    return { text: decoder.string(tag === Tag.BoxedString ? undefined : tag) };
  switch (tag) {
    case Tag.Int32:
      return { detail: readInt32(input) };
    case Tag.Uint32:
    case Tag.LegacyCount:
      return { detail: readVarint(input) };
    case Tag.Double:
    case Tag.Date:
    case Tag.BoxedNumber: {
      const value = input.f64();
      return { detail: Object.is(value, -0) ? "-0" : value };
    }
    case Tag.BigInt:
    case Tag.BoxedBigInt: {
      const start = input.offset;
      const value = readBigInt(input);
      return { detail: input.offset - start > SHOWN_BIGINT_BYTES ? "…" : value };
    }
    case Tag.Reference:
      return { detail: `to object #${readVarint(input)}` };
    case Tag.DenseArray:
    case Tag.SparseArray:
      return { detail: `length ${readVarint(input)}` };
    case Tag.DenseArrayEnd:
    case Tag.SparseArrayEnd:
      return { detail: `count ${readVarint(input)}, length ${readVarint(input)}` };
    case Tag.RegExp:
      return { text: decoder.string(), detail: `flags ${readVarint(input)},` };
    case Tag.ResizableBuffer: {
      const byteLength = readSize(input);
      return { detail: `maximum ${readSize(input)} ${skip(byteLength)}` };
    }
    case Tag.View: {
      const fields = `${VIEW_NAMES[VIEW_KINDS.indexOf(input.u8())]} at ${readSize(input)}, length ${readSize(input)}`;
      return { detail: decoder.viewsHaveFlags ? `${fields}, flags ${readVarint(input)}` : fields };
    }
    case Tag.HostObject: {
      const type = readVarint(input);
      const count = type === HostType.X509Certificate ? readVarint(input) : 1;
      const name = HostType[type] ?? VIEW_NAMES[HOST_VIEW_TYPES.indexOf(type)];
      return {
        detail:
          name === undefined || count !== 1 || decoder.host === "Chromium"
            ? `type ${type}`
            : `${name} ${skip(readVarint(input))}`,
      };
    }
    default:
      return {
        detail: BUFFERS.includes(tag)
          ? skip(readSize(input))
          : ENDS.includes(tag)
            ? `count ${readVarint(input)}`
            : undefined,
      };
  }
}

/**
 * The tokens of a payload, in order and without gaps.
 *
 * @throws {DecodeError} where the next token cannot be found, after all those before it.
 */
export function* tokenize(bytes: Uint8Array): Generator<Token, void> {
  const decoder = new Decoder();
  const { input } = decoder;
  input.begin(bytes);
  const { version, isChromium, trailerStart } = readHeader(input);
  decoder.viewsHaveFlags = version >= Version.ViewFlags;
  if (isChromium) decoder.host = "Chromium";
  yield {
    start: 0,
    end: input.offset,
    depth: 0,
    name: `${isChromium ? "Chromium's wrapper, " : ""}V8 format version ${version}`,
  };
  /** What each open container expects. An Error expects its parts, and after the cause's part one value. */
  const open: ("values" | "parts" | "cause")[] = [];
  let nextId = 0;
  while (input.offset < input.end) {
    const start = input.offset;
    if (start === trailerStart) return yield { start, end: input.end, depth: 0, name: "Chromium's trailer" };
    const byte = input.u8();
    // A view belongs to the buffer before it, even if that was a cause.
    if (open.at(-1) === "parts" && byte !== Tag.View && byte !== Tag.Padding) {
      const text = byte === ErrorPart.Message || byte === ErrorPart.Stack ? decoder.string() : undefined;
      if (byte === ErrorPart.End) open.pop();
      else if (byte === ErrorPart.Cause) open[open.length - 1] = "cause";
      const name = ErrorPart[byte] ?? `Type ${ERROR_TYPES[ERROR_TYPE_BYTES.indexOf(byte)]?.name}`;
      yield { start, end: input.offset, depth: open.length, name, text };
      continue;
    }
    const { detail, text } = bodyOf(decoder, byte);
    if (ENDS.includes(byte)) open.pop();
    const name = [Tag[byte] ?? "invalid tag", detail].join(" ").trimEnd();
    yield {
      start,
      end: input.offset,
      depth: open.length,
      name,
      text,
      id: WITH_ID.includes(byte) ? nextId++ : undefined,
    };
    if (open.at(-1) === "cause" && byte !== Tag.Padding && byte !== Tag.LegacyCount) open[open.length - 1] = "parts";
    if (CONTAINERS.includes(byte)) open.push(byte === Tag.Error ? "parts" : "values");
  }
}
