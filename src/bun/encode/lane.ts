// The fast lane: plain objects, arrays, primitives, Dates, and small views and collections, by recursion. Each method
// takes the write position and returns the new one, so that stays in a register. For anything else, and for more room,
// the lane pauses: each level on the way out leaves a frame from which it can be entered again, and the general walker
// takes over. So nothing is read twice, and no refusal needs a path from here.
//
// Some habits suit V8. A boolean that it cannot see being made is compared with `true`, as a test for truth is slow.
// Every way out of a loop is inside it: code after a loop that was compiled on its own can deoptimise on each call.
// A loop's position gets `| 0`, which keeps it a machine integer. And a field gets its value where it is declared, so
// that its type is known and is not checked at each use. A mark gets `| 0` too: storing a constant above 2^31 is a call.
import { lengthOf } from "../../bytes/text.ts";
import { putDouble } from "../../bytes/writer.ts";
import { Build } from "../../core/build.ts";
import { hasOwn } from "../../core/intrinsics.ts";
import { NO_KEYS, namedKeysOf } from "../../values/array-keys.ts";
import { Inheritance, mayBeInherited } from "../../values/inheritance.ts";
import { Kind, kindOf } from "../../values/kinds.ts";
import { RECORD_MAX_KEYS, type Shape, Shapes } from "../../values/shapes.ts";
import { Mark, Tag } from "../tags.ts";
import { putSmallView } from "./binary.ts";
import { Encoder } from "./encoder.ts";
import { putFlatCollection } from "./flat-collections.ts";
import { type Frame, newFrame, Phase } from "./frame.ts";
import { putNumber, putSmallBigInt } from "./scalars.ts";

/** An enum, because its members are inlined. */
export enum Limit {
  /** Levels of recursion before a pause. So few that a caller with little stack left has enough. */
  Depth = 16,
  /** Up to this many keys, asking whether each is still there costs less than asking for the prototype. */
  AskedCount = 3,
  /** The writer's slack holds a string of this length. */
  UncheckedChars = 64,
  /** An array may have this many holes, and one more for each byte written, before the general walker lists its keys. */
  Holes = 32,
}

enum Position {
  Paused = -1,
}

export class Lane {
  readonly encoder: Encoder = new Encoder();
  readonly #out = this.encoder.out;
  readonly #strings = this.encoder.strings;
  readonly #objects = this.encoder.objects;
  readonly #shapes = new Shapes();
  readonly #inheritance = new Inheritance();
  #isPooling = true;
  #wants: ((object: object) => boolean) | undefined;
  /** A container at this depth is left to the general walker. */
  #depthLimit = 0;
  /** The lane pauses past this offset. */
  #offsetLimit = 0;

  /** Comes after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.#inheritance.reset();
    this.#wants = undefined;
  }

  /**
   * Writes what is left of a container that is not on the trail: an object's `keys` or an array's `length` elements,
   * after the first `from`. `shape` is what the container's frame had, if it had one.
   */
  write(source: object, keys: readonly string[], length: number, from: number, shape = this.#shapes.root): void {
    const { trail, hooks, settings } = this.encoder;
    const { depth } = trail;
    const out = this.#out;
    const at = out.reserve(0);
    this.#wants = hooks.wants;
    this.#isPooling = settings.tree === false;
    this.#depthLimit = Math.min(depth + Limit.Depth, trail.room);
    // In a tree, the general walker must get a look now and then, to notice a cycle.
    this.#offsetLimit = settings.tree === false ? out.limit : Math.min(out.limit, 2 * at + 0x1_0000);
    const end =
      keys === NO_KEYS
        ? this.#elements(source as unknown[], Object.getPrototypeOf(source), length, from, shape, at, depth)
        : this.#properties(source, keys, from, shape, at, depth);
    if (end >= 0) out.offset = end;
  }

