// Releases up to 0.3 wrote rich mode as a payload in Bun's format and an annex, which `docs/formats/annex.md` specifies.

import { DecodeError } from "../../core/errors.ts";
import { define } from "../../core/intrinsics.ts";
import { type AnnexInput, Fact, type ReadAnnex } from "../../formats/table.ts";
import { markAsBuffer } from "../../values/construct.ts";
import { COMPOSITE_ERRORS, makeComposite } from "../../values/errors.ts";
import type { Box, Revival, Revive, Stored } from "../../walk/policy.ts";
import { type PropertiesFact, Unboxer } from "./unboxer.ts";

enum AnnexVersion {
  First = 1,
  /** Adds symbol keys, null prototypes and the versions of types. */
  Second = 2,
}

/** The name in a `Fact.Builtin` which says that an instance's own `constructor` is its registered class. */
const OWN_CONSTRUCTOR = "constructor";

/** The name in a `Fact.Builtin` which says that an object has no prototype. */
const NULL_PROTOTYPE = "null";

/** The type of a box that stands for a symbol of the global registry. Its data is the symbol's key. */
const SYMBOL_TYPE = "Symbol.for";

/** What the annex says about the type of one object. */
interface Typed extends Stored {
  readonly target: object;
  version: number;
}

const SYMBOL_REVIVAL: Revival = {
  class: undefined,
  prototype: undefined,
  restorer: {
    create: () => undefined,
    finish(box, _, offset): symbol {
      const { value } = box as Box;
      if (typeof value === "string") return Symbol.for(value);
      throw new DecodeError("MALFORMED", "a symbol has no key", offset);
    },
  },
};

function defineProperties({ target, values, hidden }: PropertiesFact): void {
  for (const [name, value] of Object.entries(values)) {
    const key = hidden === undefined ? Symbol.for(name) : name;
    // The key is deleted first, so that it takes its original place in the order. A view refuses numeric keys.
    Reflect.deleteProperty(target, key);
    const descriptor = { __proto__: null, value, enumerable: !hidden?.has(key), writable: true, configurable: true };
    Reflect.defineProperty(target, key, descriptor);
  }
}

/** Reads the facts of one annex, and applies them to the standard view, which is the value without the annex. */
class AnnexReader {
  readonly #input: AnnexInput;
  readonly #properties = new Set<PropertiesFact>();
  readonly #types = new Map<object, Typed>();
  readonly #constructed = new Set<object>();
  /** Prototypes change only once everything is read, so that no user code runs while the walker works. */
  readonly #prototypes = new Map<object, object | null>();
  readonly #classes = new Map<object, object>();
  readonly #unboxer = new Unboxer();

  constructor(input: AnnexInput) {
    this.#input = input;
  }

  read(version: number, revive: Revive): void {
    const input = this.#input;
    if (version !== AnnexVersion.First && version !== AnnexVersion.Second)
      throw new DecodeError(
        "UNSUPPORTED_VERSION",
        `expected annex version 1 or 2, found ${version}`,
        input.offset() - 5,
      );
    while (!input.isAtEnd()) this.#readFact(version === AnnexVersion.First ? Fact.Builtin : Fact.Version);
    for (const stored of this.#types.values()) {
      const { target, name, isEncoded } = stored;
      const revival = isEncoded && name === SYMBOL_TYPE ? SYMBOL_REVIVAL : revive(stored);
      if (revival?.class !== undefined) this.#classes.set(target, revival.class);
      if (revival?.restorer !== undefined) this.#unboxer.add(target, stored, revival.restorer);
      else if (revival?.prototype !== undefined) this.#prototypes.set(target, revival.prototype);
    }
  }

  /** Returns the finished value. */
  apply(root: unknown): unknown {
    const facts = [...this.#properties];
    this.#unboxer.plan(root, facts);
    for (const [target, prototype] of this.#prototypes) Object.setPrototypeOf(target, prototype);
    for (const fact of facts) defineProperties(fact);
    // Own `constructor` properties are defined before `decode` can see an instance. Migrated instances get theirs
    // afterwards, since migrating replaces their fields.
    this.#defineConstructors((target) => this.#prototypes.has(target));
    this.#unboxer.run(facts, defineProperties, this.#input.budget);
    this.#defineConstructors((target) => !this.#prototypes.has(target));
    return this.#unboxer.resolve(root);
  }

  #defineConstructors(isDue: (target: object) => boolean): void {
    for (const target of this.#constructed) {
      const type = this.#classes.get(target);
      if (type !== undefined && isDue(target))
        define(this.#unboxer.resolve(target) as object, OWN_CONSTRUCTOR, type, true);
    }
  }

  #readFact(lastFact: Fact): void {
    const input = this.#input;
    const offset = input.offset();
    const invalid = (): never => {
      throw new DecodeError("MALFORMED", "invalid fact in the annex", offset);
    };
    const next = (form: "Reference" | "Object" | "Array"): object => input.valueIf(form) ?? invalid();
    const fact: Fact = input.choice("fact", lastFact) || invalid();
    const target = next("Reference");
    const stored = this.#types.get(target);
    // Each list must be written out in full, or a few bytes could ask for one long list to be applied again and again.
    if (fact === Fact.SymbolProperties) this.#properties.add({ target, values: next("Object"), hidden: undefined });
    else if (fact === Fact.Properties) {
      const values = Array.isArray(target) ? invalid() : next("Object");
      this.#properties.add({ target, values, hidden: new Set(Object.values(next("Array"))) });
    } else if (fact === Fact.Version) {
      const version = input.value() as number;
      (stored ?? invalid()).version = Number.isSafeInteger(version) && version > 0 ? version : invalid();
    } else if (fact === Fact.Builtin) {
      if (!this.#applyBuiltin(target, input.text(), stored)) invalid();
    } else if (fact === Fact.Encoded && Object.getPrototypeOf(target) !== Object.prototype) invalid();
    else {
      const base = Object.getPrototypeOf(target);
      this.#types.set(target, {
        target,
        isEncoded: fact === Fact.Encoded,
        base,
        name: input.text(),
        version: 1,
        offset,
      });
    }
  }

  /** Returns whether the name suits the target. */
  #applyBuiltin(target: object, name: string, stored: Typed | undefined): boolean {
    if (name === "Buffer" && target instanceof Uint8Array) markAsBuffer(target);
    else if (COMPOSITE_ERRORS.includes(name) && target instanceof Error) makeComposite(target, name);
    else if (name === NULL_PROTOTYPE && Object.getPrototypeOf(target) === Object.prototype)
      this.#prototypes.set(target, null);
    else if (name === OWN_CONSTRUCTOR && stored?.isEncoded === false) this.#constructed.add(target);
    else return false;
    return true;
  }
}

export function annexReaderOf(revive: Revive): ReadAnnex {
  return (version, input) => {
    const reader = new AnnexReader(input);
    reader.read(version, revive);
    return (root) => reader.apply(root);
  };
}
