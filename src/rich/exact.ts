// What `exact: true` refuses, because the copy would not be `util.isDeepStrictEqual` to the original.
import { Refusal } from "../core/errors.ts";
import { globals, NodeBuffer } from "../core/platform.ts";
import { namedKeysOf } from "../values/array-keys.ts";
import { ERROR_TYPES } from "../values/errors.ts";
import { Kind, kindOfAny, looksOrdinary, realCollection, typeName } from "../values/kinds.ts";
import { enumerableSymbolsOf, ownData } from "../values/properties.ts";
import { factsOf, namedKeysOfLeaf, VIEW_NAMES } from "../values/views.ts";
import { COMPOSITE_ERRORS } from "./annex.ts";
import { classNameOf } from "./own-class.ts";
import type { Registered } from "./registry.ts";
import { isContainer } from "./snapshot.ts";
import { addedKeysOf, isDirectInstance } from "./standard-types.ts";
import type { Boxing } from "./type-finder.ts";

/** Runtimes give these kinds hidden classes of their own, such as Node's SecretKeyObject. */
const HOST_KINDS: readonly Kind[] = [Kind.Blob, Kind.CryptoKey, Kind.KeyObject, Kind.X509Certificate];
const HOST_CLASSES = /^(Cloned|Internal|Secret|Public|Private)?(Blob|File|CryptoKey|KeyObject|X509Certificate)$/;

/** Deep equality reads these from a built-in object, even where an own property that is not enumerable hides the real one. */
const COMPARED_NAMES: readonly string[] = ["size", "length", "byteLength", "byteOffset", "buffer", "source", "flags"];

function refuse(reason: string): never {
  throw new Refusal("UNCLONEABLE", `exact: ${reason}`);
}

/** The names of the global classes of which a copy of this value can be an instance, without any registration. */
function builtinClassesOf(value: object, kind: Kind): readonly string[] {
  if (Array.isArray(value)) return ["Array"];
  if (kind === Kind.View) return [VIEW_NAMES[factsOf(value as ArrayBufferView).type]];
  return kind === Kind.Error ? [...ERROR_TYPES.map(({ name }) => name), ...COMPOSITE_ERRORS] : [Kind[kind]];
}

function keepsPrototype(value: object, kind: Kind, prototype: object | null): boolean {
  if (HOST_KINDS.includes(kind)) return HOST_CLASSES.test(classNameOf(value));
  if (prototype === null) return kind === Kind.Object && !Array.isArray(value);
  if (prototype === NodeBuffer?.prototype) return kind === Kind.View && factsOf(value as ArrayBufferView).isBuffer;
  return builtinClassesOf(value, kind).some(
    (name) => (globals[name] as ObjectConstructor | undefined)?.prototype === prototype,
  );
}

function refuseClass(value: object, registered: Registered | undefined): never {
  const name = classNameOf(value);
  if (registered !== undefined)
    refuse(`class ${name} would come back as the registered "${registered.name}": add ${name} to types`);
  if (name in globals && !(value instanceof (globals[name] as ObjectConstructor)))
    refuse(`this ${name} is from another realm, and would come back as one of this realm: copy it with clone first`);
  refuse(`class ${name} is not registered: add it to types`);
}

function checkNoFields(value: object, keys: readonly (string | symbol)[]): void {
  if (keys.length > 0)
    refuse(`a ${typeName(value)} would lose its field ${String(keys[0])}: make a subclass, and add that to types`);
}

function hidingKeyOf(value: object, kind: Kind, prototype: object | null): string | undefined {
  const isHidden = (key: string): boolean => Object.getOwnPropertyDescriptor(value, key)?.enumerable === false;
  if (prototype === null) return isHidden("constructor") ? "constructor" : undefined;
  if (kind === Kind.Object || kind === Kind.String || kind === Kind.Error) return undefined;
  return COMPARED_NAMES.find((key) => isHidden(key) && key in prototype);
}

/** Checks a value that is written as a box. What its type's `encode` leaves out cannot be seen. */
export function checkExactBox(value: object, registered: Registered | undefined, { standard }: Boxing): void {
  const isOfType =
    registered === undefined
      ? isDirectInstance(value, standard as string)
      : Object.getPrototypeOf(value) === registered.prototype;
  if (!isOfType) refuseClass(value, registered);
  if (standard !== undefined) checkNoFields(value, addedKeysOf(value));
}

/** Checks any other object. `isTree` says that the walker does not look for the named keys of arrays. */
export function checkExact(value: object, registered: Registered | undefined, isTree: boolean): void {
  const kind = kindOfAny(value);
  // The walker has a better message for these.
  if (kind === Kind.Uncloneable) return;
  if (kind === Kind.SharedArrayBuffer) refuse("shared memory would come back as a copy: send it through a port");
  if (registered === undefined && Symbol.asyncIterator in value)
    refuse("an async iterable would lose its items: collect them, or use clonewire/live");
  const prototype = Object.getPrototypeOf(value);
  if (registered === undefined ? !keepsPrototype(value, kind, prototype) : prototype !== registered.prototype)
    refuseClass(value, registered);
  if (kind === Kind.Object && value instanceof Error)
    refuse(
      "this object only inherits from Error, and would come back as a real one: add its class to types with encode and decode",
    );
  if ((kind === Kind.Map || kind === Kind.Set) && realCollection(value, kind === Kind.Map ? Map : Set) !== value)
    refuse(`this object only presents a ${Kind[kind]}: copy it into a real one`);
  if (Object.hasOwn(value, Symbol.toStringTag)) refuse("an own Symbol.toStringTag would be lost");
  const hiding = hidingKeyOf(value, kind, prototype);
  if (hiding !== undefined) refuse(`the hidden property ${hiding} would be lost, and deep equality reads it`);
  // Deep equality compares these two with `===`.
  const isComparable = (part: unknown): boolean => Object(part) !== part && !Number.isNaN(part);
  if (value instanceof Error && !(isComparable(ownData(value, "name")) && isComparable(ownData(value, "message"))))
    refuse("the name or message of an Error is an object or NaN, which no copy equals");
  if (kind === Kind.RegExp && (value as RegExp).lastIndex !== 0) refuse("a RegExp would lose its lastIndex");
  if (isTree && Array.isArray(value) && namedKeysOf(value, value.length).length > 0)
    refuse("with tree: true, an array would lose its named keys");
  if (HOST_KINDS.includes(kind)) return void (kind === Kind.CryptoKey || checkNoFields(value, Object.keys(value)));
  const symbols = enumerableSymbolsOf(value);
  const local = symbols.find((symbol) => Symbol.keyFor(symbol) === undefined);
  if (local !== undefined)
    refuse(
      `the key ${String(local)} would be lost: make it with Symbol.for, or add the class to types with encode and decode`,
    );
  const hasKeys = isContainer(kind) || kind === Kind.Error || kind === Kind.DOMException;
  if (!hasKeys && registered === undefined) checkNoFields(value, [...namedKeysOfLeaf(value), ...symbols]);
}

/** Whether this is an object literal or array with no symbol among its keys, which `checkExact` would pass and which needs no fact. */
export function isExactAsItIs(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return (
    prototype === (Array.isArray(value) ? Array.prototype : Object.prototype) &&
    Object.getOwnPropertySymbols(value).length === 0 &&
    (Array.isArray(value) || looksOrdinary(value))
  );
}
