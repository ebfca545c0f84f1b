import { Fact } from "../bun/tags.ts";
import { type AnnexOutput, OMIT, type RecordOutput, type Walk, type WriteHooks } from "../core/hooks.ts";
import { Kind, kindOf } from "../values/kinds.ts";
import { addInherited, compositeName, isInRecord, ownProperties } from "./error-facts.ts";
import { ErrorScope } from "./error-scope.ts";
import { Facts } from "./facts.ts";
import { LiveSearch } from "./live.ts";
import { hasOwnClass } from "./own-class.ts";
import { type Policy, reportOmitted } from "./policy.ts";
import type { Registry } from "./registry.ts";
import { attempt } from "./salvage.ts";
import { Substitutes } from "./substitutes.ts";

/** The hidden properties that the language gives an Error, which stay even if they lead to a live object. */
const MEMBER_KEYS: readonly string[] = ["cause", "errors", "error", "suppressed"];

const wantsAll = (): boolean => true;
/** Libraries older than classes make errors that only inherit from Error, and those look like ordinary objects. */
const wantsErrors = (object: object): boolean => object instanceof Error;

/** Rich mode's hooks for one payload. They collect what the standard view leaves out, and then write it as the annex. */
export class AnnexWriter implements WriteHooks {
  readonly keepsEveryBuffer = true;
  readonly #registry: Registry;
  readonly #policy: Policy;
  readonly #outer: WriteHooks;
  readonly #substitutes: Substitutes;
  readonly #scope = new ErrorScope();
  // These are made on first use, since most values need none.
  #found: Facts | undefined;
  #wantsSome: WriteHooks["wants"];
  #search: LiveSearch | undefined;

  /** `outer` are the hooks of whoever called the codec. */
  constructor(registry: Registry, policy: Policy, outer: WriteHooks) {
    this.#registry = registry;
    this.#policy = policy;
    this.#outer = outer;
    this.#substitutes = new Substitutes(registry, policy, outer, () => this.#facts);
  }

  get wants(): WriteHooks["wants"] {
    if (this.#scope.isInside) return wantsAll;
    const seesInstances = this.#policy.unregistered !== "plain";
    if (this.#registry.isEmpty && !seesInstances && !this.#found && this.#substitutes.isEmpty) return wantsErrors;
    this.#wantsSome ??= (object): boolean =>
      wantsErrors(object) ||
      (seesInstances && hasOwnClass(object)) ||
      this.#registry.of(object) !== undefined ||
      this.#found?.names.has(object) === true ||
      this.#substitutes.has(object);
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

  hasAnnex(): boolean {
    return this.#found !== undefined;
  }

  writeAnnex(output: AnnexOutput, walk: Walk): number {
    return this.#facts.write(output, walk, this.#scope);
  }

  replace(original: unknown, walk: Walk): unknown {
    const isInError = this.#scope.visit(walk);
    if (typeof original === "function" && this.#noteConstructor(original, walk)) return OMIT;
    return this.#substitutes.choose(original, walk, isInError);
  }

  /** Some classes keep themselves in each instance's `constructor`. Returns whether `value` is such a property. */
  #noteConstructor(value: unknown, walk: Walk): boolean {
    const holder = walk.containerAt(walk.depth - 1);
    if (holder === undefined || walk.step !== "constructor" || this.#registry.of(holder)?.class !== value) return false;
    this.#facts.constructed.add(holder);
    return true;
  }

  onError(target: Error, name: unknown, walk: Walk): void {
    const error = this.#substitutes.originalOf(target);
    const isDOMException = kindOf(error) === Kind.DOMException;
    const report = (key: string): void => reportOmitted(this.#policy, walk, key);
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
    if (Object.keys(properties.values).length > 0) this.#facts.addProperties(target, properties, walk, true);
  }

  #leadsToLive(value: unknown): boolean {
    if (typeof value !== "object") return false;
    this.#search ??= new LiveSearch((object) => this.#substitutes.isOpaque(object));
    const search = this.#search;
    return attempt(() => search.leadsToLive(value)) !== false;
  }
}
