export { DataCloneError, type DataCloneErrorCode, DecodeError, type DecodeErrorCode } from "./core/errors.ts";
export type { Decoded } from "./core/format.ts";
export type { BinaryInput, Codec, CodecOptions, DeserializeOptions, Limits, SerializeOptions } from "./core/options.ts";
export { deserialize, deserializeFrom } from "./formats/bun/decode/payload.ts";
export { serialize, serializeInto } from "./formats/bun/encode/serialize.ts";
export { deserializeAsync } from "./formats/bun/host/deserialize.ts";
export { serializeAsync } from "./formats/bun/host/serialize.ts";
export { type CloneOptions, clone } from "./formats/clone.ts";
export { parse, stringify } from "./formats/core.ts";
