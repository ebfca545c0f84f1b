// Takes an object apart into what `util.isDeepStrictEqual` compares of it.

import { Refusal } from "../core/errors.ts";
import type { Step } from "../core/places.ts";
import { addedTo } from "../rich/errors/parts.ts";
import { builtinNameOf, hasBuiltinClass } from "../rich/types/classes.ts";
import { hiddenStateIn, privateStateIn } from "../rich/types/hidden-state.ts";
import { addedKeysOf, isDirectInstance } from "../rich/types/standard-encoders.ts";
import type { EncodedType, TypeFinder } from "../rich/types/type-finder.ts";
import { namedKeysOf } from "../values/array-keys.ts";
import { describe, Kind, kindOfAny, realCollection, unboxed } from "../values/kinds.ts";
import { enumerableSymbolsOf, isObject } from "../values/properties.ts";
import { contentOf, factsOf, namedKeysOfLeaf, rangeOf } from "../values/views.ts";
import { FormTag } from "./form.ts";

export interface Anatomy {
  /** `FormTag.Object`, `FormTag.Array`, `FormTag.Builtin` or `FormTag.Encoded`. */
  tag: FormTag;
  /** The name of the built-in or encoded type. */
  name?: string;
  /** The name of its class, if that is registered without `encode`. */
  className?: string;
  /** What it holds apart from its properties, such as a Date's time or a Map's keys and values. */
  parts?: readonly unknown[];
  /** The step to each part, for a path. */
  steps?: readonly Step[];
  /** How many parts make one member: 1 for a Set and 2 for a Map. It is set only where members are to be sorted. */
  partsPerMember?: 1 | 2;
  /** Whether a part may be one of its properties too, as an Error's assigned cause is. */
  repeatsParts?: boolean;
  bytes?: Uint8Array;
  /** Its enumerable string keys, apart from those of elements. */
  keys: readonly string[];
  symbols: readonly symbol[];
}

const ERROR_STEPS: readonly Step[] = ["name", "message", "cause", "cause", "errors"];

export function refuseValue(value: unknown): never {
  const advice = isObject(value) && kindOfAny(value) === Kind.Blob ? ": read its bytes, and fingerprint those" : "";
  throw new Refusal("UNCLONEABLE", `cannot fingerprint ${describe(value)}${advice}`);
}

/** Whether `value` is an instance of a class that is neither built in nor registered. A subclass of either is such a class. */
export function isUnregistered(value: object, types: TypeFinder): boolean {
  const registered = types.registeredOf(value);
  if (registered !== undefined) return Object.getPrototypeOf(value) !== registered.prototype;
  const encodedType = types.encodedTypeOf(value, registered);
  if (encodedType !== undefined) return !isDirectInstance(value, encodedType.name);
  const kind = kindOfAny(value);
  return !OPAQUE_KINDS.includes(kind) && !hasBuiltinClass(value, kind);
}

/** These kinds are refused, since their content either cannot be read here or is key material. */
const OPAQUE_KINDS: readonly Kind[] = [
  Kind.Uncloneable,
  Kind.Blob,
  Kind.CryptoKey,
  Kind.KeyObject,
  Kind.X509Certificate,
];

function encodedAnatomy(value: object, encodedType: EncodedType): Anatomy {
  const [field] = encodedType.standard === undefined ? [] : addedKeysOf(value);
  if (field !== undefined)
    throw new Refusal("UNCLONEABLE", `cannot fingerprint a ${encodedType.name} with the field ${String(field)}`);
  const data = encodedType.encode(value);
  return {
    tag: FormTag.Encoded,
    name: encodedType.name,
    // Fingerprints must never change, so this uses `toString()` even where `encode` gives a more exact text.
    parts: [encodedType.standard !== undefined && typeof data === "string" ? value.toString() : data],
    steps: ["value"],
    keys: [],
    symbols: [],
  };
}

/** What an object of a built-in kind holds beside its properties. */
function builtinContentsOf(value: object, kind: Kind): Omit<Anatomy, "tag" | "name" | "className" | "symbols"> {
  if (kind === Kind.Map || kind === Kind.Set) {
    const real = realCollection(value, kind === Kind.Map ? Map : Set);
    const parts =
      kind === Kind.Map ? [...Map.prototype.entries.call(real)].flat() : [...Set.prototype.values.call(real)];
    return { parts, partsPerMember: kind === Kind.Map ? 2 : 1, keys: Object.keys(real) };
  }
  if (kind === Kind.Error || kind === Kind.DOMException) {
    const { name, message, cause, errors } = value as AggregateError;
    return {
      parts: [name, message, Object.hasOwn(value, "cause"), cause, errors],
      steps: ERROR_STEPS,
      repeatsParts: true,
      keys: Object.keys(value).filter(addedTo(kind)),
    };
  }
  const keys = namedKeysOfLeaf(value);
  if (kind === Kind.Date) return { parts: [Date.prototype.getTime.call(value)], keys };
  if (kind === Kind.RegExp) {
    const { source, flags } = new RegExp(value as RegExp);
    return { parts: [source, flags, (value as RegExp).lastIndex], steps: ["source", "flags", "lastIndex"], keys };
  }
  if (kind === Kind.View) {
    const { store, byteOffset, byteLength } = factsOf(value as ArrayBufferView);
    return { bytes: rangeOf(store, byteOffset, byteLength), keys };
  }
  const primitive = unboxed(value, kind);
  return primitive === undefined
    ? { bytes: contentOf(value as ArrayBuffer, kind), keys }
    : { parts: [primitive], keys };
}

/** An instance of an unregistered class is taken for one of its nearest registered or built-in class. */
export function anatomyOf(value: object, types: TypeFinder): Anatomy {
  const registered = types.registeredOf(value);
  const encodedType = types.encodedTypeOf(value, registered);
  if (encodedType !== undefined) return encodedAnatomy(value, encodedType);
  const ownKind = kindOfAny(value);
  if (OPAQUE_KINDS.includes(ownKind)) refuseValue(value);
  const hiddenState =
    registered && (value instanceof Error ? privateStateIn(registered) : hiddenStateIn(value, registered));
  if (hiddenState !== undefined) throw new Refusal("UNCLONEABLE", hiddenState);
  // Libraries older than classes make errors that only inherit from Error.
  const kind = ownKind === Kind.Object && value instanceof Error ? Kind.Error : ownKind;
  const className = registered?.name;
  const symbols = enumerableSymbolsOf(value).filter(addedTo(kind));
  if (Array.isArray(value)) return { className, symbols, tag: FormTag.Array, keys: namedKeysOf(value, value.length) };
  if (kind !== Kind.Object) {
    // A registered class of Error has one name, whichever Error it extends.
    const name = registered !== undefined && kind === Kind.Error ? "Error" : builtinNameOf(value, kind);
    // The fields are copied by name, since spreading objects of several layouts would dominate the time for a Date.
    const { parts, partsPerMember, steps, repeatsParts, bytes, keys } = builtinContentsOf(value, kind);
    return { className, symbols, tag: FormTag.Builtin, name, parts, partsPerMember, steps, repeatsParts, bytes, keys };
  }
  // An own `constructor` that holds the registered class is left out, since the class's name is written anyway.
  const keys = Object.keys(value).filter(
    (key) => key !== "constructor" || registered === undefined || value.constructor !== registered.class,
  );
  return Object.getPrototypeOf(value) === null
    ? { className, symbols, tag: FormTag.Builtin, name: "null", keys }
    : { className, symbols, tag: FormTag.Object, keys };
}
