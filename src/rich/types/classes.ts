import { globals, NodeBuffer } from "../../core/platform.ts";
import { isHostKind, Kind, kindOf, realCollection } from "../../values/kinds.ts";
import { findInChain, ownData } from "../../values/properties.ts";
import { factsOf, VIEW_NAMES } from "../../values/views.ts";

/** How many prototypes `value` has, counting no further than `limit`. */
export function ancestryOf(value: object, limit: number = Infinity): number {
  let count = 0;
  for (let link = Object.getPrototypeOf(value); link !== null && count < limit; link = Object.getPrototypeOf(link))
    count++;
  return count;
}

/** Whether `value` is of a program's own class: an ordinary one, or a subclass of Array, Map, Set, Date or RegExp. */
export function hasOwnClass(value: object): boolean {
  const ancestry = ancestryOf(value, 3);
  if (ancestry < 2 || Array.isArray(value)) return ancestry > 2;
  const kind = kindOf(value);
  if (kind === Kind.Object) return true;
  if (ancestry === 2) return false;
  // A draft collection is a subclass too, but stands for a plain one.
  if (kind === Kind.Map || kind === Kind.Set) return realCollection(value, kind === Kind.Map ? Map : Set) === value;
  return kind === Kind.Date || kind === Kind.RegExp;
}

/** The name of an object's class, for a message. */
export function classNameOf(value: object): string {
  return Object.getPrototypeOf(value)?.constructor?.name || "(anonymous)";
}

/** The name of the class whose prototype this is, if the runtime implements that class natively, in any realm. */
export function nativeClassOf(prototype: object): string | undefined {
  const type = ownData(prototype, "constructor");
  if (typeof type !== "function" || type.prototype !== prototype) return undefined;
  return /\[native code]\s*}$/.test(Function.prototype.toString.call(type)) ? type.name : undefined;
}

/** Runtimes give keys and Blobs hidden classes of their own, such as Node's SecretKeyObject. */
const HOST_CLASSES =
  /^(Cloned|Transferable|Internal|Secret|Public|Private)?(Blob|File|CryptoKey|KeyObject|X509Certificate)$/;

/** The name of the built-in class that `value` is an instance of, or that its class extends. */
export function builtinNameOf(value: object, kind: Kind): string {
  if (Array.isArray(value)) return "Array";
  if (kind === Kind.View) {
    const { isBuffer, type } = factsOf(value as ArrayBufferView);
    return isBuffer ? "Buffer" : VIEW_NAMES[type];
  }
  if (kind !== Kind.Error) return Kind[kind];
  const native = findInChain(Object.getPrototypeOf(value), nativeClassOf);
  return (native && nativeClassOf(native)) ?? "Error";
}

/** Whether `value` is a direct instance of a built-in class of any realm, or an ordinary object without a prototype. */
export function hasBuiltinClass(value: object, kind: Kind): boolean {
  if (isHostKind(kind)) return HOST_CLASSES.test(classNameOf(value));
  const name = builtinNameOf(value, kind);
  let prototype = Object.getPrototypeOf(value);
  // Runtimes give their own Errors a prototype for each code, which is no class that a program could register.
  while (kind === Kind.Error && prototype !== null && typeof ownData(prototype, "constructor") !== "function")
    prototype = Object.getPrototypeOf(prototype);
  if (prototype === null) return name === "Object";
  // A bundle may have a Buffer class without making it global.
  if (NodeBuffer === undefined && name === "Uint8Array" && classNameOf(value) === "Buffer") return true;
  const Own = name === "Buffer" ? NodeBuffer : (globals[name] as { prototype: unknown } | undefined);
  return prototype === Own?.prototype || nativeClassOf(prototype) === name;
}

/** Whether `value`, which is of a built-in class, has that class from an iframe, `node:vm` or a test runner's sandbox. */
export function isOfOtherRealm(value: object, kind: Kind): boolean {
  const prototype = Object.getPrototypeOf(value);
  const isNodes = prototype === NodeBuffer?.prototype || isHostKind(kind) || kind === Kind.DOMException;
  return prototype !== null && !isNodes && !(value instanceof Object);
}
