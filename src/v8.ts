import { deserialize, deserializeFrom, serialize } from "./formats/v8-codec.ts";
import { deserialize as deserializeAny } from "./rich/codec.ts";

export type { V8SerializeOptions } from "./formats/v8-codec.ts";
export { deserialize, deserializeAny, deserializeFrom, serialize };

/** The same functions, for `import v8 from "clonewire/v8"`. */
export default { deserialize, deserializeAny, deserializeFrom, serialize };
