import { NodeBuffer } from "../../core/platform.ts";
import { Kind, kindOfAny } from "../../values/kinds.ts";
import { findInChain } from "../../values/properties.ts";
import type { Recipe } from "../../walk/policy.ts";
import { nativeClassOf } from "./classes.ts";
import { BUILTIN_RECIPES, classRecipe } from "./recipes.ts";
import { COLLECTION, type Registered, Registry } from "./registry.ts";
import { standardTypeOf } from "./standard-encoders.ts";
import { type ToJSON, toJSONOf } from "./to-json.ts";

/** How a value is written as the data that its type's `encode` returns. */
export interface EncodedType {
  readonly name: string;
  readonly version: number;
  /** The name of the standard type, if the value is of one. */
  readonly standard?: string;
  encode(value: object): unknown;
  /** Whether a reader can make the value before its data, which may then lead back to it. */
  readonly allowsCycles: boolean;
  /** Whether the data is just what the program has put into the value, rather than what an author has chosen to show. */
  readonly isCollection?: boolean;
}

/** Libraries older than classes make errors that only inherit from Error, and those count too. */
export function isError(value: object, kind: Kind = kindOfAny(value)): boolean {
  return kind === Kind.Error || kind === Kind.DOMException || value instanceof Error;
}

/** Says what a codec knows about the type of an object that is to be written. */
export class TypeFinder {
  readonly registry: Registry;
  /** The types that have an `is` function. `#claims` caches which of them, if any, has claimed each prototype. */
  readonly #claimants: readonly Registered[];
  readonly #claims = new WeakMap<object, Registered | undefined>();
  /** Only built-in and registered prototypes are cached here, so the Map keeps no other class alive. */
  readonly #recipes = new Map<object | null, Recipe | undefined>();

  constructor(registry: Registry) {
    this.registry = registry;
    this.#claimants = [...registry.byPrototype.values()].filter(({ custom }) => custom?.is !== undefined);
  }

  /** The type that claims `value`, or else the nearest registered class that it is an instance of. */
  registeredOf(value: object): Registered | undefined {
    const { byPrototype } = this.registry;
    if (byPrototype.size === 0) return undefined;
    const prototype = Object.getPrototypeOf(value);
    return byPrototype.get(prototype) ?? this.#claimOn(value, prototype) ?? this.#nearestTo(prototype);
  }

  // Finds the type whose `is` accepts `value`. The whole class of `value` then counts as registered, so a built-in
  // class cannot be claimed: that would take all its objects.
  #claimOn(value: object, prototype: object | null): Registered | undefined {
    if (this.#claimants.length === 0 || prototype === null) return undefined;
    if (!this.#claims.has(prototype)) {
      const isBuiltin = prototype === NodeBuffer?.prototype || nativeClassOf(prototype) !== undefined;
      const claimant = isBuiltin ? undefined : this.#claimants.find(({ custom }) => custom?.is?.(value));
      this.#claims.set(prototype, claimant && { ...claimant, prototype });
    }
    return this.#claims.get(prototype);
  }

  /** The registered class that has this prototype, or else the nearest that it extends. */
  #nearestTo(prototype: object | null): Registered | undefined {
    const { byPrototype } = this.registry;
    return byPrototype.get(findInChain(prototype, (link) => byPrototype.has(link)) ?? null);
  }

  recipeFor(prototype: object | null): Recipe | undefined {
    return this.#recipes.get(prototype) ?? this.#decideRecipe(prototype);
  }

  #decideRecipe(prototype: object | null): Recipe | undefined {
    const builtin = BUILTIN_RECIPES.get(prototype);
    const isRegistered = this.registry.byPrototype.has(prototype);
    if ((builtin === undefined && !isRegistered) || this.#recipes.has(prototype)) return undefined;
    // A built-in class may be registered too, or extend one that is, as Buffer extends Uint8Array.
    const nearest = this.#nearestTo(prototype);
    const recipe = nearest === undefined ? builtin : isRegistered ? classRecipe(nearest) : undefined;
    this.#recipes.set(prototype, recipe);
    return recipe;
  }

  /** `registered` is the nearest registered class of `value`. */
  encodedTypeOf(value: object, registered: Registered | undefined = this.registeredOf(value)): EncodedType | undefined {
    const custom = registered?.custom;
    if (registered !== undefined && custom !== undefined)
      return {
        name: registered.name,
        version: registered.version,
        encode: (each) => custom.encode(each),
        allowsCycles: custom.create !== undefined,
        isCollection: COLLECTION in custom,
      };
    const standard = standardTypeOf(value);
    if (standard === undefined) return undefined;
    // Setting a prototype cannot restore a standard type, so it is encoded even if its class is registered. The
    // exceptions are a registered look-alike, which has fields of its own, and a standard name that another class has
    // taken.
    const isEncoded =
      registered === undefined
        ? !this.registry.byName.has(standard.name)
        : Object.keys(value).length === 0 && kindOfAny(value) === Kind.Uncloneable;
    if (!isEncoded) return undefined;
    return {
      name: registered?.name ?? standard.name,
      version: registered?.version ?? 1,
      standard: standard.name,
      encode: standard.encode,
      allowsCycles: false,
    };
  }

  isErrorOrEncoded(value: object): boolean {
    return isError(value) || this.encodedTypeOf(value) !== undefined;
  }

  /** The `toJSON` that decides what is shown of `value`. An Error, a built-in and a registered class have none that counts. */
  readonly toJSONOf = (value: object): ToJSON | undefined =>
    this.isErrorOrEncoded(value) ? undefined : toJSONOf(value, this.registeredOf(value)?.prototype);

  /** Whether somebody has said what is written of `value`: by registering its class, or with a `toJSON`. */
  speaksForItself(value: object): boolean {
    return this.registeredOf(value) !== undefined || this.toJSONOf(value) !== undefined;
  }
}

const NO_TYPES: TypeFinder = /* @__PURE__ */ new TypeFinder(/* @__PURE__ */ new Registry());

const finders: WeakMap<object, TypeFinder> = /* @__PURE__ */ new WeakMap();

/** For the option `types`. All the calls of one codec get the same finder, whatever their other options are. */
export function finderOf(types: object | undefined): TypeFinder {
  if (!(types instanceof Registry)) return types === undefined ? NO_TYPES : new TypeFinder(new Registry(types));
  if (!finders.has(types)) finders.set(types, new TypeFinder(types));
  return finders.get(types) as TypeFinder;
}
