import { annexOutput } from "../bun/encode/annex.ts";
import { Refusal } from "../core/errors.ts";
import { OMIT, type Place, type RecordOutput, type Walk, type WriteHooks } from "../core/hooks.ts";
import { Kind, kindOf } from "../values/kinds.ts";
import { pathOf } from "../values/paths.ts";
import { ANNEX_VERSION, type Box, Fact } from "./annex.ts";
import { addInherited, compositeName, isInRecord, ownProperties, type Properties } from "./error-facts.ts";
import type { CustomType, Registry } from "./registry.ts";
import { namedKeysOfLeaf } from "./view-keys.ts";

/** Returns what to write in place of a value that cannot be cloned, or `undefined` to leave it out. */
export type OnUncloneable = (value: unknown, path: string) => unknown;

/** Kinds that the synchronous walker refuses, unless other hooks claim them. */
const REFUSED_KINDS: readonly Kind[] = [Kind.Uncloneable, Kind.Blob, Kind.CryptoKey];
/** Kinds whose own properties are written already. A registered class of any other kind needs them in the annex. */
const KEYED_KINDS: readonly Kind[] = [Kind.Object, Kind.Map, Kind.Set, Kind.Error, Kind.DOMException];

/** What the annex will say. */
class Facts {
  readonly properties = new Set<Properties & { target: object; place: Place }>();
  readonly names = new Map<object, [Fact, string]>();
  /** By the value that each stands for, with the depth at which it was written. */
  readonly boxes = new Map<object, { box: Box; depth: number }>();
}

/** Collects what the standard view leaves out while the root is walked, and writes it after the root. */
export class AnnexWriter implements WriteHooks {
  readonly keepsEveryBuffer = true;
  readonly wants: WriteHooks["wants"];
  readonly #registry: Registry;
  readonly #onUncloneable: OnUncloneable | undefined;
  readonly #outer: WriteHooks;
  /** Made when the first is found, since most values have none. */
  #found: Facts | undefined = undefined;

  /** `outer` are the hooks of whoever called the codec. */
  constructor(registry: Registry, onUncloneable: OnUncloneable | undefined, outer: WriteHooks) {
    this.#registry = registry;
    this.#onUncloneable = onUncloneable;
    this.#outer = outer;
    this.wants = registry.isEmpty
      ? undefined
      : (object): boolean => registry.of(object) !== undefined || this.#found?.names.has(object) === true;
  }

  get #facts(): Facts {
    this.#found ??= new Facts();
    return this.#found;
  }

  objection(object: object, kind: Kind): string | undefined {
    return this.#outer.objection(object, kind);
  }

  claims(object: object, kind: Kind): boolean {
    return this.#outer.claims(object, kind);
  }

  writeClaimed(object: object, kind: Kind, output: RecordOutput, walk: Walk): void {
    this.#outer.writeClaimed(object, kind, output, walk);
  }

  hasLaterWork(): boolean {
    return this.#found !== undefined || this.#outer.hasLaterWork();
  }

  replace(original: unknown, walk: Walk): unknown {
    let value = original;
    if (this.#onUncloneable !== undefined && this.#isRefused(original)) {
      value = this.#onUncloneable(original, pathOf(walk.trail.place()));
      if (value === undefined) return OMIT;
    }
    if (typeof value !== "object" || value === null) return value;
    const registered = this.#registry.of(value);
    if (registered === undefined) return value;
    if (registered.custom !== undefined) return this.#box(value, registered.name, registered.custom, walk);
    if (!this.#facts.names.has(value)) this.#noteInstance(value, registered.name, walk);
    return value;
  }

  #isRefused(value: unknown): boolean {
    if (typeof value !== "object") return typeof value === "function" || typeof value === "symbol";
    if (value === null || Array.isArray(value) || this.#registry.of(value)?.custom) return false;
    const kind = kindOf(value);
    return REFUSED_KINDS.includes(kind) && !this.claims(value, kind);
  }

  #box(value: object, name: string, custom: CustomType<object>, walk: Walk): Box {
    const { boxes, names } = this.#facts;
    const known = boxes.get(value);
    if (known !== undefined && walk.isWritten(known.box)) {
      if (custom.create !== undefined || walk.trail.levels[known.depth]?.source !== known.box) return known.box;
      throw new Refusal("UNCLONEABLE", `the data of a "${name}" leads back to it, so its type needs a create function`);
    }
    const box = known?.box ?? { $type: name, value: custom.encode(value) };
    boxes.set(value, { box, depth: walk.trail.depth });
    names.set(box, [Fact.Encoded, name]);
    return box;
  }

  #noteInstance(value: object, name: string, walk: Walk): void {
    this.#facts.names.set(value, [Fact.Instance, name]);
    if (Array.isArray(value) || KEYED_KINDS.includes(kindOf(value))) return;
    this.#noteProperties(
      value,
      ownProperties(value, namedKeysOfLeaf(value), () => true),
      walk,
    );
  }

  onError(error: Error, name: unknown, walk: Walk): void {
    const isDOMException = kindOf(error) === Kind.DOMException;
    const properties = ownProperties(
      error,
      Object.getOwnPropertyNames(error),
      (key, descriptor) => isDOMException || !isInRecord(key, descriptor, walk.keepsCauses),
      isDOMException ? {} : { name },
    );
    const registered = this.#registry.of(error);
    if (!isDOMException && registered?.prototype !== Object.getPrototypeOf(error)) {
      const composite = registered === undefined ? compositeName(error) : undefined;
      if (composite !== undefined) this.#facts.names.set(error, [Fact.Builtin, composite]);
      addInherited(properties, error, name, (registered?.prototype as Error | undefined)?.name ?? composite);
    }
    this.#noteProperties(error, properties, walk);
  }

  #noteProperties(target: object, properties: Properties, walk: Walk): void {
    if (Object.keys(properties.values).length === 0) return;
    this.#facts.properties.add({ ...properties, target, place: walk.trail.place() });
  }

  writeAnnex(walk: Walk): (() => void) | undefined {
    const output = this.#found && annexOutput(walk, ANNEX_VERSION);
    if (this.#found === undefined || output === undefined) return undefined;
    const { properties, names } = this.#found;
    /** Returns `false` for an object that was seen but then left out with its Map entry. */
    const startFact = (fact: Fact, target: object): boolean => {
      if (!walk.isWritten(target)) return false;
      output.byte(fact);
      output.reference(target);
      return true;
    };
    // The set grows as its own values are walked.
    for (const { target, values, hidden, place } of properties) {
      if (!startFact(Fact.Properties, target)) continue;
      output.value(values, place);
      output.value([...hidden]);
    }
    for (const buffer of output.lateBuffers()) if (!names.has(buffer)) names.set(buffer, [Fact.Builtin, "Buffer"]);
    for (const [target, [fact, name]] of names) if (startFact(fact, target)) output.text(name);
    return output.seal;
  }
}
