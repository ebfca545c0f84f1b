// The fast lane: plain objects, dense arrays and primitives, by recursion. Any other value goes to the general walker's
// `readValue`. If that opens a container, or an entry is unusual, the lane pauses and each level leaves a frame.
import type { Reader } from "../../bytes/reader.ts";
import { hasOwn } from "../../core/intrinsics.ts";
import { store } from "../../values/construct.ts";
import { type Key, RECORD_MAX_KEYS, type Shape, Shapes } from "../../values/shapes.ts";
import { Tag } from "../tags.ts";
import { type Decoder, Frame, Phase } from "./decoder.ts";
import { readInt32, readVarint, takeTag } from "./scalars.ts";
import { readValue } from "./value.ts";
import { readKey } from "./walker.ts";

/** Levels of recursion before a pause. So few that a caller with little stack left has enough. */
const MAX_RECURSION = 16;

export class Lane {
  readonly decoder: Decoder;
  readonly #input: Reader;
  readonly #shapes = new Shapes();
  #payload = 0;
  #depthLimit = 0;
  #isPaused = false;

  constructor(decoder: Decoder) {
    this.decoder = decoder;
    this.#input = decoder.input;
  }

  /** Comes after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.#payload++;
  }

  #enter(depth: number): void {
    this.#depthLimit = Math.min(depth + MAX_RECURSION, this.decoder.maxDepth);
    this.#isPaused = false;
  }

  /** Does what `readValue` does, and fills a container as far as it can. */
  read(): unknown {
    const { depth } = this.decoder;
    this.#enter(depth);
    const value = this.#value(this.#shapes.root, depth);
    if (this.#isPaused === false) this.decoder.depth = depth;
    return value;
  }

  /** Goes on with the innermost container. Returns `false`, having read nothing, if it is not one for the lane. */
  resume(frame: Frame): boolean {
    const { decoder } = this;
    const { target, index, length, shape = this.#shapes.root } = frame;
    const depth = decoder.depth - 1;
    if (frame.phase === Phase.Elements && (index === length || !decoder.inheritance.isEmptyBelow(length))) return false;
    this.#enter(depth);
    if (frame.phase === Phase.Elements) this.#elements(target as unknown[], index, shape, depth);
    else this.#properties(target, index, shape, depth, frame);
    if (this.#isPaused === false) decoder.depth = depth;
    return true;
  }

  /** `owner` is the shape of the nearest key above, and `depth` counts the containers around the value. */
  #value(owner: Shape, depth: number): unknown {
    const input = this.#input;
    const { decoder } = this;
    const at = input.offset;
    const tag = input.u8();
    if (tag === Tag.Latin1String) return decoder.text.latin1(readVarint(input));
    if (tag === Tag.Int32) return readInt32(input);
    if (tag === Tag.Double) return input.f64();
    if (tag === Tag.True || tag === Tag.False) return tag === Tag.True;
    if (tag === Tag.Null) return null;
    if (tag === Tag.Object && depth < this.#depthLimit)
      return this.#properties(decoder.objects.add({}), 0, owner, depth, undefined);
    if (tag === Tag.DenseArray && depth < this.#depthLimit) {
      const length = readVarint(input);
      if (length <= decoder.denseBudget && decoder.inheritance.isEmptyBelow(length) === true)
        return this.#array(length, owner, depth);
    }
    input.offset = at;
    decoder.depth = depth;
    const value = readValue(decoder);
    this.#isPaused = decoder.depth > depth;
    return value;
  }

  /** Leaves the frame of a container that is unfinished, in which `index` children were started. Inner ones come first. */
  #leave(frame: Frame, index: number, shape: Shape, depth: number): object {
    frame.index = index;
    frame.shape = shape;
    this.decoder.frames[depth] = frame;
    if (this.#isPaused === false) this.decoder.depth = depth + 1;
    this.#isPaused = true;
    return frame.target;
  }

  #array(length: number, owner: Shape, depth: number): object {
    const input = this.#input;
    const { view, end } = input;
    const { objects } = this.decoder;
    this.decoder.denseBudget -= length;
    if (length === 0 || input.bytes[input.offset] !== Tag.Double)
      return this.#elements(objects.add(new Array(length)), 0, owner, depth);
    // V8 learns from each `new Array` in the source what it will hold. Arrays of doubles have their own, and stay unboxed.
    const doubles = objects.add<number[]>(new Array(length));
    for (let i = 0, at = input.offset; ; i++, at += 9) {
      if (i === length || at + 9 > end || view.getUint8(at) !== Tag.Double) {
        input.offset = at;
        return this.#elements(doubles, i, owner, depth);
      }
      doubles[i] = view.getFloat64(at + 1, true);
    }
  }

  #elements(array: unknown[], from: number, owner: Shape, depth: number): object {
    const input = this.#input;
    const { length } = array;
    for (let i = from; ; i++) {
      if (this.#isPaused === true || (i === length && takeTag(input, Tag.DenseArrayEnd) === false)) {
        const frame = new Frame(array, Phase.Elements);
        frame.length = length;
        return this.#leave(frame, i, owner, depth);
      }
      if (i === length) {
        this.decoder.checkCount(0);
        this.decoder.checkCount(length);
        return array;
      }
      if (takeTag(input, Tag.Hole) === false) array[i] = this.#value(owner, depth + 1);
    }
  }

  /** Reads the pairs after the first `from`. A frame is made only when something needs one. */
  #properties(object: object, from: number, start: Shape, depth: number, resumed: Frame | undefined): object {
    const input = this.#input;
    for (let count = from, shape = start, frame = resumed; ; count++) {
      if (this.#isPaused === true)
        return this.#leave(frame ?? new Frame(object, Phase.Properties), count, shape, depth);
      let next = count === 0 ? shape.first : shape.next;
      if (next === undefined || this.#takes(next.key, object, count) === false) {
        if (takeTag(input, Tag.ObjectEnd)) {
          this.decoder.checkCount(count);
          return object;
        }
        const at = input.offset;
        const text = `${readKey(this.decoder, object)}`;
        next = count < RECORD_MAX_KEYS ? this.#shapes.after(shape, text, count === 0) : undefined;
        if (next === undefined || next.isOdd) {
          frame ??= new Frame(object, Phase.Properties);
          store(frame, text, this.#value(shape, depth + 1), true);
          continue;
        }
        if (next.key.words === undefined) next.key.remember(input.view, at, input.offset - at);
      }
      shape = next;
      const value = this.#value(shape, depth + 1);
      if (shape.payload === this.#payload) (object as Record<string, unknown>)[shape.text] = value;
      else this.#storeFirst(object, shape, value);
    }
  }

  /** A shape's first use in a payload finds out whether its key is safe to assign. */
  #storeFirst(object: object, shape: Shape, value: unknown): void {
    if (hasOwn(Object.prototype, shape.text))
      return void store(new Frame(object, Phase.Properties), shape.text, value, true);
    shape.payload = this.#payload;
    (object as Record<string, unknown>)[shape.text] = value;
  }

  /** Steps over the predicted key, if that is what comes next and the object lacks it. Decodes nothing. */
  #takes(key: Key, object: object, count: number): boolean {
    const input = this.#input;
    const at = input.offset;
    if (key.isAt(input.view, at, input.end) === false || (count > 0 && hasOwn(object, key.text))) return false;
    input.offset = at + key.size;
    return true;
  }
}
