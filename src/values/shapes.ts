import { Build } from "../core/build.ts";
import { isIndex } from "./array-keys.ts";
import { INHERITED_NAMES } from "./inheritance.ts";

/** A longer property name is not remembered. */
export const KEY_MAX_CHARS = 64;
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
  declare readonly text: string;
  /** Its record as 32-bit words, and the record's size in bytes. */
  words: readonly number[] | undefined;
  size = 0;
  hash = 0;
  /** The shapes of the keys that have come after it or under it. */
  followers: Map<string, Shape> | undefined;

  constructor(text: string) {
    this.text = text;
  }

  /** Remembers the record at `at`, if it fills a word. The last word overlaps the one before, so none goes past the end. */
  remember(view: DataView, at: number, size: number): void {
    this.size = size;
    if (size >= 4)
      this.words = Array.from({ length: (size + 3) >> 2 }, (_, i) =>
        view.getInt32(at + Math.min(i * 4, size - 4), true),
      );
  }

  /** Stores the record, which must be known, and returns the offset after it. */
  put(view: DataView, at: number): number {
    const words = this.words as number[];
    const last = words.length - 1;
    for (let i = 0; i < last; i++) view.setInt32(at + i * 4, words[i], true);
    view.setInt32(at + this.size - 4, words[last], true);
    return at + this.size;
  }

  /** Whether the record is known and is at `at`, before `end`. */
  isAt(view: DataView, at: number, end: number): boolean {
    const { words, size } = this;
    if (words === undefined || at + size > end) return false;
    const last = words.length - 1;
    let difference = words[last] ^ view.getInt32(at + size - 4, true);
    for (let i = 0; i < last; i++) difference |= words[i] ^ view.getInt32(at + i * 4, true);
    return difference === 0;
  }
}

/**
 * A key, as it occurs after or under one other key. Keys recur in the same order, so a shape predicts the next, and a
 * common name such as `id` has a shape for each place. Longer contexts would multiply with every optional key.
 */
export class Shape {
  declare readonly key: Key;
  declare readonly text: string;
  /** Whether the key is an integer or one that objects inherit, so that a plain read or assignment will not do. */
  declare readonly isOdd: boolean;
  /** What followed last time. */
  next: Shape | undefined;
  /** How the last object under this key began. */
  first: Shape | undefined;
  /** The prediction that was replaced last. An optional key makes the two take turns. */
  declare earlier: Shape | undefined;
  /** In the payload with this number, the key's string has `index`, and a reader has found the key safe to assign. */
  payload = -1;
  index = 0;
  /** For a writer: the index of the last string under this key, if that was a repeat. Only a guess. */
  declare repeated: number;
  /** For a reader: an object with the keys of a wide one that ended here. */
  declare sample: object | undefined;

  constructor(key: Key) {
    this.key = key;
    this.text = key.text;
    this.isOdd = isIndex(key.text) || INHERITED_NAMES.includes(key.text);
    if (Build.ShortCuts > 0) {
      this.earlier = this.sample = undefined;
      this.repeated = -1;
    }
  }
}

/** A bounded cache of the shapes that were seen. It holds property names and nothing else. */
export class Shapes {
  root = new Shape(new Key(""));
  readonly #keys = new Map<string, Key>();
  #count = 0;
  #misses = 0;

  /** The shape of `text` after `context`, or under it if it `isFirst`. `undefined` if it is not to be remembered. */
  after(context: Shape, text: string, isFirst: boolean): Shape | undefined {
    const { earlier, key } = context;
    const shape =
      Build.ShortCuts > 0 && earlier?.text === text ? earlier : (key.followers?.get(text) ?? this.#add(key, text));
    if (Build.ShortCuts > 0) context.earlier = isFirst ? context.first : context.next;
    if (isFirst) context.first = shape;
    else context.next = shape;
    return shape;
  }

  #add(context: Key, text: string): Shape | undefined {
    if (text.length > KEY_MAX_CHARS) return undefined;
    if (this.#count === MAX_SHAPES) return void this.#misses++;
    this.#count++;
    // The engine's own copy of a name is quick to compare and to store under, and is no slice of a longer text.
    const shape = new Shape(this.#keys.get(text) ?? new Key(Object.keys({ __proto__: null, [text]: 0 })[0]));
    this.#keys.set(shape.text, shape.key);
    context.followers ??= new Map();
    context.followers.set(shape.text, shape);
    return shape;
  }

  /** Comes between payloads. */
  tidy(): void {
    if (this.#misses < MISSES_BEFORE_FLUSH) return;
    this.root = new Shape(new Key(""));
    this.#keys.clear();
    this.#count = this.#misses = 0;
  }
}
