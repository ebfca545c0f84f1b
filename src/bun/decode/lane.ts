// The fast lane: plain objects, arrays and primitives, by recursion. Any other value, and any that is cut short or
// nested too deeply, goes to the general walker's `readValue`. If that opens a container the lane pauses: each level on
// the way out stores its unfinished child, and leaves a frame from which it can be entered again.
import type { Reader } from "../../bytes/reader.ts";
import { isIndex } from "../../values/array-keys.ts";
import { store, uninheritedLength } from "../../values/construct.ts";
import { type Key, RECORD_MAX_KEYS, type Shape, Shapes } from "../../values/shapes.ts";
import { Mark, Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { Frame, Phase } from "./frame.ts";
import { readIndex } from "./pool-index.ts";
import type { StringReader } from "./strings.ts";
import { readValue } from "./value.ts";

/** An enum, because its members are inlined. */
enum Limit {
  /** Levels of recursion before a pause. So few that a caller with little stack left has enough. */
  Depth = 16,
}

export class Lane {
  readonly #decoder: Decoder;
  readonly #input: Reader;
  readonly #strings: StringReader;
  readonly #shapes = new Shapes();
  #payload = 0;
  /** A container at this depth is left to the general walker. */
  #depthLimit = 0;
  /** Arrays inherit no element below this index. */
  #uninherited = 0;
  #isPaused = false;
  /** The name that `#readKey` found no shape for. */
  #oddKey = "";

  constructor(decoder: Decoder) {
    this.#decoder = decoder;
    this.#input = decoder.input;
    this.#strings = decoder.strings;
  }

  /** Comes after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.#payload++;
    this.#uninherited = 0;
    this.#oddKey = "";
  }

  #enter(depth: number): void {
    this.#depthLimit = Math.min(depth + Limit.Depth, this.#decoder.maxDepth);
    this.#isPaused = false;
  }

  /** Does what `readValue` does, and fills a container as far as it can. */
  read(): unknown {
    const { depth } = this.#decoder;
    this.#enter(depth);
    const value = this.#value(this.#shapes.root, depth);
    if (!this.#isPaused) this.#decoder.depth = depth;
    return value;
  }

  /** Goes on with the innermost container. */
  resume(frame: Frame): void {
    const decoder = this.#decoder;
    const { root } = this.#shapes;
    decoder.close();
    const { depth } = decoder;
    this.#enter(depth);
    if (frame.phase === Phase.Elements) this.#elements(frame.target as unknown[], frame.shape ?? root, depth);
    else this.#properties(frame.target, frame.shape ?? root, root, depth, frame);
    if (!this.#isPaused) decoder.depth = depth;
  }

  /** `owner` is the shape of the nearest key above, and `depth` counts the containers around the value. */
  #value(owner: Shape, depth: number): unknown {
    const input = this.#input;
    const { view, offset: at, end } = input;
    input.offset = at + 1;
    switch (at < end ? view.getUint8(at) : 0) {
      case Tag.Array:
        if (at + 5 > end || depth >= this.#depthLimit) break;
        return this.#array(at, owner, depth);
      case Tag.Object:
        if (depth >= this.#depthLimit) break;
        return this.#properties(this.#decoder.objects.add({}), this.#shapes.root, owner, depth, undefined);
      case Tag.Undefined:
        return undefined;
      case Tag.Null:
        return null;
      case Tag.Int32:
        return input.i32();
      case Tag.Zero:
        return 0;
      case Tag.One:
        return 1;
      case Tag.False:
        return false;
      case Tag.True:
        return true;
      case Tag.Double:
        return input.f64();
      case Tag.String:
        return this.#strings.read();
    }
    return this.#handOver(at, depth);
  }

  #handOver(at: number, depth: number): unknown {
    const decoder = this.#decoder;
    this.#input.offset = at;
    decoder.depth = depth;
    const value = readValue(decoder);
    this.#isPaused = decoder.depth > depth;
    return value;
  }

  /** Leaves the frame of a container that is unfinished. Inner ones come first. */
  #leave(frame: Frame, shape: Shape, depth: number): void {
    const decoder = this.#decoder;
    frame.shape = shape;
    decoder.frames[depth] = frame;
    if (!this.#isPaused) decoder.depth = depth + 1;
    this.#isPaused = true;
  }

  #array(at: number, owner: Shape, depth: number): unknown {
    const decoder = this.#decoder;
    const input = this.#input;
    const length = input.view.getUint32(at + 1, true);
    if (length > decoder.slotBudget) return this.#handOver(at, depth);
    decoder.slotBudget -= length;
    input.offset = at + 5;
    // V8 learns from each `new Array` in the source what it will hold. Arrays of numbers have their own, and stay unboxed.
    const firstTag = input.bytes[at + 9];
    const isNumeric = firstTag === Tag.Double || (firstTag >= Tag.Int32 && firstTag <= Tag.One);
    const array = isNumeric && this.#inheritsNothing(length) ? this.#numbers(length) : new Array(length);
    return this.#elements(decoder.objects.add(array), owner, depth);
  }

  #inheritsNothing(length: number): boolean {
    if (length > this.#uninherited) this.#uninherited = uninheritedLength(this.#uninherited, length);
    return length <= this.#uninherited;
  }

  /** Makes an array and reads its leading numbers, with the cursor in a local. */
  #numbers(length: number): number[] {
    const input = this.#input;
    const { view, end } = input;
    const array: number[] = new Array(length);
    let at = input.offset;
    for (let i = 0; i < length && at + 13 <= end && view.getUint32(at, true) === i; i++) {
      const tag = view.getUint8(at + 4);
      if (tag === Tag.Double) array[i] = view.getFloat64(at + 5, true);
      else if (tag === Tag.Int32) array[i] = view.getInt32(at + 5, true);
      else if (tag === Tag.Zero || tag === Tag.One) array[i] = tag - Tag.Zero;
      else break;
      at += tag === Tag.Double ? 13 : tag === Tag.Int32 ? 9 : 5;
    }
    input.offset = at;
    return array;
  }

  #elements(array: unknown[], owner: Shape, depth: number): unknown[] {
    const input = this.#input;
    const length = this.#inheritsNothing(array.length) ? array.length : 0;
    while (!this.#isPaused) {
      const index = input.i32();
      if (index === (Mark.End | 0)) return array;
      if (index < 0 || index >= length) {
        input.offset -= 4;
        break;
      }
      array[index] = this.#value(owner, depth + 1);
    }
    this.#leave(new Frame(array, this.#isPaused ? Phase.Elements : Phase.OddElements), owner, depth);
    return array;
  }

  /** Reads the keys after those that have the shape `start`. A frame is made only when something needs one. */
  #properties(object: object, start: Shape, owner: Shape, depth: number, resumed: Frame | undefined): object {
    const input = this.#input;
    const { root } = this.#shapes;
    let frame = resumed;
    let shape = start;
    for (let count = 0; !this.#isPaused; count++) {
      const header = input.i32();
      if (header === (Mark.End | 0)) return object;
      const isFirst = count === 0 && shape === root;
      let next = isFirst ? owner.first : shape.next;
      if (next === undefined || !this.#takes(next.key, header)) {
        next = this.#readKey(count < RECORD_MAX_KEYS ? shape : undefined, header);
        if (isFirst && next !== undefined) owner.first = next;
      }
      shape = next ?? root;
      if (next !== undefined) (object as Record<string, unknown>)[next.text] = this.#value(next, depth + 1);
      else {
        frame ??= new Frame(object, Phase.Properties);
        store(frame, this.#oddKey, this.#value(owner, depth + 1));
      }
    }
    this.#leave(frame ?? new Frame(object, Phase.Properties), shape, depth);
    return object;
  }

  /** Steps over the predicted key, if that is what `header` opens and it is safe to assign. Hashes and decodes nothing. */
  #takes(key: Key, header: number): boolean {
    const input = this.#input;
    const { pool } = this.#strings;
    const at = input.offset - 4;
    if (header === (Mark.StringReference | 0)) {
      if (key.payload === this.#payload && readIndex(input, "string", pool.size) === key.index) return true;
      input.offset = at + 4;
      return false;
    }
    const { words, size } = key;
    if (words === undefined || at + size > input.end) return false;
    const { view } = input;
    // The last word overlaps the one before, so nothing past the record is looked at.
    const last = words.length - 1;
    let difference = words[last] ^ view.getInt32(at + size - 4, true);
    for (let i = 0; i < last; i++) difference |= words[i] ^ view.getInt32(at + i * 4, true);
    if (difference !== 0 || !this.#isAssignable(key, pool.size)) return false;
    input.offset = at + size;
    pool.add(key.text);
    return true;
  }

  /** Whether a plain object inherits nothing under `key`. If so, the key remembers its index in this payload's pool. */
  #isAssignable(key: Key, index: number): boolean {
    if (key.payload !== this.#payload && Object.hasOwn(Object.prototype, key.text)) return false;
    key.payload = this.#payload;
    key.index = index;
    return true;
  }

  /** Reads a key that was not predicted, and returns its shape after `shape`. Without one, it is in `#oddKey`. */
  #readKey(shape: Shape | undefined, header: number): Shape | undefined {
    const input = this.#input;
    const { pool } = this.#strings;
    const at = input.offset - 4;
    const isReference = header === (Mark.StringReference | 0);
    const index = isReference ? readIndex(input, "string", pool.size) : pool.size;
    if (!isReference) input.offset = at;
    const text = isReference ? pool.items[index] : this.#strings.read();
    this.#oddKey = text;
    const next = shape === undefined || isIndex(text) ? undefined : this.#shapes.after(shape, text);
    if (next === undefined || !this.#isAssignable(next.key, index)) return undefined;
    pool.items[index] = next.text;
    if (!isReference && next.key.words === undefined) this.#learn(next.key, at, input.offset - at);
    return next;
  }

  #learn(key: Key, at: number, size: number): void {
    const { view } = this.#input;
    key.size = size;
    key.words = Array.from({ length: (size + 3) >> 2 }, (_, i) => view.getInt32(at + Math.min(i * 4, size - 4), true));
  }
}
