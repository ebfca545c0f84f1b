import type { Carrier } from "../core/format.ts";
import { Kind, kindOfAny, refuse } from "../values/kinds.ts";
import { pathOf, placeBelow } from "../values/paths.ts";
import { isObject, OMIT } from "../values/properties.ts";
import { type Plan, Planning, type Policy, type Recipe, type Walk } from "../walk/policy.ts";
import { DroppedFunctions } from "./dropped-functions.ts";
import { ErrorPlanner } from "./errors/error-planner.ts";
import {
  carriedPlan,
  classRefusal,
  encodedPlan,
  hostRefusal,
  isLocalSymbol,
  isUncloneable,
  losesClass,
  type Outline,
  objectionTo,
  objectionToEncoded,
  outlineOf,
  refusal,
  symbolRefusal,
} from "./objects.ts";
import type { Rules } from "./rules.ts";
import { hiddenStateIn } from "./types/hidden-state.ts";
import { jsonKeyOf, shownAs } from "./types/to-json.ts";
import { isError } from "./types/type-finder.ts";

type Wants = (object: object) => boolean;

/** Tests for ordinary objects that need a plan because of an option or the carrier. Usually no test is needed. */
function wantsOf({ types, onUncloneable }: Rules, carrier: Carrier | undefined): Wants | undefined {
  const hasArrayType = types.registry.byPrototype.has(Array.prototype);
  if (onUncloneable === undefined && !hasArrayType) return carrier?.wants;
  return (object) =>
    (onUncloneable !== undefined && "toJSON" in object && types.toJSONOf(object) !== undefined) ||
    (hasArrayType && Array.isArray(object)) ||
    carrier?.wants?.(object) === true;
}

function refuseFor(reason: string | undefined): void {
  if (reason !== undefined) throw refusal(reason);
}

/** Rich mode's Policy for one payload. Outside Errors, each value comes back equal or is refused, unless an option says otherwise. */
export class Planner implements Policy {
  readonly wants: Wants | undefined;
  readonly keepsNamedKeys: boolean;
  readonly #rules: Rules;
  readonly #dropped: DroppedFunctions | undefined;
  // `#errors` and `#shown` are made on first use, since most values need neither.
  #errors: ErrorPlanner | undefined;
  /** What each `toJSON` has returned. It is asked only once, so that a shared object stays one and a cycle closes. */
  #shown: Map<object, unknown> | undefined;

  constructor(rules: Rules, isTree: boolean, carrier: Carrier | undefined) {
    this.#rules = rules;
    this.#dropped = rules.onUncloneable && new DroppedFunctions(rules.onUncloneable, rules.types);
    this.wants = wantsOf(rules, carrier);
    this.keepsNamedKeys = !isTree || rules.exact;
  }

  recipeFor(prototype: object | null): Recipe | undefined {
    return this.#rules.types.recipeFor(prototype);
  }

  planFor(value: unknown, walk: Walk): unknown {
    return this.#plan(this.#askIfUncloneable(value, walk), walk, true);
  }

  #askIfUncloneable(value: unknown, walk: Walk): unknown {
    if (this.#dropped === undefined || !isUncloneable(value, this.#rules, walk)) return value;
    const replacement = this.#dropped.replacementFor(value, walk.trail.place());
    if (replacement !== undefined) return replacement;
    return isObject(value) && this.#rules.types.encodedTypeOf(value) !== undefined ? value : OMIT;
  }

  /** `mayAskToJSON` is `false` for what a `toJSON` has returned. */
  #plan(value: unknown, walk: Walk, mayAskToJSON: boolean): unknown {
    if (!isObject(value))
      return value !== OMIT && (typeof value === "function" || isLocalSymbol(value)) ? refuse(value) : value;
    if (walk.isWritten(value)) return value;
    const rules = this.#rules;
    const kind = kindOfAny(value);
    const registered = rules.types.registeredOf(value);
    if (registered?.custom === undefined && walk.context.carrier?.carries(value, kind))
      return carriedPlan(value, kind, registered);
    if (isError(value, kind)) {
      this.#errors ??= new ErrorPlanner(rules, walk);
      return new Planning(this.#errors.planFor(value));
    }
    const encodedType = rules.types.encodedTypeOf(value, registered);
    if (encodedType === undefined && kind === Kind.Uncloneable) throw hostRefusal(value);
    const isUnregistered = losesClass(value, kind, registered, encodedType);
    if (isUnregistered && rules.unregistered === "refuse") throw classRefusal(value, rules);
    if (encodedType !== undefined) {
      if (!isUnregistered) refuseFor(objectionToEncoded(value, encodedType));
      return encodedPlan(value, encodedType);
    }
    const shown = mayAskToJSON ? this.#shownOf(value, isUnregistered && registered === undefined, walk) : value;
    if (shown !== value) return this.#plan(shown, walk, false);
    return this.#planAsItIs(outlineOf(value, kind, registered, rules, walk), isUnregistered, walk);
  }

  /** What to write for `value`: itself, the result of its `toJSON`, or `OMIT`. `isInstance` means unregistered. */
  #shownOf(value: object, isInstance: boolean, walk: Walk): unknown {
    const dropped = this.#dropped;
    const { types, unregistered, onOmitted } = this.#rules;
    const isAsked = isInstance && unregistered === "toJSON";
    if (dropped === undefined && !isAsked) return value;
    if (this.#shown?.has(value)) return this.#shown.get(value);
    const toJSON = types.toJSONOf(value);
    const key = jsonKeyOf(walk.trail.place());
    let shown: unknown = value;
    // An own `toJSON` is a function that cannot be written, and the object must not be written without it.
    if (
      toJSON !== undefined &&
      dropped !== undefined &&
      (Object.hasOwn(value, "toJSON") || dropped.areIn(value, walk) || dropped.areAround(walk))
    )
      shown = shownAs(value, key, types.toJSONOf);
    else if (toJSON !== undefined && isAsked) shown = toJSON.call(value, key);
    else if (isInstance && dropped?.areIn(value, walk)) {
      onOmitted?.(pathOf(walk.trail.place()));
      shown = OMIT;
    }
    this.#shown ??= new Map();
    if (shown !== value) this.#shown.set(value, shown);
    return shown;
  }

  /** If the caller lets an instance lose its class, its local symbol keys are dropped too, rather than refused. */
  #planAsItIs({ plan, extraKeys, registered }: Outline, isUnregistered: boolean, walk: Walk): Plan {
    const { identity: value, kind } = plan;
    if (!isUnregistered) refuseFor(objectionTo(value, kind, this.#rules));
    if (registered !== undefined) refuseFor(hiddenStateIn(value, registered));
    if (extraKeys.length === 0) return plan;
    const isKept = (key: string | symbol): boolean => {
      if (!isLocalSymbol(key)) return true;
      if (isUnregistered) return false;
      if (
        this.#dropped !== undefined &&
        this.#dropped.replacementFor(key, placeBelow(walk.trail.place(), key)) === undefined
      )
        return false;
      throw symbolRefusal(key);
    };
    plan.properties = extraKeys.filter(isKept).map((key) => ({ key, value: Reflect.get(value, key), isHidden: false }));
    return plan;
  }
}
