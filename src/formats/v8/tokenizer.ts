// Cuts a payload into labelled runs of bytes, for the inspector. Every container ends in a tag, so it needs to know only
// what is open. The real reader has the last word on whether a payload is valid.

import type { Reader } from "../../bytes/reader.ts";
import type { Row } from "../../core/format.ts";
import { ERROR_TYPES } from "../../values/errors.ts";
import { VIEW_NAMES } from "../../values/views.ts";
import { Decoder } from "./decode/decoder.ts";
import { dialectOf, openPayload } from "./decode/payload.ts";
import { readBigInt, readInt32, readSize, readVarint } from "./decode/scalars.ts";
import { readWorkerdText, WORKERD_ERROR_NAMES } from "./decode/workerd.ts";
import { ERROR_TYPE_BYTES, HOST_VIEW_TYPES, VIEW_KINDS } from "./layout.ts";
import { ErrorPart, HostType, Tag, WorkerdType } from "./tags.ts";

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

/** An Error's message and properties follow as values of their own. */
function workerdBodyOf(input: Reader, type: WorkerdType): { detail: unknown; text?: string } {
  if (type === WorkerdType.Error)
    return { detail: `workerd's ${WORKERD_ERROR_NAMES[input.u8()] ?? "Error with a name"}` };
  const [name, message] = [readWorkerdText(input), readWorkerdText(input), readWorkerdText(input)];
  return { detail: "workerd's DOMException", text: `${name}: ${message}` };
}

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
      if (decoder.host === "workerd") return workerdBodyOf(input, type);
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

/** The rows of a payload, as `tokenize` in formats/table.ts describes them. */
export function* tokenize(bytes: Uint8Array, quote: (text: string) => string): Generator<Row, void> {
  const decoder = new Decoder();
  const { input } = decoder;
  decoder.assume(dialectOf(bytes));
  input.begin(bytes);
  const row = (start: number, depth: number, name: string, text?: string, id?: number): Row => ({
    start,
    end: input.offset,
    depth,
    text: `${name}${text === undefined ? "" : ` ${quote(text)}`}${id === undefined ? "" : ` (object #${id})`}`,
  });
  const { version, isChromium, trailerStart } = openPayload(decoder);
  yield row(0, 0, `${isChromium ? "Chromium's wrapper, " : ""}V8 format version ${version}`);
  /** What each open container expects. An Error expects its parts, and after the cause's part one value. */
  const open: ("values" | "parts" | "cause")[] = [];
  let nextId = 0;
  while (input.offset < input.end) {
    const start = input.offset;
    if (start === trailerStart) return yield { start, end: input.end, depth: 0, text: "Chromium's trailer" };
    const byte = input.u8();
    // A view belongs to the buffer before it, even if that was a cause.
    if (open.at(-1) === "parts" && byte !== Tag.View && byte !== Tag.Padding) {
      const text = byte === ErrorPart.Message || byte === ErrorPart.Stack ? decoder.string() : undefined;
      if (byte === ErrorPart.End) open.pop();
      else if (byte === ErrorPart.Cause) open[open.length - 1] = "cause";
      const name = ErrorPart[byte] ?? `Type ${ERROR_TYPES[ERROR_TYPE_BYTES.indexOf(byte)]?.name}`;
      yield row(start, open.length, name, text);
      continue;
    }
    const { detail, text } = bodyOf(decoder, byte);
    if (ENDS.includes(byte)) open.pop();
    const name = [Tag[byte] ?? "invalid tag", detail].join(" ").trimEnd();
    yield row(start, open.length, name, text, WITH_ID.includes(byte) ? nextId++ : undefined);
    if (open.at(-1) === "cause" && byte !== Tag.Padding && byte !== Tag.LegacyCount) open[open.length - 1] = "parts";
    if (CONTAINERS.includes(byte)) open.push(byte === Tag.Error ? "parts" : "values");
  }
}
