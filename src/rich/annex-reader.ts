import { Fact, Tag } from "../bun/tags.ts";
import { DecodeError } from "../core/errors.ts";
import type { AnnexInput, ReadHooks } from "../core/hooks.ts";
import { define } from "../core/intrinsics.ts";
import { markAsBuffer } from "../values/construct.ts";
import { ANNEX_VERSION, type Box, COMPOSITE_ERRORS, OWN_CONSTRUCTOR } from "./annex.ts";
import { makeComposite } from "./error-facts.ts";
import type { Registered, Resolver } from "./registry.ts";
import { isStandardName } from "./standard-types.ts";
import { type PropertiesFact, Unboxer } from "./unboxer.ts";

function defineProperties({ target, values, hidden }: PropertiesFact): void {
  for (const [key, value] of Object.entries(values)) {
    // Deleted first, so that it takes its original place in the order. A view refuses numeric keys.
    Reflect.deleteProperty(target, key);
    const descriptor = { __proto__: null, value, enumerable: !hidden.has(key), writable: true, configurable: true };
    Reflect.defineProperty(target, key, descriptor);
  }
}

/** Reads the facts of one annex, and applies them to the standard view. */
class AnnexReader {
  readonly #input: AnnexInput;
  readonly #resolve: Resolver;
  readonly #properties = new Set<PropertiesFact>();
  /** Prototypes change only once everything is read, so that no user code runs while the walker works. */
  readonly #instances = new Map<object, Registered>();
  readonly #unboxer = new Unboxer();

  constructor(input: AnnexInput, resolve: Resolver) {
    this.#input = input;
    this.#resolve = resolve;
  }

  read(version: number): void {
    const input = this.#input;
    if (version !== ANNEX_VERSION) {
      const reason = `expected annex version ${ANNEX_VERSION}, found ${version}`;
      throw new DecodeError("UNSUPPORTED_VERSION", reason, input.offset() - 5);
    }
    while (input.peek() !== undefined) this.#readFact();
  }

  /** Returns the finished value. */
  apply(root: unknown): unknown {
    const facts = [...this.#properties];
    this.#unboxer.plan(root, facts);
    for (const [target, { prototype }] of this.#instances) Object.setPrototypeOf(target, prototype);
    for (const fact of facts) defineProperties(fact);
    this.#unboxer.run(facts, defineProperties);
    return this.#unboxer.resolve(root);
  }

  #readFact(): void {
    const input = this.#input;
    const at = input.offset();
    const invalid = (): never => {
      throw new DecodeError("MALFORMED", "invalid fact in the annex", at);
    };
    const next = (tag: Tag): object => ((input.peek() ?? tag) === tag ? (input.value() as object) : invalid());
    const fact: Fact = input.choice("fact", Fact.Builtin) || invalid();
    const target = next(Tag.Reference);
    if (fact === Fact.Properties) {
      // Each must be written out in full, or a few bytes could ask for one long list to be applied again and again.
      const values = Array.isArray(target) ? invalid() : next(Tag.Object);
      this.#properties.add({ target, values, hidden: new Set(Object.values(next(Tag.Array))) });
      return;
    }
    const name = input.text();
    if (fact === Fact.Builtin) {
      if (name === "Buffer" && target instanceof Uint8Array) markAsBuffer(target);
      else if (COMPOSITE_ERRORS.includes(name) && target instanceof Error) makeComposite(target, name);
      else if (name === OWN_CONSTRUCTOR) define(target, name, (this.#instances.get(target) ?? invalid()).class, true);
      else invalid();
      return;
    }
    const registered = this.#resolve(name, fact, target);
    if (registered === undefined && fact === Fact.Encoded && isStandardName(name))
      throw new DecodeError("UNSUPPORTED_TYPE", `this runtime has no ${name}`, at);
    if (registered === undefined || (fact === Fact.Encoded) !== (registered.custom !== undefined)) {
      const how = fact === Fact.Encoded ? "with encode and decode functions" : "as a class";
      throw new DecodeError("UNKNOWN_TYPE", `type ${JSON.stringify(name)} is not registered ${how} in this codec`, at);
    }
    if (registered.custom === undefined) this.#instances.set(target, registered);
    else if (Object.getPrototypeOf(target) !== Object.prototype) invalid();
    else this.#unboxer.add(target as Box, name, registered.custom, at);
  }
}

/** Adds the reading of the annex to `outer`. */
export function readingAnnex(resolve: Resolver, outer: ReadHooks): ReadHooks {
  return {
    ...outer,
    readAnnex(root: unknown, version: number, input: AnnexInput): unknown {
      const reader = new AnnexReader(input, resolve);
      reader.read(version);
      return outer.hasStandIns() ? root : reader.apply(root);
    },
  };
}
