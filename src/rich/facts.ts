import { Fact } from "../bun/tags.ts";
import type { AnnexOutput, Place, Walk } from "../core/hooks.ts";
import { Kind, kindOf } from "../values/kinds.ts";
import { ANNEX_VERSION, type Box, OWN_CONSTRUCTOR } from "./annex.ts";
import { ownProperties, type Properties } from "./error-facts.ts";
import type { ErrorScope } from "./error-scope.ts";
import { namedKeysOfLeaf } from "./view-keys.ts";

/** Kinds whose own properties are written already. A registered class of any other kind needs them in the annex. */
const KEYED_KINDS: readonly Kind[] = [Kind.Object, Kind.Map, Kind.Set, Kind.Error, Kind.DOMException];

/** What the annex will say. */
export class Facts {
  readonly #properties = new Set<Properties & { target: object; place: Place; isInError: boolean }>();
  readonly names = new Map<object, [Fact, string]>();
  /** The instances whose own `constructor` property is their registered class. */
  readonly constructed = new Set<object>();
  /** By the value that each stands for, with the depth at which it was written. */
  readonly boxes = new Map<object, { box: Box; depth: number }>();

  /** `target` is the value in hand. */
  addProperties(target: object, properties: Properties, walk: Walk, isInError: boolean): void {
    this.#properties.add({ ...properties, target, place: walk.place(), isInError });
  }

  /** `target` is the value in hand, and an instance of the class registered as `name`. Only the first call counts. */
  addInstance(target: object, name: string, walk: Walk, isInError: boolean): void {
    if (this.names.has(target)) return;
    this.names.set(target, [Fact.Instance, name]);
    if (Array.isArray(target) || KEYED_KINDS.includes(kindOf(target))) return;
    const properties = ownProperties(target, namedKeysOfLeaf(target), () => true);
    if (Object.keys(properties.values).length > 0) this.addProperties(target, properties, walk, isInError);
  }

  /** Returns the version of the annex. */
  write(output: AnnexOutput, walk: Walk, scope: ErrorScope): number {
    const { names, constructed } = this;
    /** Returns `false` for an object that was seen but then left out with its Map entry. */
    const startFact = (fact: Fact, target: object): boolean => {
      if (!walk.isWritten(target)) return false;
      output.byte(fact);
      output.reference(target);
      return true;
    };
    // The set grows as its own values are walked.
    for (const { target, values, hidden, place, isInError } of this.#properties) {
      if (!startFact(Fact.Properties, target)) continue;
      scope.isInProperties = isInError;
      output.value(values, place);
      output.value([...hidden]);
    }
    for (const buffer of output.lateBuffers()) if (!names.has(buffer)) names.set(buffer, [Fact.Builtin, "Buffer"]);
    for (const [target, [fact, name]] of names) if (startFact(fact, target)) output.text(name);
    for (const target of constructed) if (startFact(Fact.Builtin, target)) output.text(OWN_CONSTRUCTOR);
    return ANNEX_VERSION;
  }
}
