// What an Error consists of, for every walk that writes, reads or copies one.
import { define } from "../core/intrinsics.ts";
import { globals } from "../core/platform.ts";
import { ABSENT, ownData } from "./properties.ts";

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

/** Error classes that only rich mode keeps. */
export const COMPOSITE_ERRORS: readonly string[] = ["AggregateError", "SuppressedError"];

export const ERROR_NAMES: readonly string[] = /* @__PURE__ */ ERROR_TYPES.map(({ name }) => name);

/** The fields of an Error that a record holds, apart from its class and its cause. */
export interface ErrorFields {
  message: string | undefined;
  /** Bun's engine adds the line, the column and the source URL. Zero means that the Error has no position. */
  line: number;
  column: number;
  sourceURL: string | undefined;
  stack: string | undefined;
}

/** The properties that say where an Error was made, apart from its stack. A record holds the first three. */
export const POSITION_KEYS: readonly string[] = ["line", "column", "sourceURL", "originalLine", "originalColumn"];

/** Firefox says where an Error was made in these properties. */
export const FIREFOX_POSITION_KEYS: readonly string[] = ["fileName", "lineNumber", "columnNumber"];

/** The position in `ERROR_TYPES` of the class with exactly this name, or 0, which is that of plain Error. */
export function errorTypeNamed(name: string): number {
  return Math.max(0, ERROR_NAMES.indexOf(name));
}

/** The position in `ERROR_TYPES` of the class that Bun picks for an Error's `name`. Bun ignores the letter case. */
export function errorType(name: unknown): number {
  const exact = ERROR_NAMES.indexOf(name as string);
  if (exact >= 0) return exact;
  const lowerCase = `${name}`.toLowerCase();
  return Math.max(
    0,
    ERROR_NAMES.findIndex((known) => known.toLowerCase() === lowerCase),
  );
}

/**
 * An Error's cause, or `ABSENT`. Only an own data property counts. Take the cause before the other fields, because
 * reading those can run code that replaces it.
 */
export function causeOf(error: object): unknown {
  return ownData(error, "cause");
}

const asText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
const asPosition = (value: unknown): number => (typeof value === "number" ? value >>> 0 : 0);

/** Reads an Error's fields. This may run user code: a getter of `stack`, or the `toString` of a message. */
export function fieldsOf(error: Error): ErrorFields {
  const message = ownData(error, "message");
  return {
    message: message === ABSENT ? undefined : `${message}`,
    line: asPosition(ownData(error, "line")),
    column: asPosition(ownData(error, "column")),
    sourceURL: asText(ownData(error, "sourceURL")),
    stack: asText(error.stack),
  };
}

/** Makes an Error without capturing a stack, which would be most of the cost of decoding it. */
export function createError(Type: ErrorConstructor, message: string | undefined): Error {
  const limit = Error.stackTraceLimit;
  const isSuspended = limit > 0 && Reflect.set(Error, "stackTraceLimit", 0);
  try {
    return new Type(message);
  } finally {
    if (isSuspended) Error.stackTraceLimit = limit;
  }
}

/** Makes `error` an AggregateError or SuppressedError. If the runtime lacks that class, only the name is set. */
export function makeComposite(error: Error, name: string): void {
  const type = globals[name] as ErrorConstructor | undefined;
  if (type === undefined) define(error, "name", name, false);
  else Object.setPrototypeOf(error, type.prototype);
}

export function setStack(error: Error, stack: string | undefined): void {
  if (Object.hasOwn(error, "stack")) error.stack = stack;
  else define(error, "stack", stack, false);
}

export function setCause(error: object, cause: unknown): void {
  define(error, "cause", cause, false);
}

/** The counterpart of `fieldsOf`. As in Bun, an Error without a stack gets no position either. */
export function errorFrom(Type: ErrorConstructor, { message, line, column, sourceURL, stack }: ErrorFields): Error {
  const error = createError(Type, message);
  if (stack === undefined) {
    delete error.stack;
    return error;
  }
  if (line > 0 || column > 0) {
    define(error, "line", line, false);
    define(error, "column", column, false);
  }
  if (sourceURL) define(error, "sourceURL", sourceURL, false);
  setStack(error, stack);
  return error;
}
