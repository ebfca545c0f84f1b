import { Fact } from "../bun/tags.ts";
import { Refusal } from "../core/errors.ts";
import { OMIT, type Walk, type WriteHooks } from "../core/hooks.ts";
import { Kind, kindOf, kindOfAny } from "../values/kinds.ts";
import { pathOf } from "../values/paths.ts";
import type { Box } from "./annex.ts";
import type { Facts } from "./facts.ts";
import { isLive } from "./live.ts";
import { hasOwnClass } from "./own-class.ts";
import { type Policy, reportOmitted } from "./policy.ts";
import type { CustomType, Registered, Registry } from "./registry.ts";
import { attempt, hasGetters, hasPlainRecord, isGone, readableCopyOf, recordOf } from "./salvage.ts";
import { standardTypeOf } from "./standard-types.ts";

/** Kinds that the synchronous walker refuses, unless other hooks claim them. */
const REFUSED_KINDS: readonly Kind[] = [Kind.Uncloneable, Kind.Blob, Kind.CryptoKey];

/** Decides what the standard view holds for each value of one payload: the value, a box, a readable copy or nothing. */
export class Substitutes {
  readonly #registry: Registry;
  readonly #policy: Policy;
  readonly #outer: WriteHooks;
  readonly #facts: () => Facts;
  // These are made on first use, since most values need none.
  /** What is written in place of an object, by that object. */
  #substitutes: Map<object, unknown> | undefined;
  /** The Error that each record was made for. */
  #originals: Map<object, Error> | undefined;

  /** `facts` is called only to add one, since the call gives the payload an annex. */
  constructor(registry: Registry, policy: Policy, outer: WriteHooks, facts: () => Facts) {
    this.#registry = registry;
    this.#policy = policy;
    this.#outer = outer;
    this.#facts = facts;
  }

  get isEmpty(): boolean {
    return this.#substitutes === undefined;
  }

  has(object: object): boolean {
    return this.#substitutes?.has(object) === true;
  }

  /** The caller's Error, for one that is written, which may be only a copy of its readable fields. */
  originalOf(written: Error): Error {
    return this.#originals?.get(written) ?? written;
  }

