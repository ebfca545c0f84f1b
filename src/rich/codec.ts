import { fromBase64, toBase64 } from "../bytes/base64.ts";
import { finish } from "../bytes/memory.ts";
import { bytesOf } from "../bytes/reader.ts";
import { type Decoded, type Format, offeredHooks } from "../core/format.ts";
import { NO_READ_HOOKS, type ReadHooks } from "../core/hooks.ts";
import { type BinaryInput, type Codec, NO_OPTIONS } from "../core/options.ts";
import type { Bytes } from "../core/platform.ts";
import { decode, decodeAt } from "../formats/bun/decode/payload.ts";
import { encode } from "../formats/bun/encode/payload.ts";
import { decodeAsync } from "../formats/bun/host/deserialize.ts";
import { encodeAsync } from "../formats/bun/host/serialize.ts";
import { readingAnnex } from "./annex-reader.ts";
import { type RichSerializeOptions, richEncoder, rulesReader } from "./format.ts";
import { POLICY_KEYS, type Policy } from "./policy.ts";
import { Registry, type TypeTable } from "./registry.ts";
import { READ_POLICY_KEYS, type ReadPolicy, type RichDeserializeOptions, resolverOf } from "./resolver.ts";
import { TypeFinder } from "./type-finder.ts";

/** What `createCodec` takes. `Types` maps each name to the type of its instances, and is inferred. */
export interface RichCodecOptions<Types> extends Policy, ReadPolicy {
  /** By the name that is stored: a class to restore by its prototype, or an object with the class and more about it. */
  types?: TypeTable<Types>;
}

/** The core's functions, with whole errors and registered types. Each works detached from this object. */
export interface RichCodec extends Codec {
  /** Returns bytes that the caller owns. */
  serialize(value: unknown, options?: RichSerializeOptions): Bytes;
  /** Returns a value that shares no memory with `input`, unless `binary` is `"view"`. */
  deserialize<T = unknown>(input: BinaryInput, options?: RichDeserializeOptions): T;
  /** Reads the payload at `offset`, which other bytes may follow. */
  deserializeFrom<T = unknown>(input: BinaryInput, offset?: number, options?: RichDeserializeOptions): Decoded<T>;
  /** The same payload as base64 text. */
  stringify(value: unknown, options?: RichSerializeOptions): string;
  /** Decodes the text that `stringify` made. */
  parse<T = unknown>(text: string, options?: RichDeserializeOptions): T;
  /** Also writes Blobs, Files and CryptoKeys. */
  serializeAsync(value: unknown, options?: RichSerializeOptions): Promise<Bytes>;
  /** Also reads CryptoKeys. */
  deserializeAsync<T = unknown>(input: BinaryInput, options?: RichDeserializeOptions): Promise<T>;
}

type Writer = Pick<RichCodec, "serialize" | "stringify" | "serializeAsync">;
type Reader = Omit<RichCodec, keyof Writer>;

function writerWith(registry: Registry, policy: Policy): Writer {
  const write = richEncoder(encode, new TypeFinder(registry), rulesReader(policy));
  const serialize: Writer["serialize"] = (value, options) =>
    finish(write(value, options ?? NO_OPTIONS, offeredHooks(options)));
  return {
    serialize,
    stringify: (value, options) => toBase64(serialize(value, options)),
    serializeAsync: (value, options) => encodeAsync(write, value, options),
  };
}

type HooksMaker = (options: RichDeserializeOptions | undefined, outer: ReadHooks | undefined) => ReadHooks;

function hooksMakerFor(registry: Registry | undefined, policy: ReadPolicy): HooksMaker {
  const usual = readingAnnex(resolverOf(registry, policy, {}), NO_READ_HOOKS);
  return (options, outer) =>
    options || outer ? readingAnnex(resolverOf(registry, policy, options ?? {}), outer ?? NO_READ_HOOKS) : usual;
}

function readerWith(hooksFor: HooksMaker): Reader {
  const read: Format["decode"] = (bytes, options, outer) => decode(bytes, options, hooksFor(options, outer));
  const deserialize: Reader["deserialize"] = (input, options) =>
    decode(bytesOf(input), options, hooksFor(options, offeredHooks(options))) as never;
  return {
    deserialize,
    deserializeFrom: (input, offset = 0, options) => decodeAt(input, offset, options, hooksFor(options, undefined)),
    parse: (text, options) => deserialize(fromBase64(text), options),
    deserializeAsync: (input, options) => decodeAsync(read, input, options) as Promise<never>,
  };
}

/** Makes a codec that keeps whole errors and restores the given classes. Nothing else is ever constructed by name. */
export function createCodec<Types>({ types, ...policy }: RichCodecOptions<Types> = {}): RichCodec {
  const known: readonly string[] = [...POLICY_KEYS, ...READ_POLICY_KEYS];
  const stray = Object.keys(policy).find((key) => !known.includes(key));
  if (stray !== undefined) throw new TypeError(`createCodec takes types, ${known.join(", ")}, not ${stray}`);
  const registry = new Registry(types ?? {});
  return { ...writerWith(registry, policy), ...readerWith(hooksMakerFor(registry, policy)) };
}

// The functions below that read use no codec, so that a bundle that only reads holds no writer.
const plainHooksFor: HooksMaker = /* @__PURE__ */ hooksMakerFor(undefined, {});

export const wholeErrors: RichCodec = /* @__PURE__ */ createCodec();

/** Like the core's `serialize`, and keeps whole errors, in an annex that other readers pass over. */
export function serialize(value: unknown, options?: RichSerializeOptions): Bytes {
  return wholeErrors.serialize(value, options);
}

/** Like the core's `deserialize`, and restores whole errors from the annex. */
export function deserialize<T = unknown>(input: BinaryInput, options?: RichDeserializeOptions): T {
  return decode(bytesOf(input), options, plainHooksFor(options, offeredHooks(options))) as T;
}

/** Like the core's `deserializeFrom`, and restores whole errors from the annex. */
export function deserializeFrom<T = unknown>(
  input: BinaryInput,
  offset: number = 0,
  options?: RichDeserializeOptions,
): Decoded<T> {
  return decodeAt(input, offset, options, plainHooksFor(options, undefined));
}

/** The payload of `serialize` as base64 text. */
export function stringify(value: unknown, options?: RichSerializeOptions): string {
  return wholeErrors.stringify(value, options);
}

/** Decodes the text that `stringify` made. */
export function parse<T = unknown>(text: string, options?: RichDeserializeOptions): T {
  return deserialize<T>(fromBase64(text), options);
}
