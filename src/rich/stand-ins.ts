// Shows and rewrites payloads without the classes of whoever wrote them.

import type { Format } from "../core/format.ts";
import { NO_READ_HOOKS, type ReadHooks } from "../core/hooks.ts";
import { Fact } from "../formats/bun/tags.ts";
import { SYMBOL_TYPE } from "./annex.ts";
import { type Resolver, readingAnnex } from "./annex-reader.ts";
import { richEncoder } from "./format.ts";
import { rulesOf } from "./policy.ts";
import { type Registered, Registry } from "./registry.ts";
import type { Stored } from "./restorers.ts";
import { standardTypeNamed } from "./standard-types.ts";
import { TypeFinder } from "./type-finder.ts";

function addStandIn(registry: Registry, { name, fact, version }: Stored, base: object): Registered {
  class StandIn {
    declare value: unknown;
  }
  Object.defineProperty(StandIn, "name", { value: name });
  Object.setPrototypeOf(StandIn.prototype, base);
  if (fact === Fact.Instance) return registry.add(name, { class: StandIn, version });
  return registry.add(name, {
    class: StandIn,
    version,
    create: () => new StandIn(),
    encode: ({ value }: StandIn) => value,
    decode: (value: unknown, created: StandIn) => Object.assign(created, { value }),
  });
}

/** Adds rich mode to a format, with an empty class for each type that it reads, which it then also writes. */
export function withStandIns({ encode, decode }: Format): Format & { types: TypeFinder } {
  const registry = new Registry();
  const made = new Map<string, Registered>();
  function find(stored: Stored): Registered | undefined {
    if (stored.name === SYMBOL_TYPE) return standardTypeNamed(stored.name, undefined);
    const base: object = Object.getPrototypeOf(stored.target);
    const key = `${stored.fact} ${stored.version} ${base.constructor.name} ${stored.name}`;
    const registered = made.get(key) ?? addStandIn(registry, stored, base);
    made.set(key, registered);
    return registered;
  }
  const resolver: Resolver = { find, keepsUnknown: false };
  const rules = { ...rulesOf({}, {}), carriesTraits: true };
  const types = new TypeFinder(registry);
  return {
    types,
    encode: richEncoder(encode, types, () => rules),
    decode: (bytes, options, outer: ReadHooks = NO_READ_HOOKS) => decode(bytes, options, readingAnnex(resolver, outer)),
  };
}

/** Reads the standard view, and calls `onAnnex` if there is more. */
export function noticingAnnex({ decode }: Format, onAnnex: () => void): Format["decode"] {
  return (bytes, options, outer: ReadHooks = NO_READ_HOOKS): unknown =>
    decode(bytes, options, {
      ...outer,
      readAnnex(root: unknown): unknown {
        onAnnex();
        return root;
      },
    });
}