  /** What to write for `original`, or `OMIT`. */
  choose(original: unknown, walk: Walk, isInError: boolean): unknown {
    const value = this.#askIfRefused(original, walk, isInError);
    if (!isInError) return typeof value === "object" && value !== null ? this.#writtenAs(value, walk, false) : value;
    const result = value === OMIT ? OMIT : attempt(() => this.#salvage(value, walk));
    if (result === OMIT) reportOmitted(this.#policy, walk);
    return result;
  }

  /** Lets `onUncloneable` decide about what the core would refuse. */
  #askIfRefused(value: unknown, walk: Walk, isInError: boolean): unknown {
    const { onUncloneable } = this.#policy;
    if (onUncloneable === undefined) return value;
    if (!(isInError ? attempt(() => this.#isRefused(value)) : this.#isRefused(value))) return value;
    const replacement = onUncloneable(value, pathOf(walk.place()));
    if (replacement !== undefined) return replacement;
    return attempt(() => this.#standardTypeOf(value as object) !== undefined) === true ? value : OMIT;
  }

  #isRefused(value: unknown): boolean {
    if (typeof value !== "object") return typeof value === "function" || typeof value === "symbol";
    if (value === null || Array.isArray(value) || this.#registry.of(value)?.custom) return false;
    const kind = kindOf(value);
    return REFUSED_KINDS.includes(kind) && !this.#outer.claims(value, kind);
  }

  #standardTypeOf(value: object): ReturnType<typeof standardTypeOf> {
    const standard = standardTypeOf(value);
    // The name may be taken by another class.
    return standard !== undefined && this.#registry.named(standard.name) === undefined ? standard : undefined;
  }

  /** Inside an Error: what to write, or `OMIT`. An exception here costs only this value. */
  #salvage(value: unknown, walk: Walk): unknown {
    if (typeof value !== "object" || value === null) return this.#isRefused(value) ? OMIT : value;
    if (!walk.isWritten(value) && !this.isOpaque(value)) {
      const kind = kindOfAny(value);
      if (!this.#outer.claims(value, kind) && (this.#isRefused(value) || isLive(value) || isGone(value, kind)))
        return OMIT;
    }
    return this.#writtenAs(value, walk, true);
  }

  /** Whether the rules about live objects leave `value` alone. */
  isOpaque(value: object): boolean {
    return (
      value instanceof Error ||
      this.#registry.of(value)?.custom !== undefined ||
      this.#standardTypeOf(value) !== undefined
    );
  }

  /** What stands for an object in the standard view. */
  #writtenAs(value: object, walk: Walk, isInError: boolean): unknown {
    const registered = this.#registry.of(value);
    if (registered?.custom !== undefined) return this.#box(value, registered.name, registered.custom, walk);
    const standard = registered === undefined ? this.#standardTypeOf(value) : undefined;
    if (standard !== undefined) return this.#box(value, standard.name, standard, walk);
    if (this.#substitutes?.has(value)) return this.#substitutes.get(value);
    const substitute = this.#newSubstitute(value, registered, walk, isInError);
    if (substitute !== value) {
      this.#substitutes ??= new Map();
      this.#substitutes.set(value, substitute);
    }
    if (registered !== undefined) this.#facts().addInstance(substitute as object, registered.name, walk, isInError);
    return substitute;
  }

  #newSubstitute(value: object, registered: Registered | undefined, walk: Walk, isInError: boolean): unknown {
    if (ArrayBuffer.isView(value) || walk.isWritten(value)) return value;
    const kind = kindOfAny(value);
    if (kind === Kind.Error ? !hasPlainRecord(value as Error) : kind === Kind.Object && value instanceof Error) {
      const record = recordOf(value as Error, (key) => reportOmitted(this.#policy, walk, key));
      this.#originals ??= new Map();
      this.#originals.set(record, value as Error);
      return record;
    }
    const { unregistered } = this.#policy;
    if (registered === undefined && unregistered !== "plain" && hasOwnClass(value)) {
      const { toJSON } = value as { toJSON?: unknown };
      if (unregistered === "refuse")
        throw new Refusal("UNCLONEABLE", `class ${Object.getPrototypeOf(value).constructor?.name} is not registered`);
      const key = `${walk.place().steps.at(-1) ?? ""}`;
      // A subclass of Date keeps its time, unless it says otherwise.
      if (typeof toJSON === "function" && toJSON !== Date.prototype.toJSON)
        return this.#fromToJSON(value, toJSON.call(value, key), walk, isInError);
    }
    return isInError && kind === Kind.Object && !Array.isArray(value) && hasGetters(value)
      ? readableCopyOf(value, (key) => reportOmitted(this.#policy, walk, key))
      : value;
  }

  /** As in JSON, the result of `toJSON` is not itself asked for its `toJSON`. */
  #fromToJSON(value: object, result: unknown, walk: Walk, isInError: boolean): unknown {
    if (isInError && this.#isRefused(result) && !this.isOpaque(Object(result))) return OMIT;
    if (typeof result !== "object" || result === null || result === value) return result;
    const isPlain = this.#registry.of(result) === undefined && !this.isOpaque(result);
    return isPlain ? result : this.#writtenAs(result, walk, isInError);
  }

  #box(value: object, name: string, custom: Pick<CustomType<object>, "encode" | "create">, walk: Walk): Box {
    const { boxes, names } = this.#facts();
    const known = boxes.get(value);
    if (known !== undefined && walk.isWritten(known.box)) {
      if (custom.create !== undefined || walk.containerAt(known.depth) !== known.box) return known.box;
      throw new Refusal("UNCLONEABLE", `the data of a "${name}" leads back to it, so its type needs a create function`);
    }
    const box = known?.box ?? { $type: name, value: custom.encode(value) };
    boxes.set(value, { box, depth: walk.depth });
    names.set(box, [Fact.Encoded, name]);
    return box;
  }
}
