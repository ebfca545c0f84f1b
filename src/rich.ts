export {
  createCodec,
  deserialize,
  deserializeFrom,
  parse,
  type RichCodec,
  type RichCodecOptions,
  serialize,
  stringify,
} from "./rich/codec.ts";
export type { RichSerializeOptions } from "./rich/format.ts";
export type { OnUncloneable } from "./rich/policy.ts";
export { type Class, type ClassType, type CustomType, customType, type TypeTable } from "./rich/registry.ts";
export type { RichDeserializeOptions } from "./rich/resolver.ts";
