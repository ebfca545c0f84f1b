import type { Format, Payload } from "../core/format.ts";
import { NO_WRITE_HOOKS, type WriteHooks } from "../core/hooks.ts";
import { NO_OPTIONS, type SerializeOptions } from "../core/options.ts";
import { AnnexWriter } from "./annex-writer.ts";
import { type Policy, type Rules, rulesOf } from "./policy.ts";
import type { TypeFinder } from "./type-finder.ts";
import { Writing } from "./writing.ts";

/** Options for writing in rich mode. One given with a call overrides the codec's own. */
export interface RichSerializeOptions extends SerializeOptions, Policy {}

/** Makes the rules of a call from its options, and checks the codec's `own` policy at once. */
export function rulesReader(own: Policy): (call: Policy) => Rules {
  const defaults = rulesOf(own, NO_OPTIONS as Policy);
  return (call) => (call === NO_OPTIONS ? defaults : rulesOf(own, call));
}

/** Adds the writing of the annex to `encode`. */
export function richEncoder(
  encode: Format["encode"],
  types: TypeFinder,
  rulesFor: (call: Policy) => Rules,
): Format["encode"] {
  return (value, options: RichSerializeOptions, outer: WriteHooks = NO_WRITE_HOOKS): Payload =>
    encode(
      value,
      options.backingStores ? options : ({ __proto__: null, ...options, backingStores: "trim" } as SerializeOptions),
      new AnnexWriter(new Writing(types, rulesFor(options), options, outer)),
    );
}
