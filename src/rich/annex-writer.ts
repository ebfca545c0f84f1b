import { Refusal } from "../core/errors.ts";
import { OMIT, type RecordOutput, type Walk, type WriteHooks } from "../core/hooks.ts";
import { Kind, kindOf, kindOfAny } from "../values/kinds.ts";
import { pathOf } from "../values/paths.ts";
import { type Box, Fact } from "./annex.ts";
import { addInherited, compositeName, isInRecord, ownProperties, type Properties } from "./error-facts.ts";
import { ErrorScope, holderOf } from "./error-scope.ts";
import { Facts } from "./facts.ts";
import { isLive, LiveSearch } from "./live.ts";
import { hasOwnClass } from "./own-class.ts";
import type { Policy } from "./policy.ts";
import type { CustomType, Registered, Registry } from "./registry.ts";
import { attempt, hasGetters, hasPlainRecord, isGone, readableCopyOf, recordOf } from "./salvage.ts";
import { standardTypeOf } from "./standard-types.ts";
import { namedKeysOfLeaf } from "./view-keys.ts";

/** Kinds that the synchronous walker refuses, unless other hooks claim them. */
const REFUSED_KINDS: readonly Kind[] = [Kind.Uncloneable, Kind.Blob, Kind.CryptoKey];
/** Kinds whose own properties are written already. A registered class of any other kind needs them in the annex. */
const KEYED_KINDS: readonly Kind[] = [Kind.Object, Kind.Map, Kind.Set, Kind.Error, Kind.DOMException];
/** The hidden properties that the language gives an Error, which stay even if they lead to a live object. */
const MEMBER_KEYS: readonly string[] = ["cause", "errors", "error", "suppressed"];

const wantsAll = (): boolean => true;
/** Libraries older than classes make errors that only inherit from Error, and those look like ordinary objects. */
const wantsErrors = (object: object): boolean => object instanceof Error;

/** Decides what is written for each value, and collects what the standard view leaves out while the root is walked. */
export class AnnexWriter implements WriteHooks {
  readonly keepsEveryBuffer = true;
  readonly #registry: Registry;
  readonly #policy: Policy;
  readonly #outer: WriteHooks;
  readonly #scope = new ErrorScope();
  // These are made on first use, since most values need none.
  #found: Facts | undefined;
  /** What is written in place of an object, by that object. */
  #substitutes: Map<object, unknown> | undefined;
  /** The Error that each record was made for. */
  #originals: Map<object, Error> | undefined;
  #wantsSome: WriteHooks["wants"];
  #search: LiveSearch | undefined;

  /** `outer` are the hooks of whoever called the codec. */
  constructor(registry: Registry, policy: Policy, outer: WriteHooks) {
    this.#registry = registry;
    this.#policy = policy;
    this.#outer = outer;
  }

