// Finds out what an object really is. Its prototype and `Symbol.toStringTag` can be forged or come from another realm,
// so they only suggest a kind. Where possible, a built-in that throws for any other object then confirms that kind.

import { Refusal } from "../core/errors.ts";
import { builtin, globals } from "../core/platform.ts";
import { attempt, isObject } from "./properties.ts";
import { untaggedClassOf } from "./untagged.ts";

/** What an object is, as far as the format cares. */
export enum Kind {
  Object,
  Map,
  Set,
  View,
  ArrayBuffer,
  SharedArrayBuffer,
  Boolean,
  Number,
  String,
  BigInt,
  Date,
  RegExp,
  Error,
  DOMException,
  Blob,
  CryptoKey,
  KeyObject,
  X509Certificate,
  Uncloneable,
}

/** Whether objects of this kind are plain data, which `tree: true` may write again instead of referring to. */
export function isPlainData(kind: Kind): boolean {
  return kind === Kind.Object || kind === Kind.Map || kind === Kind.Set || kind === Kind.Date;
}

const BOX_TYPES: ReadonlyMap<Kind, { prototype: { valueOf(): unknown } }> = /* @__PURE__ */ new Map<Kind, never>([
  [Kind.Boolean, Boolean as never],
  [Kind.Number, Number as never],
  [Kind.String, String as never],
  [Kind.BigInt, BigInt as never],
]);

/** The primitive in a box of this kind, or `undefined` if the kind is no box. */
export function unboxed(box: object, kind: Kind): unknown {
  return BOX_TYPES.get(kind)?.prototype.valueOf.call(box);
}

/** Whether the runtime keeps the content of this kind out of reach, in classes of its own. */
export function isHostKind(kind: Kind): boolean {
  return kind >= Kind.Blob && kind <= Kind.X509Certificate;
}

/** Whether this kind has fields or members. An array is of `Kind.Object` here. */
export function isContainer(kind: Kind): boolean {
  return kind === Kind.Object || kind === Kind.Map || kind === Kind.Set;
}

/** Returns a built-in getter. Saving and calling it is several times as quick as `slot`. */
export function getterOf<T>(type: { prototype: object }, name: string): () => T {
  return Object.getOwnPropertyDescriptor(type.prototype, name)?.get as () => T;
}

/** Runs a built-in getter on `value`, whatever its class overrides. Throws if `value` is not of that type. */
export function slot<T>(type: { prototype: object }, name: string, value: object): T {
  return Reflect.get(type.prototype, name, value);
}

const MAP_SIZE: () => number = /* @__PURE__ */ getterOf(Map, "size");
const SET_SIZE: () => number = /* @__PURE__ */ getterOf(Set, "size");

/** The size of a Map or Set, or `undefined` if `value` is not really of this kind. */
export function sizeOf(value: object, kind: Kind): number | undefined {
  try {
    return kind === Kind.Map ? MAP_SIZE.call(value) : SET_SIZE.call(value);
  } catch {
    return undefined;
  }
}

/** The time of a Date, or `undefined` if `value` is not really one. */
export function timeOf(value: object): number | undefined {
  try {
    return Date.prototype.getTime.call(value);
  } catch {
    return undefined;
  }
}

/** Cloudflare's workerd keeps these fields on each instance, where other runtimes have getters on the prototype. */
export function domExceptionField(error: object, name: "name" | "message"): string {
  if (Object.hasOwn(DOMException.prototype, name)) return slot(DOMException, name, error);
  if (error instanceof DOMException) return `${error[name]}`;
  throw new TypeError();
}

/**
 * A real Map or Set with the contents of `value`. Reactive and draft collections keep theirs elsewhere and only present
 * them, so those are copied. For an object that is neither, this throws or returns `false`.
 */
export function realCollection(value: object, Type: MapConstructor | SetConstructor): object {
  const size = sizeOf(value, Type === Map ? Kind.Map : Kind.Set);
  if (size !== undefined && (size > 0 || !attempt(() => (value as Set<0>).size))) return value;
  return (typeName(value) === Type.name && new (Type as SetConstructor)(value as Set<0>)) as object;
}

/** A kind, and a test that throws or returns `false` for an object that merely claims to be one. */
type Brand = readonly [Kind, (value: object) => unknown];

