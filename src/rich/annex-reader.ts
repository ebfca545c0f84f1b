import type { DecodePlugin, Decoder } from "../bun/decode/decoder.ts";
import { markAsBuffer } from "../bun/decode/envelope.ts";
import { walk } from "../bun/decode/walker.ts";
import { Tag, Version } from "../bun/tags.ts";
import type { Reader } from "../bytes/reader.ts";
import { ANNEX_VERSION, type Box, COMPOSITE_ERRORS, Fact } from "./annex.ts";
import { makeComposite } from "./error-facts.ts";
import type { Registry } from "./registry.ts";
import { type Container, type PropertiesFact, Unboxer } from "./unboxer.ts";

function defineProperties({ target, values, hidden }: PropertiesFact): void {
  for (const [key, value] of Object.entries(values)) {
    // Deleted first, so that it takes its original place in the order. A view refuses numeric keys.
    Reflect.deleteProperty(target, key);
    Reflect.defineProperty(target, key, { value, enumerable: !hidden.has(key), writable: true, configurable: true });
  }
}

/** Reads the annex and applies its facts to the standard view. Without a registry, it only reads them. */
export class AnnexReader implements DecodePlugin {
  readonly #decoder: Decoder;
  readonly #registry: Registry | undefined;
  /** Every container, inner ones first. */
  readonly #containers: Container[] = [];
  readonly #properties: PropertiesFact[] = [];
  /** Prototypes change only once everything is read, so that no user code runs while the walker works. */
  readonly #prototypes = new Map<object, object>();

  constructor(decoder: Decoder, registry: Registry | undefined) {
    this.#decoder = decoder;
    this.#registry = registry;
  }

  closed(target: object): void {
    const type =
      target instanceof Map ? "Map" : target instanceof Set ? "Set" : target instanceof Error ? "Error" : "Object";
    this.#containers.push({ target, type });
  }

  readAnnex(root: unknown, annexVersion: number): unknown {
    const { input } = this.#decoder;
    if (annexVersion !== ANNEX_VERSION) {
      input.fail(
        "UNSUPPORTED_VERSION",
        `expected annex version ${ANNEX_VERSION}, found ${annexVersion}`,
        input.offset - 5,
      );
    }
    this.#decoder.version = Version.CauseTag;
    const unboxer = new Unboxer(input, this.#containers);
    while (input.offset < input.end) this.#readFact(unboxer);
    for (const [target, prototype] of this.#prototypes) Object.setPrototypeOf(target, prototype);
    for (const fact of this.#properties) defineProperties(fact);
    unboxer.run(this.#properties, defineProperties);
    return unboxer.resolve(root);
  }

  #readFact(unboxer: Unboxer): void {
    const decoder = this.#decoder;
    const input: Reader = decoder.input;
    const at = input.offset;
    const invalid = (): never => input.fail("MALFORMED", "invalid fact in the annex", at);
    const fact: Fact = input.choice("fact", Fact.Builtin) || invalid();
    const target = input.tag() === Tag.Reference ? decoder.readReference() : invalid();
    if (fact === Fact.Properties) {
      // Each must be written out in full, or a few bytes could ask for one long list to be applied again and again.
      const values =
        !Array.isArray(target) && input.bytes[input.offset] === Tag.Object ? (walk(decoder) as object) : invalid();
      const hidden = input.bytes[input.offset] === Tag.Array ? (walk(decoder) as object) : invalid();
      this.#properties.push({ target, values, hidden: new Set(Object.values(hidden)) });
      return;
    }
    const name = decoder.strings.read();
    if (fact === Fact.Builtin) {
      if (name === "Buffer" && target instanceof Uint8Array) markAsBuffer(target);
      else if (COMPOSITE_ERRORS.includes(name) && target instanceof Error) makeComposite(target, name);
      else invalid();
      return;
    }
    if (this.#registry === undefined) return;
    const registered = this.#registry.named(name, fact, target);
    if (registered === undefined || (fact === Fact.Encoded) !== (registered.custom !== undefined)) {
      const how = fact === Fact.Encoded ? "with encode and decode functions" : "as a class";
      input.fail("UNKNOWN_TYPE", `type ${JSON.stringify(name)} is not registered ${how} in this codec`, at);
    }
    if (registered.custom === undefined) this.#prototypes.set(target, registered.prototype);
    else
      unboxer.add(
        Object.getPrototypeOf(target) === Object.prototype ? (target as Box) : invalid(),
        name,
        registered.custom,
        at,
      );
  }
}