  get wants(): WriteHooks["wants"] {
    if (this.#scope.isInside) return wantsAll;
    const seesInstances = this.#policy.unregistered !== "plain";
    if (this.#registry.isEmpty && !seesInstances && !this.#found && !this.#substitutes) return wantsErrors;
    this.#wantsSome ??= (object): boolean =>
      wantsErrors(object) ||
      (seesInstances && hasOwnClass(object)) ||
      this.#registry.of(object) !== undefined ||
      this.#found?.names.has(object) === true ||
      this.#substitutes?.has(object) === true;
    return this.#wantsSome;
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

  writeAnnex(walk: Walk): (() => void) | undefined {
    return this.#found?.write(walk, this.#scope);
  }

  replace(original: unknown, walk: Walk): unknown {
    const isInError = this.#scope.visit(walk);
    if (typeof original === "function" && this.#noteConstructor(original, walk)) return OMIT;
    const value = this.#ask(original, walk, isInError);
    if (!isInError) return typeof value === "object" && value !== null ? this.#stand(value, walk, false) : value;
    const result = value === OMIT ? OMIT : attempt(() => this.#salvage(value, walk));
    if (result === OMIT) this.#report(walk);
    return result;
  }

  /** Lets `onUncloneable` decide about what the core would refuse. */
  #ask(value: unknown, walk: Walk, isInError: boolean): unknown {
    const { onUncloneable } = this.#policy;
    if (onUncloneable === undefined) return value;
    if (!(isInError ? attempt(() => this.#isRefused(value)) : this.#isRefused(value))) return value;
    const replacement = onUncloneable(value, pathOf(walk.trail.place()));
    if (replacement !== undefined) return replacement;
    return attempt(() => this.#standardTypeOf(value as object) !== undefined) === true ? value : OMIT;
  }

  #isRefused(value: unknown): boolean {
    if (typeof value !== "object") return typeof value === "function" || typeof value === "symbol";
    if (value === null || Array.isArray(value) || this.#registry.of(value)?.custom) return false;
    const kind = kindOf(value);
    return REFUSED_KINDS.includes(kind) && !this.claims(value, kind);
  }

  #standardTypeOf(value: object): ReturnType<typeof standardTypeOf> {
    const standard = standardTypeOf(value);
    // The name may be taken by another class.
    return standard !== undefined && this.#registry.named(standard.name) === undefined ? standard : undefined;
  }

  /** Inside an Error: what to write, or `OMIT`. An exception here costs only this value. */
  #salvage(value: unknown, walk: Walk): unknown {
    if (typeof value !== "object" || value === null) return this.#isRefused(value) ? OMIT : value;
    if (!walk.isWritten(value) && !this.#isOpaque(value)) {
      const kind = kindOfAny(value);
      if (!this.claims(value, kind) && (this.#isRefused(value) || isLive(value) || isGone(value, kind))) return OMIT;
    }
    return this.#stand(value, walk, true);
  }

  /** Whether the rules about live objects leave `value` alone. */
  #isOpaque(value: object): boolean {
    return (
      value instanceof Error ||
      this.#registry.of(value)?.custom !== undefined ||
      this.#standardTypeOf(value) !== undefined
    );
  }

  #report({ trail }: Walk, key?: string): void {
    const { onOmitted } = this.#policy;
    if (onOmitted === undefined) return;
    const { depth, steps } = trail.place();
    onOmitted(pathOf(key === undefined ? { depth, steps } : { depth: depth + 1, steps: [...steps, key] }));
  }

  /** What stands for an object in the standard view. */
  #stand(value: object, walk: Walk, isInError: boolean): unknown {
    const registered = this.#registry.of(value);
    if (registered?.custom !== undefined) return this.#box(value, registered.name, registered.custom, walk);
    const standard = registered === undefined ? this.#standardTypeOf(value) : undefined;
    if (standard !== undefined) return this.#box(value, standard.name, standard, walk);
    if (this.#substitutes?.has(value)) return this.#substitutes.get(value);
    const stand = this.#substituteFor(value, registered, walk, isInError);
    if (stand !== value) {
      this.#substitutes ??= new Map();
      this.#substitutes.set(value, stand);
    }
    if (registered !== undefined && !this.#facts.names.has(stand as object))
      this.#noteInstance(stand as object, registered.name, walk, isInError);
    return stand;
  }

  #substituteFor(value: object, registered: Registered | undefined, walk: Walk, isInError: boolean): unknown {
    if (ArrayBuffer.isView(value) || walk.isWritten(value)) return value;
    const kind = kindOfAny(value);
    if (kind === Kind.Error ? !hasPlainRecord(value as Error) : kind === Kind.Object && value instanceof Error) {
      const record = recordOf(value as Error, (key) => this.#report(walk, key));
      this.#originals ??= new Map();
      this.#originals.set(record, value as Error);
      return record;
    }
    const { unregistered } = this.#policy;
    if (registered === undefined && unregistered !== "plain" && hasOwnClass(value)) {
      const { toJSON } = value as { toJSON?: unknown };
      if (unregistered === "refuse")
        throw new Refusal("UNCLONEABLE", `class ${Object.getPrototypeOf(value).constructor?.name} is not registered`);
      const key = `${walk.trail.place().steps.at(-1) ?? ""}`;
      // A subclass of Date keeps its time, unless it says otherwise.
      if (typeof toJSON === "function" && toJSON !== Date.prototype.toJSON)
        return this.#resultOf(value, toJSON.call(value, key), walk, isInError);
    }
    return isInError && kind === Kind.Object && !Array.isArray(value) && hasGetters(value)
      ? readableCopyOf(value, (key) => this.#report(walk, key))
      : value;
  }

  /** As in JSON, the result of `toJSON` is not itself asked for its `toJSON`. */
  #resultOf(value: object, result: unknown, walk: Walk, isInError: boolean): unknown {
    if (isInError && this.#isRefused(result) && !this.#isOpaque(Object(result))) return OMIT;
    if (typeof result !== "object" || result === null || result === value) return result;
    const isPlain = this.#registry.of(result) === undefined && !this.#isOpaque(result);
    return isPlain ? result : this.#stand(result, walk, isInError);
  }

  #box(value: object, name: string, custom: Pick<CustomType<object>, "encode" | "create">, walk: Walk): Box {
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

  #noteInstance(value: object, name: string, walk: Walk, isInError: boolean): void {
    this.#facts.names.set(value, [Fact.Instance, name]);
    if (Array.isArray(value) || KEYED_KINDS.includes(kindOf(value))) return;
    this.#noteProperties(value, ownProperties(value, namedKeysOfLeaf(value), wantsAll), walk, isInError);
  }

  /** Some classes keep themselves in each instance's `constructor`. Returns whether `value` is such a property. */
  #noteConstructor(value: unknown, { trail }: Walk): boolean {
    const holder = holderOf(trail);
    if (holder?.step !== "constructor" || this.#registry.of(holder.source)?.class !== value) return false;
    this.#facts.constructed.add(holder.source);
    return true;
  }

  onError(target: Error, name: unknown, walk: Walk): void {
    const error = this.#originals?.get(target) ?? target;
    const isDOMException = kindOf(error) === Kind.DOMException;
    const report = (key: string): void => this.#report(walk, key);
    const properties = ownProperties(
      error,
      Object.getOwnPropertyNames(error),
      (key, descriptor) => isDOMException || !isInRecord(key, descriptor, walk.keepsCauses),
      { known: isDOMException ? {} : { name }, onUnreadable: report },
    );
    const registered = this.#registry.of(error);
    if (!isDOMException && registered?.prototype !== Object.getPrototypeOf(error)) {
      const composite = registered === undefined ? compositeName(error) : undefined;
      if (composite !== undefined) this.#facts.names.set(target, [Fact.Builtin, composite]);
      addInherited(properties, error, name, (registered?.prototype as Error | undefined)?.name ?? composite, report);
    }
    for (const key of properties.hidden) {
      if (MEMBER_KEYS.includes(key) || !this.#leadsToLive(properties.values[key])) continue;
      properties.hidden.delete(key);
      delete properties.values[key];
      report(key);
    }
    this.#noteProperties(target, properties, walk, true);
  }

  #leadsToLive(value: unknown): boolean {
    if (typeof value !== "object") return false;
    this.#search ??= new LiveSearch((object) => this.#isOpaque(object));
    const search = this.#search;
    return attempt(() => search.leadsToLive(value)) !== false;
  }

  #noteProperties(target: object, properties: Properties, walk: Walk, isInError: boolean): void {
    if (Object.keys(properties.values).length === 0) return;
    this.#facts.properties.add({ ...properties, target, place: walk.trail.place(), isInError });
  }
}
