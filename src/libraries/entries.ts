// What the ready-made types share. The package depends on none of their libraries, and gets each from its user.
import { ancestryOf } from "../rich/types/classes.ts";
import type { CustomType } from "../rich/types/registry.ts";

/** Entries to spread into the option `types`. */
export type LibraryTypes = Record<string, CustomType<object>>;

/** An export or a value of a library, whose own declarations we cannot import. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Foreign = any;

interface Form<Data> {
  /** Whether a value has the marks of this class, whichever copy of the library has made it. */
  is(value: Foreign): boolean;
  encode(value: Foreign): Data;
  decode(data: Data): object;
}

// The entry for the class of `sample`, which also claims that class from another copy of the library. A subclass passes
// `is` too, but would come back as the base class, so a longer chain of prototypes rules it out.
export function entryFor<Data>(sample: object, { is, encode, decode }: Form<Data>): CustomType<object> {
  const isCopy = (value: object): boolean => ancestryOf(value) <= ancestryOf(sample) && is(value);
  return { class: { prototype: Object.getPrototypeOf(sample) }, is: isCopy, encode, decode } as CustomType<object>;
}

export function checkImport(isRight: boolean, taker: string, example: string): void {
  if (!isRight) throw new TypeError(`${taker} takes the library itself, as ${example} gives it`);
}

/** Leaves out what a value does not have, to keep its stored form short. */
export function present<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined && value !== null)) as T;
}
