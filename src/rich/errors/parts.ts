// From an Error to plain parts: the one place that says what an Error consists of in rich mode.

import { COMPOSITE_ERRORS, ERROR_NAMES, FIREFOX_POSITION_KEYS, POSITION_KEYS } from "../../values/errors.ts";
import { domExceptionField, Kind } from "../../values/kinds.ts";
import { ABSENT, attempt, findInChain, OMIT, ownData } from "../../values/properties.ts";
import type { Property } from "../../walk/policy.ts";
import { isLocalSymbol } from "../objects.ts";
import type { Rules } from "../rules.ts";
import type { Registered } from "../types/registry.ts";
import { REDACTED } from "./secret-text.ts";

export interface ErrorParts {
  /** The nearest built-in class. */
  readonly className: string;
  /** The own properties that its copy is to have, in order. */
  readonly properties: readonly Property[];
  /** The keys of those that are left out, because they are local symbols or could not be read. */
  readonly lost: readonly (string | symbol)[];
}

const CLASS_NAMES: readonly unknown[] = [...ERROR_NAMES, ...COMPOSITE_ERRORS];

/** The nearest built-in class that the Error descends from, in any realm. */
function classOf(error: object): string {
  const builtin = findInChain(Object.getPrototypeOf(error), (link) => CLASS_NAMES.includes(ownData(link, "name")));
  return (builtin as Error | undefined)?.name ?? "Error";
}

/** Whether this property tells where the Error was made. An enumerable `line` or `fileName` is the program's own data. */
function isAboutStack(key: string | symbol, isHidden: boolean): boolean {
  return key === "stack" || (isHidden && [...POSITION_KEYS, ...FIREFOX_POSITION_KEYS].includes(key as string));
}

/** Returns a test that rejects the enumerable keys in which some runtimes keep a DOMException's own state. */
export function addedTo(kind: Kind): (key: string | symbol) => boolean {
  const fresh = kind === Kind.DOMException ? new DOMException() : undefined;
  return (key) => fresh === undefined || !Object.prototype.propertyIsEnumerable.call(fresh, key);
}

/** A stack starts with the message, so it must lose that too if the message is secret. */
function withoutMessage(stack: string, message: unknown): string {
  const rest = typeof message === "string" && message !== "" ? stack.replaceAll(message, REDACTED) : stack;
  const frames = rest.search(/\n +at /);
  return frames < 0 ? rest : rest.slice(0, frames).replace(/: .*/s, `: ${REDACTED}`) + rest.slice(frames);
}

/** The keys that built-in subclasses of DOMException add, such as `quota`. They are getters on the prototypes. */
function addedAttributesOf(error: object): string[] {
  const keys: string[] = [];
  for (let link = Object.getPrototypeOf(error); link !== null; link = Object.getPrototypeOf(link)) {
    if (Object.hasOwn(link, "message")) break;
    if (Object.hasOwn(link, Symbol.toStringTag))
      keys.push(...Object.keys(link).filter((key) => ownData(link, key) === ABSENT));
  }
  return keys;
}

/** Keys that an Error may inherit, each with the value that its copy would have. Only a different value is written. */
function inheritedDefaults(
  error: object,
  kind: Kind,
  className: string,
  registered: Registered | undefined,
): [string, unknown][] {
  // Firefox keeps the stack on the prototype, and Bun the code of a Node-style error.
  const stack: [string, unknown] = ["stack", undefined];
  if (kind === Kind.DOMException)
    return [stack, ...addedAttributesOf(error).map((key): [string, unknown] => [key, undefined])];
  if (Object.getPrototypeOf(error) === registered?.prototype) return [stack];
  return [
    stack,
    ["name", (registered?.prototype as Error | undefined)?.name ?? className],
    ["message", ""],
    ["code", undefined],
  ];
}

/** Each getter runs once. Unless the rules are `exact`, one that throws costs only its own property. */
export function partsOf(error: object, kind: Kind, registered: Registered | undefined, rules: Rules): ErrorParts {
  const className = classOf(error);
  const properties = new Map<string | symbol, Property>();
  const lost = new Set<string | symbol>();
  const keys = Reflect.ownKeys(error).filter(addedTo(kind));
  function take(key: string | symbol, read: () => Property | undefined): void {
    const property = rules.exact && key !== "stack" ? read() : attempt(read);
    if (property === OMIT) lost.add(key);
    else if (property !== undefined) properties.set(key, property);
  }
  for (const key of keys) {
    take(key, () => {
      const isHidden = !Object.prototype.propertyIsEnumerable.call(error, key);
      if (isLocalSymbol(key)) return void (isHidden || lost.add(key));
      if (!rules.stacks && isAboutStack(key, isHidden)) return undefined;
      const value = Reflect.get(error, key);
      // Runtimes give their own Errors hidden methods, such as `toString`, which are no data.
      return isHidden && typeof value === "function" && key !== "cause" ? undefined : { key, value, isHidden };
    });
  }
  for (const [key, usual] of inheritedDefaults(error, kind, className, registered)) {
    if (keys.includes(key) || (key === "stack" && !rules.stacks)) continue;
    take(key, () => {
      const value = Reflect.get(error, key);
      return value === usual ? undefined : { key, value, isHidden: true };
    });
  }
  const stack = properties.get("stack");
  if (typeof stack?.value === "string" && rules.namedSecrets?.isListed("message")) {
    const message = kind === Kind.DOMException ? domExceptionField(error, "message") : properties.get("message")?.value;
    properties.set("stack", { ...stack, value: withoutMessage(stack.value, message) });
  }
  return { className, properties: [...properties.values()], lost: [...lost] };
}
