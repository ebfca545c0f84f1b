export { DataCloneError, DecodeError } from "./core/errors.ts";
export type { RichReceived as Received, RichSerializable as Serializable } from "./core/types.ts";
export type { Shapes } from "./formats/compact.ts";
export {
  createCodec,
  deserialize,
  deserializeAsync,
  deserializeFrom,
  deserializeFromStream,
  parse,
  type RichCodec,
  type RichCodecOptions,
  serialize,
  serializeAsync,
  serializeToStream,
  stringify,
} from "./rich/codec.ts";
export type { RichDeserializeOptions } from "./rich/read-options.ts";
export type { OnUncloneable, RichSerializeOptions } from "./rich/rules.ts";
export { shapesOf } from "./rich/shapes-of.ts";
export type { FromStreamOptions, ToStreamOptions } from "./rich/streams.ts";
export { type Class, type ClassType, type CustomType, customType, type TypeTable } from "./rich/types/registry.ts";
