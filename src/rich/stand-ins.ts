// Shows and rewrites payloads without the classes of whoever wrote them.

import { Fact } from "../bun/tags.ts";
import type { Format } from "../core/format.ts";
import { NO_READ_HOOKS, type ReadHooks } from "../core/hooks.ts";
import { richDecoder, richEncoder } from "./format.ts";
import { type Registered, Registry, type Resolver } from "./registry.ts";

function addStandIn(registry: Registry, name: string, fact: Fact, base: object): Registered {
  class StandIn {
    declare value: unknown;
  }
  Object.defineProperty(StandIn, "name", { value: name });
  Object.setPrototypeOf(StandIn.prototype, base);
  if (fact === Fact.Instance) return registry.add(name, StandIn);
  return registry.add(name, {
    class: StandIn,
    create: () => new StandIn(),
    encode: ({ value }: StandIn) => value,
    decode: (value: unknown, created: StandIn) => Object.assign(created, { value }),
  });
}

/** Rich mode with an empty class for each name that it reads, which it then also writes. */
export function withStandIns({ encode, decode }: Format): Format {
  const registry = new Registry();
  const made = new Map<string, Registered>();
  const resolve: Resolver = (name, fact, target) => {
    const base: object = Object.getPrototypeOf(target);
    const key = `${fact} ${base.constructor.name} ${name}`;
    const registered = made.get(key) ?? addStandIn(registry, name, fact, base);
    made.set(key, registered);
    return registered;
  };
  return { encode: richEncoder(encode, registry, {}), decode: richDecoder(decode, resolve) };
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
