export { deserializeAny } from "./formats/table.ts";
export { deserialize, deserializeFrom } from "./formats/v8/decode/payload.ts";
export type { V8SerializeOptions } from "./formats/v8/encode/encoder.ts";
export { serialize } from "./formats/v8/encode/payload.ts";
