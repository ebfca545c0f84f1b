export type { OnUncloneable } from "./rich/annex-writer.ts";
export { createCodec, deserialize, type RichCodec, type RichCodecOptions, serialize } from "./rich/codec.ts";
export type { RichSerializeOptions } from "./rich/format.ts";
export { type Class, type CustomType, customType } from "./rich/registry.ts";
