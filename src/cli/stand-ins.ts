// Shows and rewrites payloads without the classes of whoever wrote them.

import type { Revivers } from "../formats/table.ts";
import { reviversOf } from "../rich/reading.ts";
import type { Registered } from "../rich/types/registry.ts";
import { Registry } from "../rich/types/registry.ts";
import { reviverOf } from "../rich/types/resolver.ts";
import type { Stored } from "../walk/policy.ts";

function addStandIn(registry: Registry, { name, isEncoded, version, base }: Stored): Registered {
  class StandIn {
    declare value: unknown;
  }
  Object.defineProperty(StandIn, "name", { value: name });
  Object.setPrototypeOf(StandIn.prototype, base);
  if (!isEncoded) return registry.add(name, { class: StandIn, version });
  return registry.add(name, {
    class: StandIn,
    version,
    create: () => new StandIn(),
    encode: ({ value }: StandIn) => value,
    decode: (value: unknown, created: StandIn) => Object.assign(created, { value }),
  });
}

/** An empty class for each type that is read. With `types`, those are also written and fingerprinted under their names. */
export class StandIns {
  readonly types = new Registry();
  readonly #made = new Map<string, Registered>();
  readonly revivers: Revivers = reviversOf(reviverOf((stored) => this.#find(stored), false));

  #find(stored: Stored): Registered {
    const key = `${stored.isEncoded} ${stored.version} ${stored.base.constructor.name} ${stored.name}`;
    const registered = this.#made.get(key) ?? addStandIn(this.types, stored);
    this.#made.set(key, registered);
    return registered;
  }
}
