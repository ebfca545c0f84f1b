export { deserialize, deserializeFrom } from "./v8/decode/payload.ts";
export type { V8SerializeOptions } from "./v8/encode/encoder.ts";
export { serialize } from "./v8/encode/payload.ts";
