// Plans for single objects, and the checks that say why a copy would not equal its original. The Planner and the
// ErrorPlanner share both.

import { Refusal } from "../core/errors.ts";
import { hasOwn } from "../core/intrinsics.ts";
import { NO_KEYS, namedKeysOf } from "../values/array-keys.ts";
import { describe, isContainer, isHostKind, Kind, kindOfAny, realCollection, slot, typeName } from "../values/kinds.ts";
import { enumerableSymbolsOf, isObject, ownData } from "../values/properties.ts";
import { canListKeysOf, factsOf, namedKeysOfLeaf } from "../values/views.ts";
import { type Encoding, Plan, type Walk } from "../walk/policy.ts";
import type { Rules } from "./rules.ts";
import { unregisteredReason } from "./types/advice.ts";
import { hasBuiltinClass, isOfOtherRealm, nativeClassOf } from "./types/classes.ts";
import type { Registered } from "./types/registry.ts";
import { addedKeysOf, isDirectInstance } from "./types/standard-encoders.ts";
import type { EncodedType } from "./types/type-finder.ts";

/** Deep equality reads these names on built-ins, so a hidden own property that shadows one makes a copy unequal. */
const COMPARED_NAMES: readonly string[] = ["size", "length", "byteLength", "byteOffset", "buffer", "source", "flags"];

export function refusal(reason: string): Refusal {
  return new Refusal("UNCLONEABLE", reason);
}

export const isLocalSymbol = (key: unknown): key is symbol =>
  typeof key === "symbol" && Symbol.keyFor(key) === undefined;

/** Whether `value` cannot be cloned as it is. That includes standard types such as URL, which must be encoded. */
export function isUncloneable(value: unknown, { types }: Rules, walk: Walk): boolean {
  if (!isObject(value)) return typeof value === "function" || isLocalSymbol(value);
  if (types.registeredOf(value)?.custom !== undefined) return false;
  const kind = kindOfAny(value);
  const needsWaiting = (kind === Kind.Blob || kind === Kind.CryptoKey) && !walk.canFetch(kind);
  return (kind === Kind.Uncloneable || needsWaiting) && walk.context.carrier?.carries(value, kind) !== true;
}

/** Gives a real Map or Set for a reactive or draft one, which only imitates it. Returns other objects unchanged. */
function contentsOf(value: object, kind: Kind): object {
  if (kind !== Kind.Map && kind !== Kind.Set) return value;
  const Type = kind === Kind.Map ? Map : Set;
  const real = realCollection(value, Type);
  if (real !== value || slot(Type, "size", value) !== 0) return real;
  // An empty draft is a real but unused collection, whose class answers for its size.
  const prototype = Object.getPrototypeOf(value);
  return prototype !== null && Object.hasOwn(prototype, "size") && nativeClassOf(prototype) === undefined
    ? new (Type as SetConstructor)()
    : value;
}

function namedKeysIn(value: object, kind: Kind, looksHard: boolean): readonly string[] {
  if (Array.isArray(value)) return looksHard ? namedKeysOf(value, value.length) : NO_KEYS;
  if (kind === Kind.Object || kind === Kind.CryptoKey) return NO_KEYS;
  // Node gives a slice of a Blob its class as a field.
  if (kind === Kind.Blob)
    return Object.keys(value).filter((key) => key !== "constructor" || value.constructor !== Blob);
  if (kind !== Kind.View) return isContainer(kind) ? Object.keys(value) : namedKeysOfLeaf(value);
  return looksHard && canListKeysOf(factsOf(value as ArrayBufferView)) ? namedKeysOfLeaf(value) : NO_KEYS;
}

/** An object that is no Error, with the keys of the properties that are to follow its contents. Some may be local symbols. */
export interface Outline {
  readonly plan: Plan;
  readonly extraKeys: readonly (string | symbol)[];
  readonly registered: Registered | undefined;
}

/** `registered` is the nearest registered class of `value`. */
export function outlineOf(
  value: object,
  kind: Kind,
  registered: Registered | undefined,
  rules: Rules,
  walk: Walk,
): Outline {
  const plan = new Plan(value, kind);
  plan.type = registered;
  plan.source = contentsOf(value, kind);
  if (plan.source !== value) return { plan, extraKeys: NO_KEYS, registered };
  if (kind === Kind.Object && !Array.isArray(value)) {
    const keys = Object.keys(value);
    plan.hasNullPrototype = Object.getPrototypeOf(value) === null;
    // An own `constructor` that holds the registered class is stored as a flag, since the reader has that class.
    plan.hasOwnConstructor = registered !== undefined && ownData(value, "constructor") === registered.class;
    plan.keys = plan.hasOwnConstructor ? keys.filter((key) => key !== "constructor") : keys;
  }
  const names = namedKeysIn(value, kind, !walk.settings.tree || rules.exact || registered !== undefined);
  // Runtimes keep the state of their own classes under symbols.
  const symbols = isHostKind(kind) ? [] : enumerableSymbolsOf(value);
  return { plan, extraKeys: symbols.length === 0 ? names : [...names, ...symbols], registered };
}

