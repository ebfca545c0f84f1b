import type { Format, Payload } from "../core/format.ts";
import { NO_READ_HOOKS, NO_WRITE_HOOKS, type ReadHooks, type WriteHooks } from "../core/hooks.ts";
import { choiceOption, type SerializeOptions } from "../core/options.ts";
import { readingAnnex } from "./annex-reader.ts";
import { AnnexWriter } from "./annex-writer.ts";
import { type Policy, UNREGISTERED_RULES } from "./policy.ts";
import type { Registry, Resolver } from "./registry.ts";

/** Options for writing in rich mode. One given with a call overrides the codec's own. */
export interface RichSerializeOptions extends SerializeOptions, Policy {}

function merged(own: Policy, call: Policy): Policy {
  return {
    onUncloneable: call.onUncloneable ?? own.onUncloneable,
    onOmitted: call.onOmitted ?? own.onOmitted,
    unregistered: choiceOption("unregistered", call.unregistered ?? own.unregistered, UNREGISTERED_RULES),
  };
}

/** Adds the writing of the annex to `encode`. */
export function richEncoder(encode: Format["encode"], registry: Registry, policy: Policy): Format["encode"] {
  const own = merged(policy, {});
  return (value, options: RichSerializeOptions, outer: WriteHooks = NO_WRITE_HOOKS): Payload =>
    encode(value, options, new AnnexWriter(registry, merged(own, options), outer));
}

/** Adds the reading of the annex to `decode`. */
export function richDecoder(decode: Format["decode"], resolve: Resolver): Format["decode"] {
  return (bytes, options, outer: ReadHooks = NO_READ_HOOKS): unknown =>
    decode(bytes, options, readingAnnex(resolve, outer));
}
