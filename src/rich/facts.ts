import type { AnnexOutput, Place, Walk } from "../core/hooks.ts";
import { Fact } from "../formats/bun/tags.ts";
import { Kind, kindOfAny } from "../values/kinds.ts";
import { enumerableSymbolsOf } from "../values/properties.ts";
import { namedKeysOfLeaf } from "../values/views.ts";
import { AnnexVersion, type Box, NULL_PROTOTYPE, OWN_CONSTRUCTOR } from "./annex.ts";
import { ownProperties, type Properties } from "./error-facts.ts";
import { type ErrorScope, Zone } from "./error-scope.ts";
import type { IsSecret } from "./redaction.ts";
import type { Registered } from "./registry.ts";
import { isContainer } from "./snapshot.ts";

interface PropertiesToWrite extends Properties {
  fact: Fact;
  target: object;
  place: Place;
  zone: Zone;
}

/** What the annex will say. Each `target` is an object as it is written, which is the value in hand or stands for it. */
export class Facts {
  /** The second list is written last. With `exact`, nothing that must be whole can then refer to what was written leniently. */
  readonly #properties = [new Set<PropertiesToWrite>(), new Set<PropertiesToWrite>()];
  readonly #isExact: boolean;
  readonly #versions = new Map<object, number>();
  /** The objects that hold a fact's properties, and its list of hidden keys. They are ours, so no rule applies to them. */
  readonly carriers = new Set<unknown>();
  readonly names = new Map<object, [Fact, string]>();
  /** The instances whose own `constructor` property is their registered class. */
  readonly constructed = new Set<object>();
  /** By the value that each stands for, with the depth at which it was written. */
  readonly boxes = new Map<unknown, { box: Box; depth: number }>();

  constructor(isExact: boolean) {
    this.#isExact = isExact;
  }

  addProperties(target: object, properties: Properties, walk: Walk, zone: Zone, fact: Fact = Fact.Properties): void {
    if (Object.keys(properties.values).length === 0) return;
    this.#properties[this.#isExact && zone === Zone.Lenient ? 1 : 0].add({
      ...properties,
      fact,
      target,
      place: walk.place(),
      zone,
    });
  }

  /** Whether a fact will refer to `object`, which must then have an index even in a tree. */
  isAbout(object: object): boolean {
    return this.names.has(object);
  }

  addType(target: object, fact: Fact, { name, version }: Pick<Registered, "name" | "version">): void {
    this.names.set(target, [fact, name]);
    if (version > 1) this.#versions.set(target, version);
  }

  /** Only the first call for a target counts. A Date or another leaf has no properties in its record, so they go here. */
  addInstance(target: object, registered: Registered, walk: Walk, zone: Zone, isSecret: IsSecret | undefined): void {
    if (this.names.has(target)) return;
    this.addType(target, Fact.Instance, registered);
    const kind = kindOfAny(target);
    if (isContainer(kind) || kind === Kind.Error || kind === Kind.DOMException) return;
    this.addProperties(
      target,
      ownProperties(target, namedKeysOfLeaf(target), (key) => !isSecret?.(key)),
      walk,
      zone,
    );
  }

  /** Notes the null prototype and the `Symbol.for` keys of `source`, if it has any. */
  addTraits(target: object, source: object, walk: Walk, zone: Zone, isSecret: IsSecret | undefined): void {
    const isBareObject =
      Object.getPrototypeOf(source) === null && !Array.isArray(source) && kindOfAny(source) === Kind.Object;
    if (isBareObject) this.names.set(target, [Fact.Builtin, NULL_PROTOTYPE]);
    const properties: Properties = { values: Object.create(null), hidden: new Set() };
    for (const symbol of enumerableSymbolsOf(source)) {
      const key = Symbol.keyFor(symbol);
      if (key !== undefined && !isSecret?.(key)) properties.values[key] = Reflect.get(source, symbol);
    }
    this.addProperties(target, properties, walk, zone, Fact.SymbolProperties);
  }

  /** Returns the version of the annex, which is the oldest that has all these facts. */
  write(output: AnnexOutput, walk: Walk, scope: ErrorScope): number {
    const { names } = this;
    let version = AnnexVersion.First;
    /** Returns `false` for an object that was seen but then left out with its Map entry. */
    const startFact = (fact: Fact, target: object, name?: string): boolean => {
      if (!walk.isWritten(target)) return false;
      const isNewer =
        fact === Fact.SymbolProperties || fact === Fact.Version || (fact === Fact.Builtin && name === NULL_PROTOTYPE);
      if (isNewer) version = AnnexVersion.Second;
      output.byte(fact);
      output.reference(target);
      if (name !== undefined) output.text(name);
      return true;
    };
    // The lists grow as their own values are walked.
    for (const list of this.#properties) {
      for (const { fact, target, values, hidden, place, zone } of list) {
        if (!startFact(fact, target)) continue;
        const hiddenKeys = [...hidden];
        this.carriers.add(values).add(hiddenKeys);
        scope.annexZone = zone;
        output.value(values, place);
        if (fact === Fact.Properties) output.value(hiddenKeys);
      }
    }
    for (const buffer of output.lateBuffers()) if (!names.has(buffer)) names.set(buffer, [Fact.Builtin, "Buffer"]);
    for (const [target, [fact, name]] of names) startFact(fact, target, name);
    for (const target of this.constructed) startFact(Fact.Builtin, target, OWN_CONSTRUCTOR);
    for (const [target, number] of this.#versions) if (startFact(Fact.Version, target)) output.value(number);
    return version;
  }
}
