import { decodeAsync } from "../bun/host/deserialize.ts";
import { encodeAsync } from "../bun/host/serialize.ts";
import { finish } from "../bytes/memory.ts";
import { bytesOf } from "../bytes/reader.ts";
import { type Format, offeredHooks } from "../core/format.ts";
import { type BinaryInput, type Codec, type DeserializeOptions, NO_OPTIONS } from "../core/options.ts";
import type { OnUncloneable } from "./annex-writer.ts";
import { type RichSerializeOptions, richFormat } from "./format.ts";
import { type Class, type CustomType, Registry } from "./registry.ts";

/** What `createCodec` takes. `Types` maps each name to the type of its instances, and is inferred. */
export interface RichCodecOptions<Types> {
  /** By the name that is stored: a class to restore by its prototype, or a class with `encode` and `decode`. */
  types?: { [Name in keyof Types]: Class<Types[Name]> | CustomType<Types[Name]> };
  /** Returns what to write in place of a value that cannot be cloned, or `undefined` to leave it out. */
  onUncloneable?: OnUncloneable;
}

/** The core's four functions, with whole errors and registered types. Each works detached from this object. */
export interface RichCodec extends Codec {
  /** Returns bytes that the caller owns. */
  serialize(value: unknown, options?: RichSerializeOptions): Uint8Array<ArrayBuffer>;
  /** Also writes Blobs, Files and CryptoKeys. */
  serializeAsync(value: unknown, options?: RichSerializeOptions): Promise<Uint8Array<ArrayBuffer>>;
  /** Also reads CryptoKeys. */
  deserializeAsync(input: BinaryInput, options?: DeserializeOptions): Promise<unknown>;
}

export function codecOf({ encode, decode }: Format): RichCodec {
  return {
    serialize: (value, options) => finish(encode(value, options ?? NO_OPTIONS, offeredHooks(options))),
    deserialize: (input, options) => decode(bytesOf(input), options ?? NO_OPTIONS, offeredHooks(options)),
    serializeAsync: (value, options) => encodeAsync(encode, value, options),
    deserializeAsync: (input, options) => decodeAsync(decode, input, options),
  };
}

/** Makes a codec that keeps whole errors and restores the given classes. Nothing else is ever constructed by name. */
export function createCodec<Types>({ types, onUncloneable, ...others }: RichCodecOptions<Types> = {}): RichCodec {
  const [stray] = Object.keys(others);
  if (stray !== undefined) throw new TypeError(`createCodec takes types and onUncloneable, not ${stray}`);
  if (Array.isArray(types))
    throw new TypeError("types must map names to classes, as in { Point }, since a minifier renames classes");
  const registry = new Registry();
  for (const [name, type] of Object.entries(types ?? {})) registry.add(name, type as Class<unknown>);
  return codecOf(richFormat(registry, { onUncloneable }));
}

export const wholeErrors: RichCodec = /* @__PURE__ */ createCodec();

/** Like the core's `serialize`, and keeps whole errors, in an annex that other readers pass over. */
export function serialize(value: unknown, options?: RichSerializeOptions): Uint8Array<ArrayBuffer> {
  return wholeErrors.serialize(value, options);
}

/** Like the core's `deserialize`, and restores whole errors from the annex. */
export function deserialize<T = unknown>(input: BinaryInput, options?: DeserializeOptions): T {
  return wholeErrors.deserialize(input, options) as T;
}
