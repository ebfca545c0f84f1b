// The fast lane: plain objects, arrays and primitives, by recursion. Any other value, and any that is cut short or
// nested too deeply, goes to the general walker's `readValue`. If that opens a container the lane pauses: each level on
// the way out stores its unfinished child, and leaves a frame from which it can be entered again.
// It has the habits that `../encode/lane.ts` explains.
import type { Reader } from "../../bytes/reader.ts";
import { Build } from "../../core/build.ts";
import { hasOwn } from "../../core/intrinsics.ts";
import { store } from "../../values/construct.ts";
import { RECORD_MAX_KEYS, type Shape, Shapes } from "../../values/shapes.ts";
import { indexWidth } from "../layout.ts";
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
  /** V8 turns an object into a hash table once it is assigned more keys than this. */
  UnprimedKeys = 15,
  /** An array up to this length may well be a row of a table. */
  RowLength = 24,
  RecentKeys = 4096,
}

/** It does not, and assigning is quicker, while another object with the same keys is alive. So the shape keeps one. */
function primed(object: object, last: Shape, frame: Frame | undefined): object {
  if (frame === undefined) last.sample ??= Object.fromEntries(Object.keys(object).map((key) => [key, null]));
  return object;
}

export class Lane {
  readonly decoder: Decoder;
  readonly #input: Reader;
  readonly #strings: StringReader;
  readonly #shapes = new Shapes();
  /** By the low bits of the index of its string: a shape that a reference may name. */
  readonly #recent: Shape[] = Array.from({ length: Limit.RecentKeys }, () => this.#shapes.root);
  #payload = 0;
  /** A container at this depth is left to the general walker. */
  #depthLimit = 0;
  #isPaused = false;
  /** The name that `#readKey` found no shape for. */
  #oddKey = "";

  constructor(decoder: Decoder) {
    this.decoder = decoder;
    this.#input = decoder.input;
    this.#strings = decoder.strings;
  }

  /** Comes after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.#payload++;
    this.#oddKey = "";
  }

  /** Goes on with the innermost container. */
  resume(frame: Frame): void {
    const decoder = this.decoder;
    const { root } = this.#shapes;
    decoder.close();
    const { depth } = decoder;
    this.#depthLimit = Math.min(depth + Limit.Depth, decoder.maxDepth);
    this.#isPaused = false;
    if (frame.phase === Phase.Elements)
      this.#elements(frame.target as unknown[], (frame.target as unknown[]).length, frame.shape ?? root, depth);
    else this.#properties(frame.target, frame.shape ?? root, depth, frame);
    if (!this.#isPaused) decoder.depth = depth;
  }

  /** `owner` is the shape of the nearest key above, and `depth` counts the containers around the value. */
  #value(owner: Shape, depth: number): unknown {
    const input = this.#input;
    const { view, offset: at, end } = input;
    input.offset = at + 1;
    // One check covers a tag and the longest number.
    switch (at + 9 <= end ? view.getUint8(at) : 0) {
      case Tag.Array:
        if (depth >= this.#depthLimit) break;
        return this.#array(at, owner, depth);
      case Tag.Object:
        if (depth >= this.#depthLimit) break;
        return this.#properties(this.decoder.objects.add({}), owner, depth, undefined);
      case Tag.Undefined:
        return undefined;
      case Tag.Null:
        return null;
      case Tag.Int32:
        input.offset = at + 5;
        return view.getInt32(at + 1, true);
      case Tag.Zero:
        return 0;
      case Tag.One:
        return 1;
      case Tag.False:
        return false;
      case Tag.True:
        return true;
      case Tag.Double:
        input.offset = at + 9;
        return view.getFloat64(at + 1, true);
      case Tag.String:
        return this.#strings.read();
    }
    return this.#handOver(at, depth);
  }

  #handOver(at: number, depth: number): unknown {
    const decoder = this.decoder;
    this.#input.offset = at;
    decoder.depth = depth;
    const value = readValue(decoder);
    this.#isPaused = decoder.depth > depth;
    return value;
  }

  /** Leaves the frame of a container that is unfinished. Inner ones come first. */
  #leave<T>(container: T, frame: Frame, shape: Shape, depth: number): T {
    const decoder = this.decoder;
    frame.shape = shape;
    decoder.frames[depth] = frame;
    if (!this.#isPaused) decoder.depth = depth + 1;
    this.#isPaused = true;
    return container;
  }

  #array(at: number, owner: Shape, depth: number): unknown {
    const decoder = this.decoder;
    const input = this.#input;
    const length = input.view.getUint32(at + 1, true);
    if (length > decoder.slotBudget || decoder.inheritance.isEmptyBelow(length) === false)
      return this.#handOver(at, depth);
    decoder.slotBudget -= length;
    input.offset = at + 5;
    // V8 learns from each `new Array` in the source what it will hold. Arrays of numbers have their own, and stay unboxed.
    const firstTag = input.bytes[at + 9];
    // A short one that starts with an integer is often a row of other things.
    const isNumeric =
      firstTag === Tag.Double || (length > Limit.RowLength && firstTag >= Tag.Int32 && firstTag <= Tag.One);
    return isNumeric
      ? this.#numbers(length, owner, depth)
      : this.#elements(decoder.objects.add(new Array(length)), length, owner, depth);
  }

