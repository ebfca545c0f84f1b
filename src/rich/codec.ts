// The functions of `clonewire/rich`.

import { payloadAsText, payloadInText } from "../bytes/base64.ts";
import { finish } from "../bytes/memory.ts";
import { bytesOf } from "../bytes/reader.ts";
import type { Decoded, Format, ReadContext } from "../core/format.ts";
import { NO_CONTEXT } from "../core/format.ts";
import type { BinaryInput, Codec } from "../core/options.ts";
import { merged, NO_OPTIONS } from "../core/options.ts";
import type { Bytes } from "../core/platform.ts";
import type { Family } from "../core/resolver.ts";
import { resolveOptions, SIGNAL, SLICING } from "../core/resolver.ts";
import type { ReadingSide, WritingSide } from "../formats/codec.ts";
import { withSide } from "../formats/codec.ts";
import { decodeIfLarge, knownShapesOf } from "../formats/compact.ts";
import { decode, decodeAsync, decodeFirst } from "../formats/table.ts";
import { finishWithGaps } from "../walk/gaps.ts";
import { decodeFrom } from "../walk/payload-reader.ts";
import { RICH_READ_FAMILIES, type RichDeserializeOptions } from "./read-options.ts";
import { type RichReader, richReaderOf } from "./reading.ts";
import type { RichSerializeOptions } from "./rules.ts";
import type { ByteStream, FromStreamOptions, ToStreamOptions } from "./streams.ts";
import { streamOf, valueFrom } from "./streams.ts";
import { registryOf } from "./types/registry.ts";
import { RICH_WRITE_FAMILIES, richWriterOf } from "./writing.ts";

/** What `createCodec` takes. `Types` maps each name to the type of its instances, and is inferred. */
export interface RichCodecOptions<Types = Record<string, unknown>>
  extends RichSerializeOptions<Types>,
    RichDeserializeOptions<Types> {}

/** Rich mode's functions, with their options set once. Each works detached from this object. */
export interface RichCodec {
  /** Returns bytes that fill an ArrayBuffer of their own. */
  serialize<Types>(value: unknown, options?: RichSerializeOptions<Types>): Bytes;
  /** Reads a payload of any of clonewire's formats. Its result shares no memory with `input`, unless `binary` is `"view"`. */
  deserialize<T = unknown>(input: BinaryInput, options?: RichDeserializeOptions): T;
  /** Reads the payload at `offset`, which other bytes may follow. */
  deserializeFrom<T = unknown>(input: BinaryInput, offset?: number, options?: RichDeserializeOptions): Decoded<T>;
  /** The same payload as base64 text. */
  stringify<Types>(value: unknown, options?: RichSerializeOptions<Types>): string;
  /** Decodes the text that `stringify` made. */
  parse<T = unknown>(text: string, options?: RichDeserializeOptions): T;
  /** Also writes Blobs, Files and CryptoKeys. */
  serializeAsync<Types>(value: unknown, options?: RichSerializeOptions<Types>): Promise<Bytes>;
  /** Also reads CryptoKeys. */
  deserializeAsync<T = unknown>(input: BinaryInput, options?: RichDeserializeOptions): Promise<T>;
  /** Writes one payload of any size as a stream. The value is taken as it is at the call, unless `immutable` is set. */
  serializeToStream<Types>(value: unknown, options?: ToStreamOptions<Types>): ReadableStream<Uint8Array<ArrayBuffer>>;
  /** Reads one payload a slice at a time. */
  deserializeFromStream<T = unknown>(source: ByteStream, options?: FromStreamOptions): Promise<T>;
}

type Writing = Pick<RichCodec, "serialize" | "stringify" | "serializeAsync" | "serializeToStream">;
type Reading = Omit<RichCodec, keyof Writing>;

/** Makes the function that gives a call its writer or reader. All the calls without options share one. */
function binder<Bound>(
  own: object,
  families: readonly Family[],
  bind: (options: object) => Bound,
): (options: object | undefined, name: string) => Bound {
  const usual = bind(own);
  return (options, name) => {
    if (options === undefined) return usual;
    return bind(merged(own, resolveOptions(options, `rich mode's ${name}`, families)));
  };
}

function writingWith(own: RichSerializeOptions): Writing {
  const writerFor = binder(own, RICH_WRITE_FAMILIES, richWriterOf);
  const side: WritingSide = {
    format: "compact",
    families: RICH_WRITE_FAMILIES,
    open: (options) => richWriterOf(merged(own, options)),
  };
  return {
    serialize: withSide<Writing["serialize"]>((value, options) => finish(writerFor(options, "serialize")(value)), side),
    stringify: (value, options) => payloadAsText(writerFor(options, "stringify")(value)),
    serializeAsync: (value, options) =>
      finishWithGaps((gaps) => writerFor(options, "serializeAsync")(value, NO_CONTEXT, gaps)),
    serializeToStream: (value, options) =>
      streamOf(
        value,
        merged(own, resolveOptions(options as object, "serializeToStream", [...RICH_WRITE_FAMILIES, SIGNAL, SLICING])),
      ),
  };
}

