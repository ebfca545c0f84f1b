import { foreignBytes } from "../../../bytes/diagnosis.ts";
import { bytesOf, type Reader } from "../../../bytes/reader.ts";
import { type Decoded, offeredHooks } from "../../../core/format.ts";
import { type AnnexInput, NO_READ_HOOKS, type ReadHooks } from "../../../core/hooks.ts";
import type { BinaryInput, DeserializeOptions } from "../../../core/options.ts";
import { decodeFrom } from "../../../walk/payload-reader.ts";
import { Reusable } from "../../../walk/reusable.ts";
import { type ReadSettings, readSettingsOf } from "../../../walk/settings.ts";
import { ANNEX_MAGIC, ENVELOPE_MAGIC, hasMagic, NEWEST_POSSIBLE_VERSION } from "../layout.ts";
import { Version } from "../tags.ts";
import { type Decoder, STORE_IS_SHARED } from "./decoder.ts";
import { readEnvelope } from "./envelope.ts";
import { WalkingDecoder } from "./walking-decoder.ts";

const decoders: Reusable<Decoder> = /* @__PURE__ */ new Reusable(() => new WalkingDecoder());

export function readVersion(input: Reader): number {
  const at = input.offset;
  const { bytes, end } = input;
  if (bytes[at] === ENVELOPE_MAGIC[0] && bytes[at + 1] === ENVELOPE_MAGIC[1] && at + 1 < end)
    input.fail("UNSUPPORTED_VERSION", "expected version 1 of the Buffer envelope, and only one of those", at);
  // A version is a small `u32`, of which input that was cut short still has the start.
  for (let i = at; i < at + 4 && i < end; i++)
    if (bytes[i] > (i === at ? NEWEST_POSSIBLE_VERSION : 0)) throw foreignBytes(bytes.subarray(at, end), at);
  const version = input.u32();
  if (version < Version.Legacy || version > Version.CauseTag) {
    input.fail("UNSUPPORTED_VERSION", `expected format version 13 to 16, found ${version}`, at);
  }
  return version;
}

function annexInput(decoder: Decoder): AnnexInput {
  const { input } = decoder;
  return {
    offset: () => input.offset,
    peek: () => input.peek(),
    choice: (what, max) => input.choice(what, max),
    text: () => decoder.strings.read(),
    value: () => decoder.walk(),
  };
}

function checkEnd({ input, isWhole }: Decoder): void {
  if (isWhole && input.offset < input.end) input.fail("MALFORMED", "stray bytes follow the value", input.offset);
}

/** Steps over the magic of an annex, if one comes next. Among other bytes, only all of the magic counts. */
function takeAnnexMagic({ input, isWhole }: Decoder): boolean {
  const { bytes, offset, end } = input;
  if (!isWhole && !(offset + ANNEX_MAGIC.length <= end && hasMagic(bytes, offset, ANNEX_MAGIC))) return false;
  return input.takeMagic(ANNEX_MAGIC);
}

/** Without hooks that read the annex, `root` stands as it is. */
function readAnnex(decoder: Decoder, root: unknown): Decoded {
  const { input } = decoder;
  const version = input.u8();
  const body = input.take(input.u32());
  checkEnd(decoder);
  const end = input.offset;
  input.offset = body;
  input.end = end;
  decoder.version = Version.CauseTag;
  return { value: decoder.hooks.readAnnex(root, version, annexInput(decoder)), end };
}

function readPayload(decoder: Decoder): Decoded {
  const { input } = decoder;
  const isEnveloped = input.takeMagic(ENVELOPE_MAGIC);
  decoder.version = readVersion(input);
  const value = isEnveloped ? readEnvelope(decoder) : decoder.walk();
  if (input.offset < input.end && takeAnnexMagic(decoder)) return readAnnex(decoder, value);
  checkEnd(decoder);
  return { value, end: input.offset };
}

function read(
  bytes: Uint8Array,
  settings: ReadSettings,
  isWhole: boolean,
  hooks: ReadHooks,
  usesLane: boolean,
): Decoded {
  const decoder = decoders.take();
  try {
    decoder.hooks = hooks;
    return decoder.read(bytes, settings, isWhole, usesLane, readPayload);
  } catch (error) {
    if (error !== STORE_IS_SHARED) throw error;
    return read(bytes, { ...settings, binary: "copy" }, isWhole, hooks, usesLane);
  } finally {
    decoders.giveBack(decoder);
  }
}

/** Reads a whole payload. Tests turn `usesLane` off, to compare the fast lane with the general walker. */
export function decode(
  bytes: Uint8Array,
  options: DeserializeOptions | undefined,
  hooks: ReadHooks = NO_READ_HOOKS,
  usesLane: boolean = true,
): unknown {
  return read(bytes, readSettingsOf(options), true, hooks, usesLane).value;
}

/** Reads the payload at `offset`, which other bytes may follow. */
export function decodeAt<T>(
  input: BinaryInput,
  offset: number,
  options: DeserializeOptions | undefined,
  hooks: ReadHooks,
): Decoded<T> {
  return decodeFrom(input, offset, options, (bytes, settings) => read(bytes, settings, false, hooks, true));
}

/**
 * Decodes a payload of version 13 to 16, bare or in the Buffer envelope.
 *
 * @returns a value that shares no memory with `input`, unless `binary` is `"view"`.
 * @throws {DecodeError} for bytes that are not exactly one valid payload.
 */
export function deserialize<T = unknown>(input: BinaryInput, options?: DeserializeOptions): T {
  return decode(bytesOf(input), options, offeredHooks(options)) as T;
}

/**
 * Decodes the payload that starts at `offset`, which other bytes may follow. It is the counterpart of `serializeInto`.
 *
 * @returns the value, and the offset after the payload's last byte.
 * @throws {DecodeError} if no valid payload starts there. Its offset counts from the start of `input`.
 */
export function deserializeFrom<T = unknown>(
  input: BinaryInput,
  offset: number = 0,
  options?: DeserializeOptions,
): Decoded<T> {
  return decodeAt(input, offset, options, NO_READ_HOOKS);
}
