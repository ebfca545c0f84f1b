import { Refusal } from "../core/errors.ts";
import type { OuterHooks } from "../core/hooks.ts";
import type { SerializeOptions } from "../core/options.ts";
import { Version } from "../formats/bun/tags.ts";
import { Kind, kindOfAny } from "../values/kinds.ts";
import { isObject } from "../values/properties.ts";
import { ErrorScope } from "./error-scope.ts";
import { Facts } from "./facts.ts";
import { Machinery } from "./machinery.ts";
import type { Rules } from "./policy.ts";
import type { TypeFinder } from "./type-finder.ts";

/** Kinds that the synchronous walker refuses, unless other hooks claim them. */
const REFUSED_KINDS: readonly Kind[] = [Kind.Uncloneable, Kind.Blob, Kind.CryptoKey];

/** What the parts of rich mode share while one payload is written. Most is made on first use, since most values need none. */
export class Writing {
  readonly types: TypeFinder;
  readonly rules: Rules;
  readonly options: SerializeOptions;
  /** The hooks of whoever called the codec. */
  readonly outer: OuterHooks;
  readonly scope: ErrorScope;
  /** The facts so far, if there are any. */
  found: Facts | undefined;
  #machinery: Machinery | undefined;

  constructor(types: TypeFinder, rules: Rules, options: SerializeOptions, outer: OuterHooks) {
    this.types = types;
    this.rules = rules;
    this.options = options;
    this.outer = outer;
    this.scope = new ErrorScope(rules.exact);
  }

  /** Use it only to add a fact, since asking for it gives the payload an annex. */
  get facts(): Facts {
    if (this.rules.exact && this.options.maxVersion === Version.Legacy)
      throw new Refusal("UNSAFE_FOR_VERSION", "exact: version 13 has no annex, which this value needs");
    this.found ??= new Facts(this.rules.exact);
    return this.found;
  }

  /** Whether the core would refuse `value`. */
  isRefused(value: unknown): boolean {
    if (!isObject(value)) return typeof value === "function" || typeof value === "symbol";
    if (this.types.registry.of(value)?.custom) return false;
    const kind = kindOfAny(value);
    return REFUSED_KINDS.includes(kind) && !this.outer.claims(value, kind);
  }

  get machinery(): Machinery {
    this.#machinery ??= new Machinery(this.types, this.rules.isSecret);
    return this.#machinery;
  }
}
