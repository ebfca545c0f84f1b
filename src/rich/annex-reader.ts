import { DecodeError } from "../core/errors.ts";
import type { AnnexInput, ReadHooks } from "../core/hooks.ts";
import { define } from "../core/intrinsics.ts";
import { Fact, Tag } from "../formats/bun/tags.ts";
import { markAsBuffer } from "../values/construct.ts";
import { AnnexVersion, COMPOSITE_ERRORS, NULL_PROTOTYPE, OWN_CONSTRUCTOR } from "./annex.ts";
import { makeComposite } from "./error-facts.ts";
import type { Registered } from "./registry.ts";
import { restorerOf, type Stored } from "./restorers.ts";
import { isStandardName } from "./standard-types.ts";
import { type PropertiesFact, Unboxer } from "./unboxer.ts";

/** How a reader finds its classes. */
export interface Resolver {
  /** The class that goes by the stored name, whatever its version or form. */
  find(stored: Stored): Registered | undefined;
  /** Whether an object that no class of the reader's can take stays as it is in the standard view. */
  readonly keepsUnknown: boolean;
}

function defineProperties({ target, values, hidden }: PropertiesFact): void {
  for (const [name, value] of Object.entries(values)) {
    const key = hidden === undefined ? Symbol.for(name) : name;
    // The key is deleted first, so that it takes its original place in the order. A view refuses numeric keys.
    Reflect.deleteProperty(target, key);
    const descriptor = { __proto__: null, value, enumerable: !hidden?.has(key), writable: true, configurable: true };
    Reflect.defineProperty(target, key, descriptor);
  }
}

/** The error for a stored object that `registered` cannot take, or `undefined` if it can. */
function mismatch(
  { name, fact, version, offset }: Stored,
  registered: Registered | undefined,
): DecodeError | undefined {
  const unknown = (reason: string): DecodeError =>
    new DecodeError("UNKNOWN_TYPE", `type ${JSON.stringify(name)} ${reason}`, offset);
  const isEncoded = fact === Fact.Encoded;
  if (registered === undefined && isEncoded && isStandardName(name)) {
    const advice = name.startsWith("Temporal.") ? ": pass a polyfill as the option temporal" : "";
    return new DecodeError("UNSUPPORTED_TYPE", `this runtime has no ${name}${advice}`, offset);
  }
  if (registered !== undefined && version !== registered.version) {
    if (version < registered.version && registered.migrate !== undefined) return undefined;
    return unknown(
      `is stored at version ${version}, but this codec has version ${registered.version}${version < registered.version ? " and no migrate" : ""}`,
    );
  }
  if (registered !== undefined && isEncoded === (registered.custom !== undefined)) return undefined;
  const advice = registered === undefined ? "" : ": to change its form, raise its version and add migrate";
  return unknown(
    `is not registered ${isEncoded ? "with encode and decode functions" : "as a class"} in this codec${advice}`,
  );
}

/** Reads the facts of one annex, and applies them to the standard view. */
class AnnexReader {
  readonly #input: AnnexInput;
  readonly #properties = new Set<PropertiesFact>();
  readonly #types = new Map<object, Stored>();
  readonly #constructed = new Set<object>();
  /** Prototypes change only once everything is read, so that no user code runs while the walker works. */
  readonly #prototypes = new Map<object, object | null>();
  readonly #classes = new Map<object, Registered>();
  readonly #unboxer = new Unboxer();

  constructor(input: AnnexInput) {
    this.#input = input;
  }

