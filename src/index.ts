export { deserializeAsync } from "./async/deserialize.ts";
export { serializeAsync } from "./async/serialize.ts";
export { deserialize } from "./decode/payload.ts";
export { serialize, serializeInto } from "./encode/serialize.ts";
export { DataCloneError, type DataCloneErrorCode, DecodeError, type DecodeErrorCode } from "./format/errors.ts";
export type { CodecOptions } from "./format/message-options.ts";
export type { BinaryInput, Codec, DeserializeOptions, Limits, SerializeOptions } from "./format/options.ts";
export { type CloneOptions, clone } from "./transport/clone.ts";
