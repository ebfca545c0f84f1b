// The web's standards give each platform class, such as URL, a `Symbol.toStringTag`, by which `kinds.ts` recognises it.
// Cloudflare's workerd has those tags only from the compatibility date 2024-09-26. Before it, a class must be looked up.
import { globals } from "../core/platform.ts";
import { findInChain, ownData } from "./properties.ts";

/** The language's own classes that have no tag anywhere. */
const LANGUAGE_CLASSES = /^(Object|Function|Array|Date|RegExp|Boolean|Number|String|Iterator|\w*Error)$/;

function lacksTags(): boolean {
  return typeof DOMException === "function" && !(Symbol.toStringTag in DOMException.prototype);
}

const PLATFORM_LACKS_TAGS: boolean = /* @__PURE__ */ lacksTags();

function isPlatformClass(type: unknown): type is { name: string } {
  if (typeof type !== "function" || type !== globals[type.name] || LANGUAGE_CLASSES.test(type.name)) return false;
  return Function.prototype.toString.call(type).endsWith("{ [native code] }");
}

function platformClassOf(value: object): string | undefined {
  if (Symbol.toStringTag in value) return undefined;
  const owner = findInChain(Object.getPrototypeOf(value), (link) => isPlatformClass(ownData(link, "constructor")));
  return owner?.constructor.name;
}

/** The tag that `value` would have on another runtime, if it is a platform object that has none on this runtime. */
export function untaggedClassOf(value: object): string | undefined {
  return PLATFORM_LACKS_TAGS ? platformClassOf(value) : undefined;
}