  /** The key or index of `value` is written, and ends at `at`. */
  #pauseAt(value: unknown, at: number): Position {
    this.encoder.pending = value;
    this.#out.offset = at;
    return Position.Paused;
  }

  /** Leaves the frame of an unfinished container, in which `index` keys or elements were started. Inner ones come first. */
  #leave(frame: Frame, index: number, shape: Shape, labelStart: number, depth: number): Position {
    const last = Math.max(index - 1, 0);
    frame.step = last < frame.keys.length ? frame.keys[last] : last;
    frame.index = index;
    frame.shape = shape;
    frame.labelStart = labelStart;
    this.encoder.trail.put(frame, depth);
    return Position.Paused;
  }

  /** Pauses between two children. */
  #stop(frame: Frame, index: number, shape: Shape, at: number, depth: number): Position {
    this.#out.offset = at;
    return this.#leave(frame, index, shape, at, depth);
  }

  /** `owner` is the shape of the nearest key above, and `depth` counts the containers around `value`. */
  #other(value: unknown, at: number, owner: Shape, depth: number): number {
    if (typeof value === "object" && value !== null) return this.#object(value, at, owner, depth);
    let tag: Tag;
    if (value === null) tag = Tag.Null;
    else if (value === true) tag = Tag.True;
    else if (value === false) tag = Tag.False;
    else if (value === undefined) tag = Tag.Undefined;
    else
      return (
        (typeof value === "bigint" && putSmallBigInt(this.#out.view, at, Tag.BigInt, value)) || this.#pauseAt(value, at)
      );
    this.#out.view.setUint8(at, tag);
    return at + 1;
  }

  #string(text: string, at: number, owner: Shape): number {
    const length = lengthOf(text);
    if (length > Limit.UncheckedChars && at + 2 * length > this.#out.limit) return this.#pauseAt(text, at);
    const tag = length === 0 ? Tag.EmptyString : Tag.String;
    this.#out.view.setUint8(at, tag);
    return length === 0 ? at + 1 : this.#strings.put(text, length, at + 1, this.#isPooling, owner);
  }

  /** Writes a reference if `value` is in the pool. Otherwise adds it and returns 0. */
  #repeat(value: object, at: number): number {
    if (this.#isPooling === false) {
      this.#objects.size++;
      return 0;
    }
    const index = this.#objects.intern(value);
    return index < 0 ? 0 : this.encoder.putReference(index, at);
  }

  #object(value: object, at: number, owner: Shape, depth: number): number {
    if (depth >= this.#depthLimit || this.#wants?.(value) === true) return this.#pauseAt(value, at);
    if (Array.isArray(value)) return this.#repeat(value, at) || this.#array(value, at, owner, depth);
    if (ArrayBuffer.isView(value))
      return (Build.ShortCuts > 0 && putSmallView(this.encoder, value, at)) || this.#pauseAt(value, at);
    const type = Object.prototype.toString.call(value);
    if (type === "[object Object]") return this.#repeat(value, at) || this.#record(value, at, owner, depth);
    if (Build.ShortCuts > 0 && (type === "[object Set]" || type === "[object Map]"))
      return putFlatCollection(this.encoder, value, type === "[object Map]", at) || this.#pauseAt(value, at);
    // Without a toStringTag, the engine names a Date from its internal slot.
    if (type !== "[object Date]" || Symbol.toStringTag in value) return this.#pauseAt(value, at);
    return this.#repeat(value, at) || putDouble(this.#out.view, at, Tag.Date, Date.prototype.getTime.call(value));
  }

  #array(array: unknown[], at: number, owner: Shape, depth: number): number {
    const { length } = array;
    // Straight after reading the length, V8 knows the prototype without asking.
    const prototype = Object.getPrototypeOf(array);
    const { view } = this.#out;
    view.setUint8(at, Tag.Array);
    view.setUint32(at + 1, length, true);
    return this.#elements(array, prototype, length, 0, owner, at + 5, depth);
  }

  #record(object: object, at: number, owner: Shape, depth: number): number {
    const keys = Object.keys(object);
    if (keys.length === 0 && kindOf(object) !== Kind.Object) {
      this.#objects.dropLast(object);
      return this.#pauseAt(object, at);
    }
    this.#out.view.setUint8(at, Tag.Object);
    return this.#properties(object, keys, 0, owner, at + 1, depth);
  }

  /** Writes the keys from `from` on, and the end mark. `start` is the shape of the key before, or else above. */
  #properties(
    object: object,
    keys: readonly string[],
    from: number,
    start: Shape,
    offset: number,
    depth: number,
  ): number {
    const { length } = keys;
    // A getter may delete a later key. Where nothing would be inherited in its place, that shows as `undefined`.
    const isPlain =
      length > Limit.AskedCount &&
      this.#inheritance.isUsual(length) === true &&
      Object.getPrototypeOf(object) === Object.prototype;
    for (let i = from | 0, at = offset | 0, shape = start; ; i++) {
      if (at > this.#offsetLimit) return this.#stop(newFrame(object, Phase.Properties, keys), i, shape, at, depth);
      if (i === length) return this.#end(at);
      const text = keys[i];
      let next = i === 0 ? shape.first : shape.next;
      // A dictionary takes no prediction, as a shape would pool its key in a tree too.
      if (length > RECORD_MAX_KEYS) next = undefined;
      else if (next === undefined || next.text !== text) next = this.#shapes.after(shape, text, i === 0);
      const isSure =
        isPlain && (next === undefined ? Build.ShortCuts > 0 && !mayBeInherited(lengthOf(text)) : next.isOdd === false);
      if (!isSure && i > 0 && !hasOwn(object, text)) continue;
      const child = (object as Record<string, unknown>)[text];
      if (child === undefined && isSure && !hasOwn(object, text)) continue;
      const strings = this.#strings;
      let end: number;
      if (next === undefined)
        end = strings.put(text, lengthOf(text), at, length <= RECORD_MAX_KEYS || this.#isPooling, undefined) | 0;
      else {
        shape = next;
        end = (next.payload === strings.payload ? strings.putReference(next.index, at) : strings.putKey(next, at)) | 0;
      }
      if (typeof child === "string") end = this.#string(child, end, shape) | 0;
      else if (typeof child === "number") end = putNumber(this.#out.view, end, child) | 0;
      else end = this.#other(child, end, shape, depth + 1) | 0;
      if (end < 0) return this.#leave(newFrame(object, Phase.Properties, keys), i + 1, shape, at, depth);
      at = end;
    }
  }

  /** Writes the elements from `from` on, and the end mark. It leaves named keys and long gaps to the walker. */
  #elements(
    array: unknown[],
    prototype: unknown,
    length: number,
    from: number,
    owner: Shape,
    offset: number,
    depth: number,
  ): number {
    // Where nothing would be inherited in its place, a hole shows as `undefined`.
    if (prototype !== Array.prototype || this.#inheritance.isEmptyBelow(length) === false)
      return this.#stop(newFrame(array, Phase.OddElements, NO_KEYS, length), from, owner, offset, depth);
    for (let i = from | 0, at = offset | 0, holes = 0; ; i++) {
      if (at > this.#offsetLimit)
        return this.#stop(newFrame(array, Phase.Elements, NO_KEYS, length), i, owner, at, depth);
      if (i < length) {
        const child = array[i];
        if (child !== undefined || hasOwn(array, i)) {
          const { view } = this.#out;
          view.setInt32(at, i, true);
          let end: number;
          if (typeof child === "number") end = putNumber(view, at + 4, child) | 0;
          else if (typeof child === "string") end = this.#string(child, at + 4, owner) | 0;
          else end = this.#other(child, at + 4, owner, depth + 1) | 0;
          if (end < 0) return this.#leave(newFrame(array, Phase.Elements, NO_KEYS, length), i + 1, owner, at, depth);
          at = end;
          continue;
        }
        if (Build.ShortCuts > 0 && ++holes <= Limit.Holes + at - offset) continue;
      } else if (this.#isPooling === false || namedKeysOf(array, length).length === 0) return this.#end(at);
      return this.#stop(newFrame(array, Phase.OddElements, NO_KEYS, length), i, owner, at, depth);
    }
  }

  #end(at: number): number {
    this.#out.view.setInt32(at, Mark.End | 0, true);
    return at + 4;
  }
}
