import { badOption, choiceOption, type DeserializeOptions } from "../core/options.ts";
import { Fact } from "../formats/bun/tags.ts";
import type { Resolver } from "./annex-reader.ts";
import type { Registered, Registry } from "./registry.ts";
import type { Stored } from "./restorers.ts";
import { standardTypeNamed, withStandardDecode } from "./standard-types.ts";

/** What a reader does about types that it lacks. */
export interface ReadPolicy {
  /**
   * What becomes of an object whose class, or version of its class, the reader does not know. `"refuse"` (the default)
   * throws, and `"plain"` gives the standard view of that one object.
   */
  unknownTypes?: "refuse" | "plain";
  /** A polyfill's `Temporal`, which is used in place of the runtime's own. */
  temporal?: object;
}

/** Options for reading in rich mode. One given with a call overrides the codec's own. */
export interface RichDeserializeOptions extends DeserializeOptions, ReadPolicy {}

export const READ_POLICY_KEYS: readonly (keyof ReadPolicy)[] = ["unknownTypes", "temporal"];

/** What is given with a `call` overrides the codec's `own` policy. */
export function resolverOf(registry: Registry | undefined, own: ReadPolicy, call: ReadPolicy): Resolver {
  const temporal = call.temporal ?? own.temporal;
  if (temporal !== undefined && !("Instant" in Object(temporal)))
    badOption("temporal", temporal, "the Temporal object of a polyfill");
  return {
    keepsUnknown: choiceOption("unknownTypes", call.unknownTypes ?? own.unknownTypes, ["refuse", "plain"]) === "plain",
    find({ name, fact }: Stored): Registered | undefined {
      const registered = registry?.named(name);
      if (registered === undefined) return standardTypeNamed(name, temporal);
      return fact === Fact.Encoded && registered.custom === undefined ? withStandardDecode(registered) : registered;
    },
  };
}