function readingWith(own: RichDeserializeOptions): Reading {
  const readerFor = binder(own, RICH_READ_FAMILIES, richReaderOf);
  const read = (bytes: Uint8Array, { settings, revivers }: RichReader, context?: ReadContext): never =>
    decode(bytes, settings, revivers, context) as never;
  const side: ReadingSide = {
    format: "compact",
    families: RICH_READ_FAMILIES,
    open(options): Format["decode"] {
      const reader = richReaderOf(merged(own, options));
      return (bytes, context) => read(bytes, reader, context);
    },
    knownShapesIn: (options) => knownShapesOf(merged(own, options).shapes),
    openInSlices(options): Format["decodeInSlices"] {
      const { settings, revivers } = richReaderOf(merged(own, options));
      return (bytes, context) => decodeIfLarge(bytes, settings, revivers.revive, context);
    },
  };
  return {
    deserialize: withSide<Reading["deserialize"]>(
      (input, options) => read(bytesOf(input), readerFor(options, "deserialize")),
      side,
    ),
    parse: (text, options) => read(payloadInText(text), readerFor(options, "parse")),
    deserializeFrom(input, offset = 0, options) {
      const { settings, revivers } = readerFor(options, "deserializeFrom");
      return decodeFrom(input, offset, settings, (bytes) => decodeFirst(bytes, settings, revivers));
    },
    async deserializeAsync(input, options) {
      const { settings, revivers } = readerFor(options, "deserializeAsync");
      return decodeAsync(bytesOf(input), settings, revivers) as Promise<never>;
    },
    async deserializeFromStream(source, options) {
      const resolved = resolveOptions(options, "deserializeFromStream", [...RICH_READ_FAMILIES, SIGNAL]);
      return valueFrom(source, merged(own, resolved)) as Promise<never>;
    },
  };
}

/** Makes a codec that restores the given classes, and has the given options in each call. */
export function createCodec<Types>(options?: RichCodecOptions<Types>): RichCodec {
  const resolved = resolveOptions(options, "createCodec", [...RICH_WRITE_FAMILIES, ...RICH_READ_FAMILIES]);
  const { types, shapes } = resolved;
  const own: object = merged(resolved, { types: types && registryOf(types), shapes: knownShapesOf(shapes) });
  return { ...writingWith(own), ...readingWith(own) };
}

// The module's functions are made apart, so that a bundle that only reads holds no writer.
const plainWriting: Writing = /* @__PURE__ */ writingWith(NO_OPTIONS);
const plainReading: Reading = /* @__PURE__ */ readingWith(NO_OPTIONS);
const member = <T, Name extends keyof T>(object: T, name: Name): T[Name] => object[name];

/**
 * Encodes a value so that it comes back equal. An Error always gets through, without its credentials.
 *
 * @throws {DataCloneError} with the path of a part that would not come back equal, and what to do about it.
 */
export const serialize: RichCodec["serialize"] = /* @__PURE__ */ member(plainWriting, "serialize");

/** The payload of `serialize` as base64 text. */
export const stringify: RichCodec["stringify"] = /* @__PURE__ */ member(plainWriting, "stringify");

/**
 * Decodes a payload of rich mode, of the core or of `v8.serialize`, which it tells apart by the first bytes.
 *
 * @throws {DecodeError} for bytes that are not exactly one valid payload.
 */
export const deserialize: RichCodec["deserialize"] = /* @__PURE__ */ member(plainReading, "deserialize");

/** Like `serialize`, and also writes Blobs, Files and CryptoKeys. */
export const serializeAsync: RichCodec["serializeAsync"] = /* @__PURE__ */ member(plainWriting, "serializeAsync");

/** Like `deserialize`, and also reads CryptoKeys. */
export const deserializeAsync: RichCodec["deserializeAsync"] = /* @__PURE__ */ member(plainReading, "deserializeAsync");

/** Like `deserialize`, for the payload at `offset`, which other bytes may follow. */
export const deserializeFrom: RichCodec["deserializeFrom"] = /* @__PURE__ */ member(plainReading, "deserializeFrom");

/** Decodes the text that `stringify` made. */
export const parse: RichCodec["parse"] = /* @__PURE__ */ member(plainReading, "parse");

/**
 * Writes one payload of any size as a stream. The value is taken as it is at the call, unless `immutable` is set, with which it
 * is walked as the stream is read. A value that is refused errors the stream.
 */
export const serializeToStream: RichCodec["serializeToStream"] = /* @__PURE__ */ member(
  plainWriting,
  "serializeToStream",
);

/** Reads one payload from a stream or an async iterable of bytes, a slice at a time. `maxBytes` defaults to 256 MiB. */
export const deserializeFromStream: RichCodec["deserializeFromStream"] = /* @__PURE__ */ member(
  plainReading,
  "deserializeFromStream",
);

/** The default codec of logs and journals. */
export const RICH: Codec = { serialize, deserialize };
