import { hasOwn } from "../core/intrinsics.ts";

/** Stands for a property that is missing or is a getter, where `undefined` would be a value like any other. */
export const ABSENT: unique symbol = /* @__PURE__ */ Symbol();

/** The value of an own data property, or `ABSENT`. Runs no getter. */
export function ownData(object: object, key: PropertyKey): unknown {
  const descriptor = hasOwn(object, key) ? Object.getOwnPropertyDescriptor(object, key) : undefined;
  return descriptor !== undefined && hasOwn(descriptor, "value") ? descriptor.value : ABSENT;
}

export function enumerableSymbolsOf(object: object): symbol[] {
  const symbols = Object.getOwnPropertySymbols(object);
  return symbols.length === 0
    ? symbols
    : symbols.filter((symbol) => Object.prototype.propertyIsEnumerable.call(object, symbol));
}

export function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** Stands for a value that is left out, or could not be had. */
export const OMIT: unique symbol = /* @__PURE__ */ Symbol();

/** What `read` returns, or `OMIT` if it throws. */
export function attempt<T>(read: () => T): T | typeof OMIT {
  try {
    return read();
  } catch {
    return OMIT;
  }
}

/** The first of `start` and its prototypes that passes `test`. */
export function findInChain(start: object | null, test: (link: object) => unknown): object | undefined {
  for (let link = start; link !== null; link = Object.getPrototypeOf(link)) if (test(link)) return link;
  return undefined;
}
