import { type AnnexOutput, OMIT, type RecordOutput, type Walk, type WriteHooks } from "../core/hooks.ts";
import type { Kind } from "../values/kinds.ts";
import { Zone } from "./error-scope.ts";
import { isExactAsItIs } from "./exact.ts";
import { hasOwnClass } from "./own-class.ts";
import { Substitutes } from "./substitutes.ts";
import { describeError } from "./whole-errors.ts";
import type { Writing } from "./writing.ts";

type Wants = (object: object) => boolean;

const wantsAll: Wants = () => true;
/** Libraries older than classes make errors that only inherit from Error, and those look like ordinary objects. */
const wantsErrors: Wants = (object) => object instanceof Error;

/** Rich mode's hooks for one payload. They collect what the standard view leaves out, and then write it as the annex. */
export class AnnexWriter implements WriteHooks {
  readonly keepsEveryBuffer = true;
  readonly #writing: Writing;
  // These are made on first use, since most values need neither.
  #substitutes: Substitutes | undefined;
  #wantsSome: Wants | undefined;

  constructor(writing: Writing) {
    this.#writing = writing;
  }

  get wants(): Wants {
    const { scope, rules, types, options } = this.#writing;
    if (scope.zone !== Zone.Outside || (rules.exact && options.tree)) return wantsAll;
    const seesInstances = rules.unregistered !== "plain" || rules.onUncloneable !== undefined;
    if (types.registry.isEmpty && !seesInstances && !rules.carriesTraits && this.#substitutes === undefined)
      return wantsErrors;
    this.#wantsSome ??= (object): boolean =>
      wantsErrors(object) ||
      (rules.carriesTraits && !isExactAsItIs(object)) ||
      (seesInstances && ("toJSON" in object || hasOwnClass(object))) ||
      types.registry.of(object) !== undefined ||
      this.#substitutes?.has(object) === true ||
      (options.tree === true && this.#writing.found?.isAbout(object) === true);
    return this.#wantsSome;
  }

  objection(object: object, kind: Kind): string | undefined {
    return this.#writing.outer.objection(object, kind);
  }

  claims(object: object, kind: Kind): boolean {
    return this.#writing.outer.claims(object, kind);
  }

  writeClaimed(object: object, kind: Kind, output: RecordOutput, walk: Walk): void {
    this.#writing.outer.writeClaimed(object, kind, output, walk);
  }

  hasLaterWork(): boolean {
    return this.hasAnnex() || this.#writing.outer.hasLaterWork();
  }

  hasAnnex(): boolean {
    return this.#writing.found !== undefined;
  }

  writeAnnex(output: AnnexOutput, walk: Walk): number {
    return this.#writing.facts.write(output, walk, this.#writing.scope);
  }

  replace(value: unknown, walk: Walk): unknown {
    const writing = this.#writing;
    const zone = writing.scope.visit(walk);
    const type = typeof value;
    if (value === null || (type !== "object" && type !== "function" && type !== "symbol")) return value;
    if (writing.found?.carriers.has(value) || (type === "object" && this.#isPlain(value as object))) return value;
    if (type === "function" && this.#noteConstructor(value, walk)) return OMIT;
    this.#substitutes ??= new Substitutes(writing);
    return this.#substitutes.choose(value, walk, zone);
  }

  /** Whether this is an object literal or array to which no rule applies, as the root of most values is. */
  #isPlain(object: object): boolean {
    const { wants } = this;
    if (wants === wantsAll || wants(object)) return false;
    return (
      Array.isArray(object) ||
      (Object.getPrototypeOf(object) === Object.prototype &&
        !(Symbol.toStringTag in object) &&
        !this.#writing.rules.exact)
    );
  }

  /** Some classes keep themselves in each instance's `constructor`. Returns whether `value` is such a property. */
  #noteConstructor(value: unknown, walk: Walk): boolean {
    const holder = walk.step === "constructor" ? walk.containerAt(walk.depth - 1) : undefined;
    if (holder === undefined || this.#writing.types.registry.of(this.#originalOf(holder))?.class !== value)
      return false;
    this.#writing.facts.constructed.add(holder);
    return true;
  }

  #originalOf<T extends object>(written: T): T {
    return this.#substitutes?.originalOf(written) ?? written;
  }

  onError(target: Error, name: unknown, walk: Walk): void {
    describeError(target, this.#originalOf(target), name, this.#writing, walk);
  }
}
