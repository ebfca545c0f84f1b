import { bytesOf } from "../bytes/reader.ts";
import { DataCloneError } from "../core/errors.ts";
import { type Format, OFFER, type Payload } from "../core/format.ts";
import type { ReadHooks, WriteHooks } from "../core/hooks.ts";
import {
  type Codec,
  type CodecOptions,
  type DeserializeOptions,
  MAX_BYTES,
  type SerializeOptions,
} from "../core/options.ts";
import { readSettingsOf, writeSettingsOf } from "../walk/settings.ts";
import { decode } from "./bun/decode/payload.ts";
import { encode } from "./bun/encode/payload.ts";
import { formatSettingsOf } from "./bun/encode/settings.ts";
import { ENVELOPE_MAGIC, hasMagic, versionOf } from "./bun/layout.ts";
import { Version } from "./bun/tags.ts";

export const BUN_FORMAT: Format = { encode, decode };

/** Bytes that are finished already. */
export function payloadOf(bytes: Uint8Array, isObedient: boolean = true): Payload {
  return {
    hasEnvelope: hasMagic(bytes, 0, ENVELOPE_MAGIC),
    isObedient,
    measure: (): number => bytes.length,
    copyTo: (target, offset): void => target.set(bytes, offset),
    release(): void {},
  };
}

function encodeWith(codec: Codec, value: unknown, options: SerializeOptions, hooks: WriteHooks | undefined): Payload {
  let isTaken = hooks === undefined;
  const offer = (): WriteHooks | undefined => {
    isTaken = true;
    return hooks;
  };
  const bytes = bytesOf(
    codec.serialize(value, isTaken ? options : ({ ...options, [OFFER]: offer } as SerializeOptions)),
  );
  const { maxBytes = MAX_BYTES, maxVersion = Version.CauseTag } = options;
  // The reader holds the codec to this limit, whether or not the codec knows of it.
  if (bytes.length > maxBytes) throw new DataCloneError("LIMIT", `the payload exceeds ${maxBytes} bytes`, "value");
  return payloadOf(bytes, isTaken && versionOf(bytes) <= maxVersion);
}

/** Refuses a bad option for writing or reading now, rather than at the first value. */
export function checkOptions(options: CodecOptions): void {
  if (!options.codec && (options as { types?: unknown }).types !== undefined)
    throw new TypeError("types is not an option here: pass codec: createCodec({ types })");
  formatSettingsOf(options);
  writeSettingsOf(options);
  readSettingsOf(options);
}

/** The one place where the `codec` option is resolved. Without a codec, the format is Bun's. */
export function formatOf(codec: Codec | undefined): Format {
  if (codec === undefined || codec === null) return BUN_FORMAT;
  return {
    encode: (value, options, hooks?: WriteHooks): Payload => encodeWith(codec, value, options, hooks),
    decode: (bytes, options, hooks?: ReadHooks): unknown =>
      codec.deserialize(bytes, hooks ? ({ ...options, [OFFER]: () => hooks } as DeserializeOptions) : options),
  };
}
