import { Fact } from "./annex.ts";
import { codecOf, type RichCodec } from "./codec.ts";
import { type Registered, Registry } from "./registry.ts";

/** The command has none of the user's classes, so it makes an empty one for each name: enough to show and rewrite. */
class StandIns extends Registry {
  readonly #made = new Map<string, Registered>();

  override named(name: string, fact: Fact, target: object): Registered {
    const base: object = Object.getPrototypeOf(target);
    const key = `${fact} ${base.constructor.name} ${name}`;
    const registered = this.#made.get(key) ?? this.#make(name, fact, base);
    this.#made.set(key, registered);
    return registered;
  }

  #make(name: string, fact: Fact, base: object): Registered {
    class StandIn {
      declare value: unknown;
    }
    Object.defineProperty(StandIn, "name", { value: name });
    Object.setPrototypeOf(StandIn.prototype, base);
    if (fact === Fact.Instance) return this.add(name, StandIn);
    return this.add(name, {
      class: StandIn,
      create: () => new StandIn(),
      encode: ({ value }: StandIn) => value,
      decode: (value: unknown, created: StandIn) => Object.assign(created, { value }),
    });
  }
}

export function standInCodec(): RichCodec {
  return codecOf(new StandIns());
}
