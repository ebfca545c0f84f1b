export { type CloneOptions, clone } from "./bun/clone.ts";
export { deserialize, deserializeFrom } from "./bun/decode/payload.ts";
export { serialize, serializeInto } from "./bun/encode/serialize.ts";
export { deserializeAsync } from "./bun/host/deserialize.ts";
export { serializeAsync } from "./bun/host/serialize.ts";
export { parse, stringify } from "./bun/text.ts";
export { DataCloneError, type DataCloneErrorCode, DecodeError, type DecodeErrorCode } from "./core/errors.ts";
export type { Decoded } from "./core/format.ts";
export type { BinaryInput, Codec, CodecOptions, DeserializeOptions, Limits, SerializeOptions } from "./core/options.ts";
