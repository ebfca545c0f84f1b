// What gets an Error through whatever it holds: copies that the walker can read without an exception.
import { OMIT } from "../core/hooks.ts";
import { define } from "../core/intrinsics.ts";
import { Kind } from "../values/kinds.ts";
import { ABSENT, ownData } from "../values/properties.ts";
import { contentOf, factsOf } from "../values/views.ts";

/** Hears the key of a property that could not be read. */
export type OnUnreadable = (key: string) => void;

/** What `read` returns, or `OMIT` if it throws. */
export function attempt(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return OMIT;
  }
}

function hasPlainName(error: object): boolean {
  let link = error;
  while (link !== null && !Object.hasOwn(link, "name")) link = Object.getPrototypeOf(link);
  return link === null || typeof ownData(link, "name") === "string";
}

/** Whether the walker can write this Error's record without running into code that may throw. */
export function hasPlainRecord(error: Error): boolean {
  const message = ownData(error, "message");
  const isPlain = message === ABSENT || typeof message === "string";
  return isPlain && hasPlainName(error) && attempt(() => error.stack) !== OMIT;
}

/** A real Error with those fields of `error` that a record holds and that can be read. */
export function recordOf(error: Error, onUnreadable: OnUnreadable): Error {
  const record = new Error();
  for (const key of Object.getOwnPropertyNames(record)) Reflect.deleteProperty(record, key);
  const message = ownData(error, "message");
  const name = attempt(() => error.name);
  const fields = {
    name: attempt(() => `${name as string}`) === OMIT ? OMIT : name,
    message: message === ABSENT ? OMIT : attempt(() => `${message}`),
    stack: attempt(() => error.stack),
    cause: ownData(error, "cause"),
  };
  for (const [key, value] of Object.entries(fields)) {
    if (value !== OMIT && value !== ABSENT) define(record, key, value, false);
    else if (key === "name" || key === "stack") onUnreadable(key);
  }
  return record;
}

export function hasGetters(object: object): boolean {
  return Object.keys(object).some((key) => ownData(object, key) === ABSENT);
}

/** The enumerable properties of `object` that can be read, as data. */
export function readableCopyOf(object: object, onUnreadable: OnUnreadable): object {
  const copy: Record<string, unknown> = Object.create(null);
  for (const key of Object.keys(object)) {
    const value = attempt(() => Reflect.get(object, key));
    if (value === OMIT) onUnreadable(key);
    else copy[key] = value;
  }
  return copy;
}

/** Whether this is a detached buffer, or a view of one or outside its bounds. */
export function isGone(value: object, kind: Kind): boolean {
  if (kind === Kind.ArrayBuffer) return attempt(() => contentOf(value as ArrayBuffer, kind)) === OMIT;
  return kind === Kind.View && attempt(() => factsOf(value as ArrayBufferView)) === OMIT;
}
