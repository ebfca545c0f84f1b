/** A longer property name is not remembered. */
export const KEY_MAX_CHARS = 32;
/** An object with more keys is a dictionary, whose keys would only crowd out others. */
export const RECORD_MAX_KEYS = 128;
/** The most shapes that are remembered between calls, and so the most names. */
export const MAX_SHAPES = 8192;
/**
 * A full cache is emptied after this many misses. Refilling it then costs a few percent of the work done meanwhile,
 * so input with endless keys stays fast, and a program whose shapes change gets a cache that fits again.
 */
export const MISSES_BEFORE_FLUSH = 32 * MAX_SHAPES;

/** A property name, and what a format has worked out about it. */
export class Key {
  readonly text: string;
  /** Its record as 32-bit words, and the record's size in bytes. */
  words: readonly number[] | undefined = undefined;
  size = 0;
  hash = 0;
  /** Its index in the string pool of the payload numbered `payload`. */
  index = 0;
  payload = -1;
  /** The last payload in which `Object.prototype` was seen not to have it. */
  uninheritedIn = -1;

  constructor(text: string) {
    this.text = text;
  }
}

/** A run of keys from the start of an object. Keys recur in the same order, so each predicts the next. */
export class Shape {
  readonly key: Key;
  readonly text: string;
  /** What followed last time. */
  next: Shape | undefined = undefined;
  /** How the last object under this key began. */
  first: Shape | undefined = undefined;
  /** All that has followed, once there is more than `next`. */
  branches: Map<string, Shape> | undefined = undefined;

  constructor(key: Key) {
    this.key = key;
    this.text = key.text;
  }
}

/** A bounded tree of the shapes that were seen. It holds property names and nothing else. */
export class Shapes {
  root = new Shape(new Key(""));
  readonly #keys = new Map<string, Key>();
  #count = 0;
  #misses = 0;

  /** The shape that `text` makes of `shape`, which now predicts it. `undefined` if it is not to be remembered. */
  after(shape: Shape, text: string): Shape | undefined {
    const { next } = shape;
    if (next?.text === text) return next;
    let found = shape.branches?.get(text);
    if (found === undefined) {
      if (text.length > KEY_MAX_CHARS) return undefined;
      if (this.#count === MAX_SHAPES) return void this.#misses++;
      this.#count++;
      found = new Shape(this.#keys.get(text) ?? this.#addKey(text));
      if (next !== undefined) shape.branches ??= new Map([[next.text, next]]);
      shape.branches?.set(found.text, found);
    }
    shape.next = found;
    return found;
  }

  #addKey(text: string): Key {
    // The engine's own copy of a name is quick to compare and to store under, and is no slice of a longer text.
    const key = new Key(Object.keys({ __proto__: null, [text]: 0 })[0]);
    this.#keys.set(key.text, key);
    return key;
  }

  /** Comes between payloads. */
  tidy(): void {
    if (this.#misses < MISSES_BEFORE_FLUSH) return;
    this.root = new Shape(this.root.key);
    this.#keys.clear();
    this.#count = this.#misses = 0;
  }
}
