// What a prototype means to one codec. It is worked out when the first object with that prototype is written.

import { globals, NodeBuffer } from "../../core/platform.ts";
import { isPlainData, Kind } from "../../values/kinds.ts";
import { findInChain, ownData } from "../../values/properties.ts";
import { VIEW_NAMES, ViewType } from "../../values/views.ts";
import type { Recipe } from "../../walk/policy.ts";
import { takesArguments, usesPrivateMembers } from "./hidden-state.ts";
import type { Class, Registered } from "./registry.ts";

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

export const BUILTIN_RECIPES: ReadonlyMap<unknown, Recipe> = /* @__PURE__ */ builtinRecipes();

/** Compares names rather than prototypes, so that it also recognises the Error class of another realm. */
const isErrorClass = (prototype: object): boolean =>
  ["Error", "DOMException"].includes(Object(ownData(prototype, "constructor")).name);

/** Gives no recipe for an Error, or for a class that its fields cannot restore. The Planner must judge those. */
export function classRecipe(registered: Registered): Recipe | undefined {
  const { prototype, custom } = registered;
  const hasOnlyFields = (): boolean => prototype instanceof Object && !usesPrivateMembers(prototype);
  if (findInChain(prototype, isErrorClass) || (custom === undefined && !hasOnlyFields())) return undefined;
  return recipeOf(Kind.Object, undefined, registered);
}
