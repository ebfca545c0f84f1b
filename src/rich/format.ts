import { decode } from "../bun/decode/payload.ts";
import { encode } from "../bun/encode/payload.ts";
import type { Format, Payload } from "../core/format.ts";
import { NO_READ_HOOKS, NO_WRITE_HOOKS, type ReadHooks, type WriteHooks } from "../core/hooks.ts";
import type { SerializeOptions } from "../core/options.ts";
import { readingAnnex } from "./annex-reader.ts";
import { AnnexWriter, type OnUncloneable } from "./annex-writer.ts";
import type { Registry, Resolver } from "./registry.ts";

/** Options for writing in rich mode. One given with a call overrides the codec's own. */
export interface RichSerializeOptions extends SerializeOptions {
  /** Returns what to write in place of a value that cannot be cloned, or `undefined` to leave it out. */
  onUncloneable?: OnUncloneable;
}

/** Bun's format with the annex. */
export function richFormat(
  registry: Registry,
  { onUncloneable }: RichSerializeOptions,
  resolve: Resolver = (name) => registry.named(name),
): Format {
  const alone = readingAnnex(resolve, NO_READ_HOOKS);
  return {
    encode: (value, options: RichSerializeOptions, outer: WriteHooks = NO_WRITE_HOOKS): Payload =>
      encode(value, options, new AnnexWriter(registry, options.onUncloneable ?? onUncloneable, outer)),
    decode: (bytes, options, outer?: ReadHooks): unknown =>
      decode(bytes, options, outer === undefined ? alone : readingAnnex(resolve, outer)),
  };
}
