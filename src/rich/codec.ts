import { decode, decodeAt } from "../bun/decode/payload.ts";
import { encode } from "../bun/encode/payload.ts";
import { decodeAsync } from "../bun/host/deserialize.ts";
import { encodeAsync } from "../bun/host/serialize.ts";
import { fromBase64, toBase64 } from "../bytes/base64.ts";
import { finish } from "../bytes/memory.ts";
import { bytesOf } from "../bytes/reader.ts";
import { type Decoded, type Format, offeredHooks } from "../core/format.ts";
import { NO_READ_HOOKS } from "../core/hooks.ts";
import { type BinaryInput, type Codec, type DeserializeOptions, NO_OPTIONS } from "../core/options.ts";
import { readingAnnex } from "./annex-reader.ts";
import { type RichSerializeOptions, richDecoder, richEncoder } from "./format.ts";
import type { Policy } from "./policy.ts";
import { type Class, type CustomType, Registry, type Resolver } from "./registry.ts";
import { standardTypeNamed } from "./standard-types.ts";

/** What `createCodec` takes. `Types` maps each name to the type of its instances, and is inferred. */
export interface RichCodecOptions<Types> extends Policy {
  /** By the name that is stored: a class to restore by its prototype, or a class with `encode` and `decode`. */
  types?: { [Name in keyof Types]: Class<Types[Name]> | CustomType<Types[Name]> };
}

/** The core's functions, with whole errors and registered types. Each works detached from this object. */
export interface RichCodec extends Codec {
  /** Returns bytes that the caller owns. */
  serialize(value: unknown, options?: RichSerializeOptions): Uint8Array<ArrayBuffer>;
  /** Returns a value that shares no memory with `input`, unless `binary` is `"view"`. */
  deserialize<T = unknown>(input: BinaryInput, options?: DeserializeOptions): T;
  /** Reads the payload at `offset`, which other bytes may follow. */
  deserializeFrom<T = unknown>(input: BinaryInput, offset?: number, options?: DeserializeOptions): Decoded<T>;
  /** The same payload as base64 text. */
  stringify(value: unknown, options?: RichSerializeOptions): string;
  /** Decodes the text that `stringify` made. */
  parse<T = unknown>(text: string, options?: DeserializeOptions): T;
  /** Also writes Blobs, Files and CryptoKeys. */
  serializeAsync(value: unknown, options?: RichSerializeOptions): Promise<Uint8Array<ArrayBuffer>>;
  /** Also reads CryptoKeys. */
  deserializeAsync<T = unknown>(input: BinaryInput, options?: DeserializeOptions): Promise<T>;
}

type Writing = Pick<RichCodec, "serialize" | "stringify" | "serializeAsync">;
type Reading = Omit<RichCodec, keyof Writing>;

// The two halves of a codec are made apart, so that a bundle that only reads holds no writer.
function writingWith(registry: Registry, policy: Policy): Writing {
  const write: Format["encode"] = richEncoder(encode, registry, policy);
  const serialize: Writing["serialize"] = (value, options) =>
    finish(write(value, options ?? NO_OPTIONS, offeredHooks(options)));
  return {
    serialize,
    stringify: (value, options) => toBase64(serialize(value, options)),
    serializeAsync: (value, options) => encodeAsync(write, value, options),
  };
}

function readingWith(resolve: Resolver): Reading {
  const read = richDecoder(decode, resolve);
  const deserialize: Reading["deserialize"] = (input, options) =>
    read(bytesOf(input), options ?? NO_OPTIONS, offeredHooks(options)) as never;
  return {
    deserialize,
    deserializeFrom: (input, offset = 0, options) =>
      decodeAt(input, offset, options, readingAnnex(resolve, NO_READ_HOOKS)),
    parse: (text, options) => deserialize(fromBase64(text), options),
    deserializeAsync: (input, options) => decodeAsync(read, input, options) as Promise<never>,
  };
}

/** Makes a codec that keeps whole errors and restores the given classes. Nothing else is ever constructed by name. */
export function createCodec<Types>({
  types,
  onUncloneable,
  onOmitted,
  unregistered,
  ...others
}: RichCodecOptions<Types> = {}): RichCodec {
  const [stray] = Object.keys(others);
  if (stray !== undefined)
    throw new TypeError(`createCodec takes types, onUncloneable, onOmitted and unregistered, not ${stray}`);
  if (Array.isArray(types))
    throw new TypeError("types must map names to classes, as in { Point }, since a minifier renames classes");
  const registry = new Registry();
  for (const [name, type] of Object.entries(types ?? {})) registry.add(name, type as Class<unknown>);
  return {
    ...writingWith(registry, { onUncloneable, onOmitted, unregistered }),
    ...readingWith((name) => registry.named(name) ?? standardTypeNamed(name)),
  };
}

export const wholeErrors: RichCodec = /* @__PURE__ */ createCodec();

/** Like the core's `serialize`, and keeps whole errors, in an annex that other readers pass over. */
export function serialize(value: unknown, options?: RichSerializeOptions): Uint8Array<ArrayBuffer> {
  return wholeErrors.serialize(value, options);
}

/** Like the core's `deserialize`, and restores whole errors from the annex. */
export function deserialize<T = unknown>(input: BinaryInput, options?: DeserializeOptions): T {
  return decode(bytesOf(input), options, readingAnnex(standardTypeNamed, offeredHooks(options) ?? NO_READ_HOOKS)) as T;
}

/** Like the core's `deserializeFrom`, and restores whole errors from the annex. */
export function deserializeFrom<T = unknown>(
  input: BinaryInput,
  offset: number = 0,
  options?: DeserializeOptions,
): Decoded<T> {
  return decodeAt(input, offset, options, readingAnnex(standardTypeNamed, NO_READ_HOOKS));
}

/** The payload of `serialize` as base64 text. */
export function stringify(value: unknown, options?: RichSerializeOptions): string {
  return wholeErrors.stringify(value, options);
}

/** Decodes the text that `stringify` made. */
export function parse<T = unknown>(text: string, options?: DeserializeOptions): T {
  return deserialize<T>(fromBase64(text), options);
}
