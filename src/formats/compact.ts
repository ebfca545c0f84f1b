// The compact format alone, for code that must load no other. A bundler takes in all that `table.ts` imports, used or not,
// as soon as any lazily loaded part of a page needs it.

export { decode as decodeCompact, decodeIfLarge, LARGE_BYTES } from "./compact/decode/payload.ts";
export { encodeInSlices } from "./compact/encode/slices.ts";
export { encode as encodeCompact } from "./compact/encode/walker.ts";
export { isShape, knownShapesOf, type Shapes } from "./compact/known-shapes.ts";
export { MAX_DECLARATION_BYTES, ShapeReceiver, ShapeSender } from "./compact/shared-shapes.ts";
