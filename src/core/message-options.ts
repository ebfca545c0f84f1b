import { type Codec, limitOption, type SerializeOptions } from "./options.ts";

/** Options for streams, ports, channels and logs. */
export interface CodecOptions extends SerializeOptions {
  /** Encodes and decodes in place of the core: `clonewire/rich`, or what `createCodec` returns. */
  codec?: Codec;
}

/** The default `maxBytes` of a frame or log record: 256 MiB. */
const MAX_MESSAGE_BYTES = 0x1000_0000;

/** Fills in the default `maxBytes` for framed payloads. */
export function withMessageLimit<T extends CodecOptions>(options: T): T & { maxBytes: number } {
  return { ...options, maxBytes: limitOption("maxBytes", options.maxBytes, MAX_MESSAGE_BYTES) };
}