const BRANDS: Record<string, Brand | undefined> = {
  __proto__: null as never,
  Map: [Kind.Map, (value) => realCollection(value, Map)],
  Set: [Kind.Set, (value) => realCollection(value, Set)],
  ArrayBuffer: [Kind.ArrayBuffer, (value) => slot(ArrayBuffer, "byteLength", value)],
  SharedArrayBuffer: [Kind.SharedArrayBuffer, (value) => slot(SharedArrayBuffer, "byteLength", value)],
  Boolean: [Kind.Boolean, (value) => Boolean.prototype.toString.call(value)],
  Number: [Kind.Number, (value) => Number.prototype.valueOf.call(value)],
  String: [Kind.String, (value) => String.prototype.valueOf.call(value)],
  BigInt: [Kind.BigInt, (value) => BigInt.prototype.valueOf.call(value)],
  Date: [Kind.Date, (value) => Date.prototype.getTime.call(value)],
  RegExp: [Kind.RegExp, (value) => slot(RegExp, "source", value)],
  // Before `Error.isError`, an Error with a toStringTag can be told only by its ancestry.
  Error: [Kind.Error, (value) => (Error as { isError?(value: object): boolean }).isError?.(value) ?? "stack" in value],
  DOMException: [Kind.DOMException, (value) => domExceptionField(value, "name")],
  Blob: [Kind.Blob, (value) => slot(Blob, "size", value)],
  CryptoKey: [Kind.CryptoKey, (value) => slot(CryptoKey, "type", value)],
  KeyObject: [Kind.KeyObject, (value) => isCrypto(value, "KeyObject")],
  X509Certificate: [Kind.X509Certificate, (value) => isCrypto(value, "X509Certificate")],
};

function isCrypto(value: object, name: "KeyObject" | "X509Certificate"): boolean {
  const crypto = builtin("node:crypto");
  return crypto !== undefined && value instanceof crypto[name];
}

function confirmedKind(value: object, name: string): Kind | undefined {
  const brand = BRANDS[name];
  try {
    return brand !== undefined && brand[1](value) !== false ? brand[0] : undefined;
  } catch {
    return undefined;
  }
}

/** A quick test for a plain object or class instance. An object that passes and has a key is of `Kind.Object`. */
export function looksOrdinary(value: object): boolean {
  return engineNameOf(value) === "[object Object]" && untaggedClassOf(value) === undefined;
}

/** This reads `Symbol.toStringTag`, on which a strict Proxy throws. `kindOf` then refuses it. */
function engineNameOf(value: object): string | undefined {
  try {
    return Object.prototype.toString.call(value);
  } catch {
    return undefined;
  }
}

function tagOf(value: object): unknown {
  try {
    return (value as { [Symbol.toStringTag]?: unknown })[Symbol.toStringTag];
  } catch {
    throw new Refusal("UNCLONEABLE", "cannot clone a Proxy or other object that throws when asked for its type");
  }
}

/** The quick test for a Date. Without a toStringTag, the engine names a Date from its internal slot. */
export function looksLikeDate(value: object): boolean {
  return !(Symbol.toStringTag in value) && engineNameOf(value) === "[object Date]";
}

/** The type that `value` claims to be. */
export function typeName(value: object): string {
  return untaggedClassOf(value) ?? Object.prototype.toString.call(value).slice(8, -1);
}

/** Whether the prototype is `Object.prototype`, of any realm. */
function hasNoClass(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype !== null && Object.getPrototypeOf(prototype) === null;
}

/** Recognises a non-array object by what it is, so subclasses and other realms work and look-alikes do not. */
export function kindOf(value: object): Kind {
  if (ArrayBuffer.isView(value)) return Kind.View;
  const tag = tagOf(value) ?? untaggedClassOf(value);
  if (typeof tag === "string") return (tag !== "Error" && confirmedKind(value, tag)) || kindByAncestry(value, tag);
  // Without a toStringTag, the engine names these from their internal slots.
  switch (Object.prototype.toString.call(value)) {
    case "[object Date]":
      return Kind.Date;
    case "[object RegExp]":
      return Kind.RegExp;
    case "[object Error]":
      return Kind.Error;
    case "[object Object]":
      if (isRawJSON(value)) return Kind.Uncloneable;
      return hasNoClass(value) || isBareRecord(value) || Object.keys(value).length > 0
        ? Kind.Object
        : kindByAncestry(value, "");
    default:
      return confirmedKind(value, typeName(value)) ?? Kind.Uncloneable;
  }
}

