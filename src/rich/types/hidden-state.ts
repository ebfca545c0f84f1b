// A class that is registered without `encode` is restored from its enumerable properties. These are the signs that it has
// more state than that, without which its copy would be broken and two unequal instances would look alike.

import { globals } from "../../core/platform.ts";
import { Kind, kindOfAny } from "../../values/kinds.ts";
import { findInChain, ownData } from "../../values/properties.ts";
import type { Registered } from "./registry.ts";

/** Matches comments, strings and RegExp literals, which are blanked so that a `#` in them is not taken for code. */
const NOT_CODE =
  /\/\/.*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\[\s\S]|[^`\\])*`|\/(?<=(?:[=(,:[!&|?>]|\breturn)\s*\/)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/[\\\n])+\//g;
/** The declaration of a private member, which belongs to the class itself if it starts with `static`. */
const PRIVATE_MEMBER =
  /[{;}\n]\s*(static\s*)?(?:(?:get|set|async|accessor)\s*)?\*?\s*#[\p{ID_Start}$_][\p{ID_Continue}$]*\s*[=;(}\n]/gu;
/** What esbuild, TypeScript, Babel and SWC call in place of private members, when they compile for an older runtime. */
const COMPILED_PRIVATE =
  /(?<!this\.)\b_\w*private_?(?:field|method|get|set|add|wrapper)\w*(?:\.\w+\)?|\))?\(\s*this\s*,/i;

const verdicts: WeakMap<object, boolean> = /* @__PURE__ */ new WeakMap();

function declaresPrivate(type: unknown): boolean {
  if (typeof type !== "function") return false;
  // Separators are doubled, since a match consumes the one that ends it, and the next match must start with one.
  const code = Function.prototype.toString
    .call(type)
    .replace(NOT_CODE, (text) => (/^\/[/*]/.test(text) ? " " : '""'))
    .replace(/[;}\n]/g, "$&$&");
  return (
    COMPILED_PRIVATE.test(code) || [...code.matchAll(PRIVATE_MEMBER)].some(([, isStatic]) => isStatic === undefined)
  );
}

function findPrivateMembers(prototype: object): boolean {
  for (let link: object | null = prototype; link !== null; link = Object.getPrototypeOf(link)) {
    const type = ownData(link, "constructor") as { name?: string };
    // The runtime's own classes are restored by their kind, whatever they are made of.
    if (type === globals[type?.name as string]) return false;
    if (declaresPrivate(type)) return true;
  }
  return false;
}

/** Whether the source of a class, or of one that it extends, shows `#private` members of its instances. */
export function usesPrivateMembers(prototype: object): boolean {
  const verdict = verdicts.get(prototype) ?? findPrivateMembers(prototype);
  verdicts.set(prototype, verdict);
  return verdict;
}

type Named = Pick<Registered, "name" | "prototype">;

const ADVICE = "give it encode and decode in types";

/** Why the properties of an instance say nothing about some of its state, if its class has `#private` members. */
export function privateStateIn({ prototype, name }: Named): string | undefined {
  return usesPrivateMembers(prototype)
    ? `class ${name} has #private members, which cannot be read from outside: ${ADVICE}`
    : undefined;
}

/** A boolean, function or symbol under a hidden key only marks an object, so losing it loses no state. */
const isState = (value: unknown): boolean =>
  value !== undefined && !["boolean", "function", "symbol"].includes(typeof value);

/** Whether the constructor of a class, or of one that it extends, has parameters. That of Object does not count. */
export function takesArguments(prototype: object): boolean {
  const hasParameters = (link: object): boolean =>
    Object.getPrototypeOf(link) !== null && Object(ownData(link, "constructor")).length > 0;
  return findInChain(prototype, hasParameters) !== undefined;
}

/** Why `instance` would not be whole if only its properties were written, if that is so. */
export function hiddenStateIn(instance: object, named: Named): string | undefined {
  const isShown = (key: PropertyKey): boolean => Object.prototype.propertyIsEnumerable.call(instance, key);
  // Libraries for observable state keep an instance's bookkeeping under a symbol that is not enumerable.
  const key = Object.getOwnPropertySymbols(instance).find(
    (symbol) => !isShown(symbol) && isState(ownData(instance, symbol)),
  );
  if (key !== undefined)
    return `class ${named.name} keeps state under the hidden key ${String(key)}, which a copy would lack: ${ADVICE}`;
  // Once private members are compiled away and minified, the only sign of them is an instance without fields.
  const showsNothing =
    kindOfAny(instance) === Kind.Object && !Array.isArray(instance) && !Reflect.ownKeys(instance).some(isShown);
  return (
    privateStateIn(named) ??
    (showsNothing && takesArguments(named.prototype)
      ? `class ${named.name} takes arguments, but this instance shows no field, so its state is hidden: ${ADVICE}`
      : undefined)
  );
}
