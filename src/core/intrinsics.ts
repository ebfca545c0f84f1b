// A program may add anything to `Object.prototype` and `Array.prototype`, setters on indices included.
// The helpers in this file work all the same.
import { Refusal } from "./errors.ts";

/** Makes an own data property without running a setter. */
export function define(target: object, key: PropertyKey, value: unknown, enumerable: boolean): void {
  // `defineProperty` throws if the descriptor inherits `get` or `set`. Removing its prototype prevents that, but is
  // slower, so we do it only when needed.
  const descriptor = { value, enumerable, writable: true, configurable: true };
  const isAmbiguous = "get" in descriptor || "set" in descriptor;
  Object.defineProperty(target, key, isAmbiguous ? Object.setPrototypeOf(descriptor, null) : descriptor);
}

/** For hot code: V8 runs `Object.hasOwn` a little slower, and does not know that it returns a boolean. */
export function hasOwn(object: object, key: PropertyKey): boolean {
  // biome-ignore lint/suspicious/noPrototypeBuiltins: see above
  return Object.prototype.hasOwnProperty.call(object, key) === true;
}

/** An array for our own use. It has no prototype, so it has no methods, and storing in it can meet no setter. */
export interface List<T> {
  [index: number]: T;
  length: number;
}

export function newList<T>(length: number = 0): List<T> {
  const list: List<T> = Object.setPrototypeOf(new Array(length), null);
  // Storing `undefined` once gives all lists the same layout in the engine, whatever they come to hold.
  list[0] = undefined as T;
  list.length = length;
  return list;
}

export function append<T>(list: List<T>, item: T): void {
  list[list.length] = item;
}

/** A pool with up to this many items is emptied in place. */
const CLEARED_SLOTS = 100;
/** The most slots that a pool has between uses. */
const RETAINED_SLOTS = 15_000;

/** V8 ends the process, rather than throw, when an array grows much past this length. */
const MAX_POOL_SIZE = 80_000_000;

/** Call it before adding an item to a pool that has `size` items. */
export function checkPoolSize(size: number): void {
  if (size >= MAX_POOL_SIZE) throw new Refusal("LIMIT", "the value holds over 80 million strings or objects");
}

/** A list that is filled and emptied over and over, and so keeps its room. */
export class Pool<T> {
  items: List<T> = newList();
  size = 0;

  add<Item extends T>(item: Item): Item {
    checkPoolSize(this.size);
    this.items[this.size++] = item;
    return item;
  }

  reset(): void {
    const { items, size } = this;
    // Storing new values is cheaper in a list that is itself new to the garbage collector.
    if (size > CLEARED_SLOTS) this.items = newList(Math.min(size, RETAINED_SLOTS));
    else for (let i = 0; i < size; i++) items[i] = undefined as T;
    this.size = 0;
  }
}

/** The engine's interned copy of a key. It is quick to compare and store under, and keeps no longer text alive. */
export function internedKey(text: string): string {
  return Object.keys({ __proto__: null, [text]: 0 })[0];
}
