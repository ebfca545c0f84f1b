export { deserialize } from "./decode/payload.ts";
export { serialize, serializeInto } from "./encode/serialize.ts";
export { DataCloneError, type DataCloneErrorCode, DecodeError, type DecodeErrorCode } from "./format/errors.ts";
export type { BinaryInput, Codec, DeserializeOptions, Limits, SerializeOptions } from "./format/options.ts";
