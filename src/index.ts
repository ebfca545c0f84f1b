export { DataCloneError, type DataCloneErrorCode, DecodeError, type DecodeErrorCode } from "./core/errors.ts";
export type { Decoded } from "./core/format.ts";
export type { BinaryInput, Codec, CodecOptions, DeserializeOptions, Limits, SerializeOptions } from "./core/options.ts";
export type { Bytes } from "./core/platform.ts";
export type { CoreReceived as Received, CoreSerializable as Serializable } from "./core/types.ts";
export { type CloneOptions, clone } from "./formats/clone.ts";
export {
  deserialize,
  deserializeAsync,
  deserializeFrom,
  parse,
  serialize,
  serializeAsync,
  serializeInto,
  stringify,
} from "./formats/core.ts";