/** The plan for an object that travels beside the bytes. */
export function carriedPlan(value: object, kind: Kind, registered: Registered | undefined): Plan {
  const plan = new Plan(value, kind);
  plan.type = registered;
  plan.isCarried = true;
  return plan;
}

/** The plan for a value that is written as what its type's `encode` returns. */
export function encodedPlan(value: object, encodedType: EncodedType): Plan & { encoding: Encoding } {
  const plan = new Plan(value, Kind.Object);
  plan.type = encodedType;
  return Object.assign(plan, {
    encoding: { data: encodedType.encode(value), allowsCycles: encodedType.allowsCycles, isPartial: false },
  });
}

/** Whether the copy of `value` would be of another class than `value` is. */
export function losesClass(
  value: object,
  kind: Kind,
  registered: Registered | undefined,
  encodedType: EncodedType | undefined,
): boolean {
  if (registered !== undefined) return Object.getPrototypeOf(value) !== registered.prototype;
  if (encodedType !== undefined) return !isDirectInstance(value, encodedType.name);
  return !hasBuiltinClass(value, kind) && contentsOf(value, kind) === value;
}

export function classRefusal(value: object, { types }: Rules): Refusal {
  return refusal(unregisteredReason(value, types));
}

/** The refusal for an object of `Kind.Uncloneable`, such as a promise or a stream. */
export function hostRefusal(value: object): Refusal {
  const isLater = "then" in value || "getReader" in value || Symbol.asyncIterator in value;
  const advice = isLater
    ? "await its contents, or use clonewire/live"
    : "add its class to types with encode and decode, or replace it with onUncloneable";
  return refusal(`cannot clone ${describe(value)}: ${advice}`);
}

export function symbolRefusal(key: symbol): Refusal {
  if (key === Symbol.asyncIterator)
    return refusal("an async iterable would lose its items: collect them, or use clonewire/live");
  const advice =
    "make it with Symbol.for, leave it out with onUncloneable, or give its class encode and decode in types";
  return refusal(`the key ${String(key)} would be lost: ${advice}`);
}

function hidingKeyOf(value: object, kind: Kind): string | undefined {
  const prototype = Object.getPrototypeOf(value);
  const isHidden = (key: string): boolean => Object.getOwnPropertyDescriptor(value, key)?.enumerable === false;
  if (prototype === null) return isHidden("constructor") ? "constructor" : undefined;
  if (kind === Kind.Object || kind === Kind.String || kind === Kind.Error) return undefined;
  return COMPARED_NAMES.find((key) => hasOwn(value, key) && isHidden(key) && key in prototype);
}

/** Why a copy of this object would not be equal to it, for a reason other than its class or its keys. */
export function objectionTo(value: object, kind: Kind, { exact }: Rules): string | undefined {
  if (kind === Kind.SharedArrayBuffer)
    return "shared memory would come back as a copy: send it through a port, or send a copy that you make";
  if (hasOwn(value, Symbol.toStringTag)) return "an own Symbol.toStringTag would be lost: copy the object without it";
  if (kind === Kind.RegExp && typeof (value as RegExp).lastIndex !== "number")
    return "a RegExp's lastIndex is no number";
  const hiding = hidingKeyOf(value, kind);
  if (hiding !== undefined) return `the hidden property ${hiding} would be lost, and deep equality reads it`;
  if (exact && isOfOtherRealm(value, kind))
    return `exact: this ${typeName(value)} is from another realm, and would come back as one of this realm: copy it with clone first`;
  return exact && contentsOf(value, kind) !== value
    ? `exact: this object only presents a ${Kind[kind]}: copy it into a real one`
    : undefined;
}

/** Why a value of a standard type would lose something. What a user's `encode` leaves out cannot be seen. */
export function objectionToEncoded(value: object, { standard }: EncodedType): string | undefined {
  const [key] = standard === undefined ? [] : addedKeysOf(value);
  return key === undefined
    ? undefined
    : `a ${standard} would lose its field ${String(key)}: add its class to types with encode and decode`;
}
