// A program may add anything to `Object.prototype` and `Array.prototype`, setters on indices included.
// What is here works all the same.

/** Makes an own data property without running a setter. */
export function define(target: object, key: PropertyKey, value: unknown, enumerable: boolean): void {
  // A descriptor that inherited `get` or `set` would be refused. One without a prototype is slower, so it is the exception.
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
  // Given an element, so that all lists have one layout in the engine, whatever they come to hold.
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

/** A list that is filled and emptied over and over, and so keeps its room. */
export class Pool<T> {
  items: List<T> = newList();
  size = 0;

  add<Item extends T>(item: Item): Item {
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
