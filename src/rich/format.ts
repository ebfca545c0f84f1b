import { decode } from "../bun/decode/payload.ts";
import { encode } from "../bun/encode/payload.ts";
import type { Format, Payload } from "../core/format.ts";
import { NO_READ_HOOKS, NO_WRITE_HOOKS, type ReadHooks, type WriteHooks } from "../core/hooks.ts";
import { choiceOption, type SerializeOptions } from "../core/options.ts";
import { readingAnnex } from "./annex-reader.ts";
import { AnnexWriter } from "./annex-writer.ts";
import { type Policy, UNREGISTERED_RULES } from "./policy.ts";
import type { Registry, Resolver } from "./registry.ts";
import { standardTypeNamed } from "./standard-types.ts";

/** Options for writing in rich mode. One given with a call overrides the codec's own. */
export interface RichSerializeOptions extends SerializeOptions, Policy {}

function merged(own: Policy, call: Policy): Policy {
  return {
    onUncloneable: call.onUncloneable ?? own.onUncloneable,
    onOmitted: call.onOmitted ?? own.onOmitted,
    unregistered: choiceOption("unregistered", call.unregistered ?? own.unregistered, UNREGISTERED_RULES),
  };
}

/** Bun's format with the annex. */
export function richFormat(
  registry: Registry,
  policy: Policy,
  resolve: Resolver = (name) => registry.named(name) ?? standardTypeNamed(name),
): Format {
  const own = merged(policy, {});
  const alone = readingAnnex(resolve, NO_READ_HOOKS);
  return {
    encode: (value, options: RichSerializeOptions, outer: WriteHooks = NO_WRITE_HOOKS): Payload =>
      encode(value, options, new AnnexWriter(registry, merged(own, options), outer)),
    decode: (bytes, options, outer?: ReadHooks): unknown =>
      decode(bytes, options, outer === undefined ? alone : readingAnnex(resolve, outer)),
  };
}