  /** Makes an array and reads its leading numbers, with the cursor in a local. */
  #numbers(length: number, owner: Shape, depth: number): unknown[] {
    const input = this.#input;
    const { view, end } = input;
    const array = this.decoder.objects.add<number[]>(new Array(length));
    for (let i = 0, at = input.offset; ; i++) {
      const tag = i < length && at + 13 <= end && view.getInt32(at, true) === i ? view.getUint8(at + 4) : 0;
      if (tag === Tag.Double) {
        array[i] = view.getFloat64(at + 5, true);
        at += 13;
      } else if (tag >= Tag.Int32 && tag <= Tag.One) {
        array[i] = tag === Tag.Int32 ? view.getInt32(at + 5, true) : tag - Tag.Zero;
        at += tag === Tag.Int32 ? 9 : 5;
      } else {
        const isDone = at + 4 <= end && view.getInt32(at, true) === (Mark.End | 0);
        input.offset = isDone ? at + 4 : at;
        return isDone ? array : this.#elements(array, length, owner, depth);
      }
    }
  }

  #elements(array: unknown[], length: number, owner: Shape, depth: number): unknown[] {
    const input = this.#input;
    for (;;) {
      const index = input.i32();
      if (index === (Mark.End | 0)) return array;
      if (index < 0 || index >= length) {
        input.offset -= 4;
        return this.#leave(array, new Frame(array, Phase.OddElements), owner, depth);
      }
      array[index] = this.#value(owner, depth + 1);
      if (this.#isPaused === true) return this.#leave(array, new Frame(array, Phase.Elements), owner, depth);
    }
  }

  /** `start` is the shape of the key before, or else above. A frame is made only when something needs one. */
  #properties(object: object, start: Shape, depth: number, resumed: Frame | undefined): object {
    const input = this.#input;
    const { view } = input;
    let frame = resumed;
    let shape = start;
    let isFirst = resumed?.shape === undefined;
    for (let count = 0; ; count++, isFirst = false) {
      let next = isFirst ? shape.first : shape.next;
      const at = input.take(4);
      const header = view.getInt32(at, true);
      if (header === (Mark.End | 0))
        return Build.NodeCode > 0 && count > Limit.UnprimedKeys ? primed(object, shape, frame) : object;
      if (header === (Mark.StringReference | 0)) next = this.#recall(at);
      else if (next !== undefined && this.#takes(next, at) === false) next = undefined;
      next ??= this.#readKey(count < RECORD_MAX_KEYS ? shape : undefined, isFirst, at);
      if (next === undefined) {
        frame ??= new Frame(object, Phase.Properties);
        store(frame, this.#oddKey, this.#value(shape, depth + 1), true);
      } else {
        shape = next;
        (object as Record<string, unknown>)[shape.text] = this.#value(shape, depth + 1);
      }
      if (this.#isPaused === true)
        return this.#leave(object, frame ?? new Frame(object, Phase.Properties), shape, depth);
    }
  }

  /** Steps over the reference at `at`, if it names a key that this payload has had and that is safe to assign. */
  #recall(at: number): Shape | undefined {
    const input = this.#input;
    if (at + 8 > input.end) return undefined;
    const width = indexWidth(this.#strings.pool.size);
    const index = input.view.getInt32(at + 4, true) & (width === 1 ? 0xff : width === 2 ? 0xffff : -1);
    const shape = this.#recent[index & (Limit.RecentKeys - 1)];
    input.offset = at + 4 + width;
    return shape.payload === this.#payload && shape.index === index ? shape : undefined;
  }

  /** Steps over the predicted key, if that is at `at` and is safe to assign. Hashes and decodes nothing. */
  #takes(shape: Shape, at: number): boolean {
    const input = this.#input;
    const { pool } = this.#strings;
    if (shape.key.isAt(input.view, at, input.end) === false || !this.#isAssignable(shape, pool.size)) return false;
    input.offset = at + shape.key.size;
    pool.add(shape.text);
    return true;
  }

  /** Whether a plain object inherits nothing under the key. If so, its shape remembers the index of its string. */
  #isAssignable(shape: Shape, index: number): boolean {
    if (shape.payload !== this.#payload && hasOwn(Object.prototype, shape.text)) return false;
    shape.payload = this.#payload;
    shape.index = index;
    this.#recent[index & (Limit.RecentKeys - 1)] = shape;
    return true;
  }

  /** Reads a key that was not predicted, and returns its shape. Without one, the key is in `#oddKey`. */
  #readKey(context: Shape | undefined, isFirst: boolean, at: number): Shape | undefined {
    const input = this.#input;
    const { pool } = this.#strings;
    const isReference = input.view.getUint32(at, true) === Mark.StringReference;
    input.offset = isReference ? at + 4 : at;
    const index = isReference ? readIndex(input, "string", pool.size) : pool.size;
    const text = isReference ? pool.items[index] : this.#strings.read();
    const shape = context && this.#shapes.after(context, text, isFirst);
    if (shape === undefined || !this.#isAssignable(shape, index)) {
      this.#oddKey = text;
      return undefined;
    }
    if (!isReference) {
      pool.items[index] = shape.text;
      if (shape.key.words === undefined) shape.key.remember(input.view, at, input.offset - at);
    }
    return shape;
  }
}
