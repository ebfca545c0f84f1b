import { Build } from "../core/build.ts";
import { OMIT } from "../core/hooks.ts";
import { hasOwn } from "../core/intrinsics.ts";

/** The Error classes that every format has a record for. */
export const ERROR_TYPES: readonly ErrorConstructor[] = [
  Error,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
];

const ERROR_NAMES = /* @__PURE__ */ ERROR_TYPES.map(({ name }) => name.toLowerCase());
const EXACT_NAMES: unknown[] = /* @__PURE__ */ ERROR_TYPES.map(({ name }) => name);

/** The position in `ERROR_TYPES` for a name, which Bun matches ignoring case. */
export function errorType(name: unknown): number {
  // Changing the case is slow.
  const exact = Build.ShortCuts > 0 ? EXACT_NAMES.indexOf(name) : -1;
  if (exact >= 0) return exact;
  return Math.max(0, ERROR_NAMES.indexOf(`${name}`.toLowerCase()));
}

/** The value of an own data property, or `OMIT`. Runs no getter. */
export function ownData(object: object, key: PropertyKey): unknown {
  const descriptor = hasOwn(object, key) ? Object.getOwnPropertyDescriptor(object, key) : undefined;
  return descriptor !== undefined && hasOwn(descriptor, "value") ? descriptor.value : OMIT;
}

/** An Error's `line` or `column`, which Bun's engine adds, as a `u32`. */
export function errorPosition(error: Error, key: string): number {
  const value = ownData(error, key);
  return typeof value === "number" ? value >>> 0 : 0;
}
