// What a prototype means to one codec. It is worked out when the first object with that prototype is written.

import { globals, NodeBuffer } from "../../core/platform.ts";
import { isPlainData, Kind } from "../../values/kinds.ts";
import { ownData } from "../../values/properties.ts";
import { VIEW_NAMES, ViewType } from "../../values/views.ts";
import type { Recipe } from "../../walk/policy.ts";
import { takesArguments, usesPrivateMembers } from "./hidden-state.ts";
import type { Class, Registered, Registry } from "./registry.ts";

function recipeOf(kind: Kind, viewType?: number, type?: Registered): Recipe {
  const custom = type?.custom;
  return {
    kind,
    isPlainData: isPlainData(kind) && type === undefined,
    viewType,
    type,
    encode: custom && ((value): unknown => custom.encode(value)),
    allowsCycles: custom?.create !== undefined,
    needsFields: type !== undefined && takesArguments(type.prototype),
  };
}

function builtinRecipes(): Map<unknown, Recipe> {
  const recipes = new Map<unknown, Recipe>([
    [null, recipeOf(Kind.Object)],
    [Map.prototype, recipeOf(Kind.Map)],
    [Set.prototype, recipeOf(Kind.Set)],
    [Date.prototype, recipeOf(Kind.Date)],
  ]);
  for (const [type, name] of VIEW_NAMES.entries()) {
    const View = globals[name] as Class<unknown> | undefined;
    if (View !== undefined && type !== ViewType.DataView) recipes.set(View.prototype, recipeOf(Kind.View, type));
  }
  return NodeBuffer === undefined
    ? recipes
    : recipes.set(NodeBuffer.prototype, recipeOf(Kind.View, ViewType.Uint8Array));
}

const BUILTIN_RECIPES: ReadonlyMap<unknown, Recipe> = /* @__PURE__ */ builtinRecipes();

/** It goes by names, so that it holds for a class of any realm. */
function extendsError(prototype: object): boolean {
  for (let link: object | null = prototype; link !== null; link = Object.getPrototypeOf(link)) {
    const { name } = Object(ownData(link, "constructor"));
    if (name === "Error" || name === "DOMException") return true;
  }
  return false;
}

/** Errors have rules of their own, and a class that a copy could not equal is left to the Planner to refuse. */
function classRecipe(registered: Registered): Recipe | undefined {
  const { prototype, custom } = registered;
  const hasOnlyFields = (): boolean => prototype instanceof Object && !usesPrivateMembers(prototype);
  if (extendsError(prototype) || (custom === undefined && !hasOnlyFields())) return undefined;
  return recipeOf(Kind.Object, undefined, registered);
}

export class Recipes {
  readonly #registry: Registry;
  /** It has only built-in and registered prototypes, so it keeps no other class alive. */
  readonly #decided = new Map<object | null, Recipe | undefined>();

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  of(prototype: object | null): Recipe | undefined {
    return this.#decided.get(prototype) ?? this.#decide(prototype);
  }

  #decide(prototype: object | null): Recipe | undefined {
    const builtin = BUILTIN_RECIPES.get(prototype);
    const isRegistered = prototype !== null && this.#registry.has(prototype);
    if ((builtin === undefined && !isRegistered) || this.#decided.has(prototype)) return undefined;
    // A built-in class may be registered too, or extend one that is, as Buffer extends Uint8Array.
    const nearest = this.#registry.nearestTo(prototype);
    const recipe = nearest === undefined ? builtin : isRegistered ? classRecipe(nearest) : undefined;
    this.#decided.set(prototype, recipe);
    return recipe;
  }
}
