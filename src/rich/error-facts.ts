import { OMIT } from "../core/hooks.ts";
import { define } from "../core/intrinsics.ts";
import { globals } from "../core/platform.ts";
import { ERROR_TYPES, errorType, isErrorField } from "../values/errors.ts";
import { ABSENT } from "../values/properties.ts";
import { COMPOSITE_ERRORS } from "./annex.ts";
import { attempt } from "./snapshot.ts";

/** Hears the key of a property that could not be read. */
type OnUnreadable = (key: string) => void;

/** Own properties to add to an object, in order, and the names of those that are not enumerable. */
export interface Properties {
  values: Record<string, unknown>;
  hidden: Set<string>;
}

/** Copies those of `keys` that `wanted` accepts. Each getter runs once, or not at all if `known` has its result. */
export function ownProperties(
  source: object,
  keys: readonly string[],
  wanted: (key: string, descriptor: PropertyDescriptor) => boolean,
  { known = {}, onUnreadable }: { known?: object; onUnreadable?: OnUnreadable } = {},
): Properties {
  const properties: Properties = { values: Object.create(null), hidden: new Set() };
  for (const key of keys) {
    try {
      const descriptor = Object.getOwnPropertyDescriptor(source, key);
      if (descriptor === undefined || !wanted(key, descriptor)) continue;
      properties.values[key] = Reflect.get(Object.hasOwn(known, key) ? known : source, key);
      if (!descriptor.enumerable) properties.hidden.add(key);
    } catch (error) {
      if (onUnreadable === undefined) throw error;
      // The record has answered for the stack.
      if (key !== "stack") onUnreadable(key);
    }
  }
  return properties;
}

/** Whether an Error record brings this property back just as it is. */
export function isInRecord(key: string, descriptor: PropertyDescriptor, keepsCause: boolean): boolean {
  if (key !== "cause") return isErrorField(key, descriptor);
  return keepsCause && !descriptor.enumerable && Object.hasOwn(descriptor, "value");
}

/** "AggregateError" or "SuppressedError", if the error descends from one in any realm. */
export function compositeName(error: Error): string | undefined {
  for (let link = Object.getPrototypeOf(error); link !== null; link = Object.getPrototypeOf(link)) {
    const name = Object.getOwnPropertyDescriptor(link, "name")?.value;
    if (COMPOSITE_ERRORS.includes(name)) return name;
  }
  return undefined;
}

/** Adds the name, message and code that the error inherits, where the class it is restored as would give others. */
export function addInherited(
  properties: Properties,
  error: Error,
  name: unknown,
  restoredName: string | undefined,
  onUnreadable: OnUnreadable,
): void {
  const add = (key: string, value: unknown): void => {
    if (value === OMIT) return void onUnreadable(key);
    properties.values[key] = value;
    properties.hidden.add(key);
  };
  if (!Object.hasOwn(error, "name") && name !== (restoredName ?? ERROR_TYPES[errorType(name)].name)) add("name", name);
  const message = Object.hasOwn(error, "message") ? "" : attempt(() => error.message);
  if (message !== "") add("message", message);
  // Bun keeps the code of a Node-style error on its prototype.
  const code = attempt(() => (Object.hasOwn(error, "code") || !("code" in error) ? ABSENT : error.code));
  if (code !== ABSENT) add("code", code);
}

/** Where the runtime lacks the class, the error keeps its name and members all the same. */
export function makeComposite(error: Error, name: string): void {
  const type = globals[name] as ErrorConstructor | undefined;
  if (type === undefined) define(error, "name", name, false);
  else Object.setPrototypeOf(error, type.prototype);
}
