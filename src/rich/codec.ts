// The functions of `clonewire/rich`.

import { payloadAsText, payloadInText } from "../bytes/base64.ts";
import { finish } from "../bytes/memory.ts";
import { bytesOf } from "../bytes/reader.ts";
import { type Decoded, type Format, NO_CONTEXT, type ReadContext } from "../core/format.ts";
import { type BinaryInput, type Codec, merged, NO_OPTIONS } from "../core/options.ts";
import type { Bytes } from "../core/platform.ts";
import { type Family, resolveOptions, SIGNAL, SLICING } from "../core/resolver.ts";
import { type ReadingSide, type WritingSide, withSide } from "../formats/codec.ts";
import { decodeIfLarge, knownShapesOf } from "../formats/compact.ts";
import { decode, decodeAsync, decodeFirst } from "../formats/table.ts";
import { finishWithGaps } from "../walk/gaps.ts";
import { decodeFrom } from "../walk/payload-reader.ts";
import { RICH_READ_FAMILIES, type RichDeserializeOptions } from "./read-options.ts";
import { type RichReader, richReaderOf } from "./reading.ts";
import type { RichSerializeOptions } from "./rules.ts";
import { type ByteStream, type FromStreamOptions, streamOf, type ToStreamOptions, valueFrom } from "./streams.ts";
import { registryOf } from "./types/registry.ts";
import { RICH_WRITE_FAMILIES, type RichWrite, richWriterOf } from "./writing.ts";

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

/** Makes the function that gives a call of `name` its writer or reader. All the calls without options share one. */
function binder<Bound>(
  own: object,
  name: string,
  families: readonly Family[],
  bind: (options: object) => Bound,
): (options: object | undefined) => Bound {
  let usual: Bound | undefined;
  return (options) => {
    if (options !== undefined) return bind(merged(own, resolveOptions(options, `rich mode's ${name}`, families)));
    usual ??= bind(own);
    return usual;
  };
}

const writerBinder = (own: object, name: string): ((options: object | undefined) => RichWrite) =>
  binder(own, name, RICH_WRITE_FAMILIES, richWriterOf);
const readerBinder = (own: object, name: string): ((options: object | undefined) => RichReader) =>
  binder(own, name, RICH_READ_FAMILIES, richReaderOf);

const read = (bytes: Uint8Array, { settings, revivers }: RichReader, context?: ReadContext): never =>
  decode(bytes, settings, revivers, context) as never;

// Each function has its own factory, so that a bundler can drop the unused ones. `own` is the codec's options.

function serializeWith(own: RichSerializeOptions): RichCodec["serialize"] {
  const writerFor = writerBinder(own, "serialize");
  return withSide<RichCodec["serialize"]>((value, options) => finish(writerFor(options)(value)), {
    format: "compact",
    families: RICH_WRITE_FAMILIES,
    open: (options) => richWriterOf(merged(own, options)),
  } satisfies WritingSide);
}

function stringifyWith(own: object): RichCodec["stringify"] {
  const writerFor = writerBinder(own, "stringify");
  return (value, options) => payloadAsText(writerFor(options)(value));
}

function serializeAsyncWith(own: object): RichCodec["serializeAsync"] {
  const writerFor = writerBinder(own, "serializeAsync");
  return (value, options) => finishWithGaps((gaps) => writerFor(options)(value, NO_CONTEXT, gaps));
}

function serializeToStreamWith(own: object): RichCodec["serializeToStream"] {
  const families = [...RICH_WRITE_FAMILIES, SIGNAL, SLICING];
  return (value, options) =>
    streamOf(value, merged(own, resolveOptions(options as object, "serializeToStream", families)));
}

function deserializeWith(own: RichDeserializeOptions): RichCodec["deserialize"] {
  const readerFor = readerBinder(own, "deserialize");
  return withSide<RichCodec["deserialize"]>((input, options) => read(bytesOf(input), readerFor(options)), {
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
  } satisfies ReadingSide);
}

function parseWith(own: object): RichCodec["parse"] {
  const readerFor = readerBinder(own, "parse");
  return (text, options) => read(payloadInText(text), readerFor(options));
}