/** What `JSON.rawJSON` makes looks like any object without a prototype, but `JSON.stringify` would not take its copy for one. */
export function isRawJSON(value: object): boolean {
  return (JSON as { isRawJSON?(value: object): boolean }).isRawJSON?.(value) === true;
}

/** An empty `Object.create(null)` is common, and Node can tell it from a disguised Map far sooner than by copying it. */
function isBareRecord(value: object): boolean {
  if (Object.getPrototypeOf(value) !== null) return false;
  const types = builtin("node:util")?.types;
  return (
    types !== undefined &&
    !(types.isMap(value) || types.isSet(value) || types.isAnyArrayBuffer(value) || types.isBoxedPrimitive(value))
  );
}

/** For an object whose tag says nothing certain: looks along its prototypes for a built-in or host class. */
function kindByAncestry(value: object, tag: string): Kind {
  const hasKeys = Object.keys(value).length > 0;
  let isHost = untaggedClassOf(value) !== undefined;
  for (let link: object | null = value; link !== null; link = Object.getPrototypeOf(link)) {
    const type = Object.getOwnPropertyDescriptor(link, "constructor")?.value;
    const kind =
      link === value || (type?.name === "Error" && tag === "") ? undefined : confirmedKind(value, type?.name);
    if (kind !== undefined) return kind;
    // Built-in and host types have a read-only, non-enumerable tag. A user's class with such a tag is told by its keys.
    const own = Object.getOwnPropertyDescriptor(link, Symbol.toStringTag);
    if (own === undefined || BRANDS[own.value]) continue;
    if (own.writable !== false || own.enumerable) isHost ||= type !== undefined && type === globals[tag];
    else isHost ||= link === value ? isNamespace(value, tag) : !hasKeys || own.value in globals;
  }
  if (isHost) return Kind.Uncloneable;
  return hasKeys ? Kind.Object : kindOfKeyless(value);
}

/** Whether this is Math, the global object, a module or the like, rather than a bundler's plain object with a tag. */
function isNamespace(value: object, tag: string): boolean {
  return (
    value === globals[tag] || value === globals || builtin("node:util")?.types.isModuleNamespaceObject(value) === true
  );
}

/**
 * An object without keys would be written as `{}`, but may be a Proxy of a Map, a native handle, or a Set whose
 * prototype was replaced. The platform can tell, and asking runs no getter since there is none.
 */
function kindOfKeyless(value: object): Kind {
  try {
    const copy: object = globalThis.structuredClone?.(value) ?? {};
    return hasNoClass(copy) ? Kind.Object : (confirmedKind(value, typeName(copy)) ?? Kind.Uncloneable);
  } catch {
    // The platform refuses every Proxy. One without a prototype has no class to lose, so it counts as a plain object.
    return Object.getPrototypeOf(value) === null ? Kind.Object : Kind.Uncloneable;
  }
}

export function refuse(value: unknown): never {
  throw new Refusal("UNCLONEABLE", `cannot clone ${describe(value)}`);
}

/** For a Blob or CryptoKey, where the caller cannot wait for its bytes. */
export function refuseUnfetched(value: object): never {
  throw new Refusal("NEEDS_ASYNC", `use serializeAsync to write ${describe(value)}`);
}

/** Names an uncloneable value for a message. */
export function describe(value: unknown): string {
  if (!isObject(value)) return `a ${typeof value}`;
  if (isRawJSON(value)) return "a result of JSON.rawJSON";
  const name = typeName(value);
  // An object that claims to be of a cloneable type, and is not, is a Proxy or a native object.
  const isDisguised = name === "Object" || (BRANDS[name] && confirmedKind(value, name) === undefined);
  return isDisguised ? `a Proxy or native ${value.constructor?.name}` : `an object of type ${name}`;
}

/** Like `kindOf`, for a caller that treats an array as an ordinary object. */
export function kindOfAny(value: object): Kind {
  return Array.isArray(value) ? Kind.Object : kindOf(value);
}

/** Bun says of a Blob in a FormData that it is a File, though it has no name. That one does not count. */
export function isNamedFile(object: object): object is File {
  return typeof File === "function" && object instanceof File && object.name !== undefined;
}