  read(version: number, resolver: Resolver): void {
    const input = this.#input;
    if (!(version in AnnexVersion))
      throw new DecodeError(
        "UNSUPPORTED_VERSION",
        `expected annex version 1 or 2, found ${version}`,
        input.offset() - 5,
      );
    while (input.peek() !== undefined) this.#readFact(version === AnnexVersion.First ? Fact.Builtin : Fact.Version);
    for (const stored of this.#types.values()) {
      const registered = resolver.find(stored);
      const error = mismatch(stored, registered);
      if (error !== undefined && !resolver.keepsUnknown) throw error;
      if (error !== undefined || registered === undefined) continue;
      if (registered.custom === undefined) this.#classes.set(stored.target, registered);
      if (registered.custom === undefined && stored.version === registered.version)
        this.#prototypes.set(stored.target, registered.prototype);
      else this.#unboxer.add(stored, registered.version, restorerOf(stored, registered));
    }
  }

  /** Returns the finished value. */
  apply(root: unknown): unknown {
    const facts = [...this.#properties];
    this.#unboxer.plan(root, facts);
    for (const [target, prototype] of this.#prototypes) Object.setPrototypeOf(target, prototype);
    for (const fact of facts) defineProperties(fact);
    // This comes before `decode` can look at an instance, and again after `migrate` has replaced an instance's fields.
    this.#defineConstructors((target) => this.#prototypes.has(target));
    this.#unboxer.run(facts, defineProperties);
    this.#defineConstructors((target) => !this.#prototypes.has(target));
    return this.#unboxer.resolve(root);
  }

  #defineConstructors(isDue: (target: object) => boolean): void {
    for (const target of this.#constructed) {
      const registered = this.#classes.get(target);
      if (registered !== undefined && isDue(target))
        define(this.#unboxer.resolve(target) as object, OWN_CONSTRUCTOR, registered.class, true);
    }
  }

  #readFact(lastFact: Fact): void {
    const input = this.#input;
    const offset = input.offset();
    const invalid = (): never => {
      throw new DecodeError("MALFORMED", "invalid fact in the annex", offset);
    };
    const next = (tag: Tag): object => ((input.peek() ?? tag) === tag ? (input.value() as object) : invalid());
    const fact: Fact = input.choice("fact", lastFact) || invalid();
    const target = next(Tag.Reference);
    const stored = this.#types.get(target);
    // Each list must be written out in full, or a few bytes could ask for one long list to be applied again and again.
    if (fact === Fact.SymbolProperties) this.#properties.add({ target, values: next(Tag.Object), hidden: undefined });
    else if (fact === Fact.Properties) {
      const values = Array.isArray(target) ? invalid() : next(Tag.Object);
      this.#properties.add({ target, values, hidden: new Set(Object.values(next(Tag.Array))) });
    } else if (fact === Fact.Version) {
      const version = input.value() as number;
      (stored ?? invalid()).version = Number.isSafeInteger(version) && version > 0 ? version : invalid();
    } else if (fact === Fact.Builtin) {
      if (!this.#applyBuiltin(target, input.text(), stored)) invalid();
    } else if (fact === Fact.Encoded && Object.getPrototypeOf(target) !== Object.prototype) invalid();
    else this.#types.set(target, { target, fact, name: input.text(), version: 1, offset });
  }

  /** Returns whether the name suits the target. */
  #applyBuiltin(target: object, name: string, stored: Stored | undefined): boolean {
    if (name === "Buffer" && target instanceof Uint8Array) markAsBuffer(target);
    else if (COMPOSITE_ERRORS.includes(name) && target instanceof Error) makeComposite(target, name);
    else if (name === NULL_PROTOTYPE && Object.getPrototypeOf(target) === Object.prototype)
      this.#prototypes.set(target, null);
    else if (name === OWN_CONSTRUCTOR && stored?.fact === Fact.Instance) this.#constructed.add(target);
    else return false;
    return true;
  }
}

/** Adds the reading of the annex to `outer`. */
export function readingAnnex(resolver: Resolver, outer: ReadHooks): ReadHooks {
  return {
    readClaimed: outer.readClaimed,
    hasStandIns: outer.hasStandIns,
    readAnnex(root: unknown, version: number, input: AnnexInput): unknown {
      const reader = new AnnexReader(input);
      reader.read(version, resolver);
      return outer.hasStandIns() ? root : reader.apply(root);
    },
  };
}