function deserializeFromWith(own: object): RichCodec["deserializeFrom"] {
  const readerFor = readerBinder(own, "deserializeFrom");
  return (input, offset = 0, options = undefined) => {
    const { settings, revivers } = readerFor(options);
    return decodeFrom(input, offset, settings, (bytes) => decodeFirst(bytes, settings, revivers));
  };
}

function deserializeAsyncWith(own: object): RichCodec["deserializeAsync"] {
  const readerFor = readerBinder(own, "deserializeAsync");
  return async (input, options) => {
    const { settings, revivers } = readerFor(options);
    return decodeAsync(bytesOf(input), settings, revivers) as Promise<never>;
  };
}

function deserializeFromStreamWith(own: object): RichCodec["deserializeFromStream"] {
  const families = [...RICH_READ_FAMILIES, SIGNAL];
  return async (source, options) =>
    valueFrom(source, merged(own, resolveOptions(options, "deserializeFromStream", families))) as Promise<never>;
}

/** Makes a codec that restores the given classes, and has the given options in each call. */
export function createCodec<Types>(options?: RichCodecOptions<Types>): RichCodec {
  const resolved = resolveOptions(options, "createCodec", [...RICH_WRITE_FAMILIES, ...RICH_READ_FAMILIES]);
  const { types, shapes, redact, unredacted } = resolved;
  // Every list is copied, so that a later change to it does not reach the codec.
  const own: object = merged(resolved, {
    types: types && registryOf(types),
    shapes: knownShapesOf(shapes),
    redact: Array.isArray(redact) ? [...redact] : redact,
    unredacted: unredacted && [...unredacted],
  });
  return {
    serialize: serializeWith(own),
    stringify: stringifyWith(own),
    serializeAsync: serializeAsyncWith(own),
    serializeToStream: serializeToStreamWith(own),
    deserialize: deserializeWith(own),
    parse: parseWith(own),
    deserializeFrom: deserializeFromWith(own),
    deserializeAsync: deserializeAsyncWith(own),
    deserializeFromStream: deserializeFromStreamWith(own),
  };
}

/**
 * Encodes a value so that it comes back equal. An Error always gets through, without its credentials.
 *
 * @throws {DataCloneError} with the path of a part that would not come back equal, and what to do about it.
 */
export const serialize: RichCodec["serialize"] = /* @__PURE__ */ serializeWith(NO_OPTIONS);

/** The payload of `serialize` as base64 text. */
export const stringify: RichCodec["stringify"] = /* @__PURE__ */ stringifyWith(NO_OPTIONS);

/**
 * Decodes a payload of rich mode, of the core or of `v8.serialize`, which it tells apart by the first bytes.
 *
 * @throws {DecodeError} for bytes that are not exactly one valid payload.
 */
export const deserialize: RichCodec["deserialize"] = /* @__PURE__ */ deserializeWith(NO_OPTIONS);

/** Like `serialize`, and also writes Blobs, Files and CryptoKeys. */
export const serializeAsync: RichCodec["serializeAsync"] = /* @__PURE__ */ serializeAsyncWith(NO_OPTIONS);

/** Like `deserialize`, and also reads CryptoKeys. */
export const deserializeAsync: RichCodec["deserializeAsync"] = /* @__PURE__ */ deserializeAsyncWith(NO_OPTIONS);

/** Like `deserialize`, for the payload at `offset`, which other bytes may follow. */
export const deserializeFrom: RichCodec["deserializeFrom"] = /* @__PURE__ */ deserializeFromWith(NO_OPTIONS);

/** Decodes the text that `stringify` made. */
export const parse: RichCodec["parse"] = /* @__PURE__ */ parseWith(NO_OPTIONS);

/**
 * Writes one payload of any size as a stream. The value is taken as it is at the call, unless `immutable` is set, with which it
 * is walked as the stream is read. A value that is refused errors the stream.
 */
export const serializeToStream: RichCodec["serializeToStream"] = /* @__PURE__ */ serializeToStreamWith(NO_OPTIONS);

/** Reads one payload from a stream or an async iterable of bytes, a slice at a time. `maxBytes` defaults to 256 MiB. */
export const deserializeFromStream: RichCodec["deserializeFromStream"] =
  /* @__PURE__ */ deserializeFromStreamWith(NO_OPTIONS);

/** The default codec of logs and journals. */
export const RICH: Codec = { serialize, deserialize };
