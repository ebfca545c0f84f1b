import { Kind, kindOf, realCollection } from "../values/kinds.ts";
import { ownData } from "../values/properties.ts";

/** How many prototypes `value` has, counting no further than three. */
function ancestryOf(value: object): number {
  let count = 0;
  for (let link = Object.getPrototypeOf(value); link !== null && count < 3; link = Object.getPrototypeOf(link)) count++;
  return count;
}

/** Whether `value` is an instance of a program's own class, be that a subclass of a built-in. An Error never counts. */
export function hasOwnClass(value: object): boolean {
  const ancestry = ancestryOf(value);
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
