// The fast lane: plain objects, arrays, primitives and Dates, by recursion. Each method takes the write position and
// returns the new one, so that stays in a register. For anything else, and for more room, the lane pauses: each level on
// the way out leaves a frame from which it can be entered again, and the general walker takes one step. So nothing is
// read twice, and no refusal needs a path from here.
//
// Two habits suit V8. A boolean that it cannot see being made is compared with `true`, as a test for truth is slow.
// And every way out of a loop is inside it: code after a loop that was compiled on its own can deoptimise on each call.
import { putDouble, type Writer } from "../../bytes/writer.ts";
import { hasOwn } from "../../core/intrinsics.ts";
import { NO_KEYS, namedKeysOf, unownedElement } from "../../values/array-keys.ts";
import { uninheritedLength } from "../../values/construct.ts";
import { Kind, kindOf } from "../../values/kinds.ts";
import { RECORD_MAX_KEYS, type Shape, Shapes } from "../../values/shapes.ts";
import { Mark, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { Frame, Phase } from "./frame.ts";
import { putNumber, putSmallBigInt } from "./scalars.ts";
import type { StringWriter } from "./strings.ts";

/** An enum, because its members are inlined. */
export enum Limit {
  /** Levels of recursion before a pause. So few that a caller with little stack left has enough. */
  Depth = 16,
  /** Up to this many keys, asking whether each is still there costs less than asking for the prototype. */
  AskedCount = 3,
  /** The writer's slack holds a string of this length. */
  UncheckedChars = 64,
}

enum Position {
  Paused = -1,
}

export class Lane {
  readonly #encoder: Encoder;
  readonly #out: Writer;
  readonly #strings: StringWriter;
  readonly #shapes = new Shapes();
  #isPooling = true;
  #wants: ((object: object) => boolean) | undefined = undefined;
  /** A container at this depth is left to the general walker. */
  #depthLimit = 0;
  /** The lane pauses past this offset. */
  #offsetLimit = 0;
  /** Arrays inherit no element below this index. */
  #uninherited = 0;
  /** The value that the lane paused at, if it did at one. Its key or index is written. */
  #child: unknown = undefined;

  constructor(encoder: Encoder) {
    this.#encoder = encoder;
    this.#out = encoder.out;
    this.#strings = encoder.strings;
  }

  /** Comes after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.#uninherited = 0;
    this.#wants = this.#child = undefined;
  }

  #enter(depth: number): number {
    const { trail, hooks, settings } = this.#encoder;
    const out = this.#out;
    const at = out.reserve(0);
    this.#wants = hooks.wants;
    this.#child = undefined;
    this.#isPooling = settings.tree === false;
    this.#depthLimit = Math.min(depth + Limit.Depth, trail.room);
    // In a tree, the general walker must get a look now and then, to notice a cycle.
    this.#offsetLimit = settings.tree === false ? out.limit : Math.min(out.limit, 2 * at + 0x1_0000);
    return at;
  }

  #exit(at: number): unknown {
    if (at >= 0) this.#out.offset = at;
    return this.#child;
  }

  /** Writes a value that the hooks have seen. Returns the one that it paused at, which may be the same, if any. */
  write(value: unknown): unknown {
    const { depth } = this.#encoder.trail;
    return this.#exit(this.#value(value, this.#enter(depth), this.#shapes.root, depth));
  }

  /** Goes on with the innermost container. Returns the value that it paused at, if any. */
  resume({ source, phase, keys, index, length, shape = this.#shapes.root }: Frame): unknown {
    const { trail } = this.#encoder;
    const at = this.#enter(trail.depth - 1);
    trail.pop();
    return this.#exit(
      phase === Phase.Elements
        ? this.#elements(
            source as unknown[],
            length,
            this.#inheritsNothing(source, length),
            index,
            shape,
            at,
            trail.depth,
          )
        : this.#properties(source, keys, index, shape, at, trail.depth),
    );
  }

  #pauseAt(value: unknown, at: number): Position {
    this.#child = value;
    this.#out.offset = at;
    return Position.Paused;
  }

  /** Leaves the frame of an unfinished container, in which `index` keys or elements were started. Inner ones come first. */
  #leave(
    source: object,
    keys: readonly string[] | number,
    index: number,
    shape: Shape,
    labelStart: number,
    depth: number,
  ): Position {
    const isArray = typeof keys === "number";
    const frame = new Frame(source, isArray ? Phase.Elements : Phase.Properties);
    if (isArray) frame.length = keys;
    else frame.keys = keys;
    frame.step = isArray ? Math.max(index - 1, 0) : (keys[index - 1] ?? "");
    frame.index = index;
    frame.shape = shape;
    frame.labelStart = labelStart;
    this.#encoder.trail.put(frame, depth);
    return Position.Paused;
  }

  /** `owner` is the shape of the nearest key above, and `depth` counts the containers around `value`. */
  #value(value: unknown, at: number, owner: Shape, depth: number): number {
    const { view } = this.#out;
    if (typeof value === "string") {
      const { length } = value;
      if (length > Limit.UncheckedChars && at + 2 * length > this.#out.limit) return this.#pauseAt(value, at);
      view.setUint8(at, length === 0 ? Tag.EmptyString : Tag.String);
      return length === 0 ? at + 1 : this.#strings.put(value, at + 1, this.#isPooling);
    }
    if (typeof value === "number") return putNumber(view, at, value);
    if (typeof value === "object" && value !== null) return this.#object(value, at, owner, depth);
    if (value === null) view.setUint8(at, Tag.Null);
    else if (value === true) view.setUint8(at, Tag.True);
    else if (value === false) view.setUint8(at, Tag.False);
    else if (value === undefined) view.setUint8(at, Tag.Undefined);
    else return (typeof value === "bigint" && this.#bigInt(value, at)) || this.#pauseAt(value, at);
    return at + 1;
  }

  /** Version 13 has its own rules for BigInts and Dates. */
  #bigInt(value: bigint, at: number): number {
    return this.#encoder.phantoms === undefined ? putSmallBigInt(this.#out.view, at, Tag.BigInt, value) : 0;
  }

  /** Without a toStringTag, the engine names a Date from its internal slot. */
  #date(value: object, at: number): number {
    if (this.#encoder.phantoms !== undefined || Symbol.toStringTag in value) return this.#pauseAt(value, at);
    return this.#repeat(value, at) || putDouble(this.#out.view, at, Tag.Date, Date.prototype.getTime.call(value));
  }

  /** Writes a reference if `value` is in the pool. Otherwise adds it and returns 0. */
  #repeat(value: object, at: number): number {
    const encoder = this.#encoder;
    if (this.#isPooling === false) {
      encoder.objects.size++;
      return 0;
    }
    const index = encoder.objects.intern(value);
    if (index < 0) return 0;
    return encoder.phantoms === undefined ? encoder.putReference(index, at) : this.#pauseAt(value, at);
  }

  #object(value: object, at: number, owner: Shape, depth: number): number {
    if (depth >= this.#depthLimit || this.#wants?.(value) === true) return this.#pauseAt(value, at);
    const isArray = Array.isArray(value);
    if (!isArray) {
      const type = ArrayBuffer.isView(value) ? "" : Object.prototype.toString.call(value);
      if (type !== "[object Object]")
        return type === "[object Date]" ? this.#date(value, at) : this.#pauseAt(value, at);
    }
    const afterReference = this.#repeat(value, at);
    if (afterReference !== 0) return afterReference;
    const { view } = this.#out;
    if (isArray) {
      const { length } = value;
      const isPlain = this.#inheritsNothing(value, length);
      view.setUint8(at, Tag.Array);
      view.setUint32(at + 1, length, true);
      return this.#elements(value, length, isPlain, 0, owner, at + 5, depth);
    }
    const keys = Object.keys(value);
    if (keys.length === 0 && kindOf(value) !== Kind.Object) {
      this.#encoder.objects.dropLast(value);
      return this.#pauseAt(value, at);
    }
    view.setUint8(at, Tag.Object);
    return this.#properties(value, keys, 0, owner, at + 1, depth);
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
    const strings = this.#strings;
    const { payload } = strings;
    const { length } = keys;
    // A getter may delete a later key. Where nothing would be inherited in its place, that shows as `undefined`.
    let isPlain: boolean | undefined = length > Limit.AskedCount ? undefined : false;
    for (let i = from, at = offset, shape = start; ; i++) {
      if (at > this.#offsetLimit) return this.#pauseAt(undefined, at) & this.#leave(object, keys, i, shape, at, depth);
      if (i === length) return this.#end(at);
      const text = keys[i];
      let next = i === 0 ? shape.first : shape.next;
      if (next === undefined || next.text !== text) {
        next = length > RECORD_MAX_KEYS ? undefined : this.#shapes.after(shape, text, i === 0);
      }
      const isKnown = next !== undefined && next.payload === payload;
      if (i > 0 && isKnown) isPlain ??= Object.getPrototypeOf(object) === Object.prototype;
      if (i > 0 && !(isKnown && isPlain === true) && !hasOwn(object, text)) continue;
      const child = (object as Record<string, unknown>)[text];
      if (child === undefined && isPlain === true && !hasOwn(object, text)) continue;
      const labelStart = at;
      if (next === undefined) at = strings.put(text, at, length <= RECORD_MAX_KEYS || this.#isPooling);
      else {
        shape = next;
        at = isKnown ? strings.putReference(shape.index, at) : this.#newKey(shape, at);
      }
      at = this.#value(child, at, shape, depth + 1);
      if (at < 0) return this.#leave(object, keys, i + 1, shape, labelStart, depth);
    }
  }

  /** A shape's second use in a payload is the first that gains from asking about `Object.prototype`. */
  #newKey(shape: Shape, at: number): number {
    const strings = this.#strings;
    const { payload } = strings;
    if (shape.payload !== ~payload) {
      shape.payload = ~payload;
      return strings.putKey(shape, at);
    }
    if (!hasOwn(Object.prototype, shape.text)) shape.payload = payload;
    return strings.putReference(shape.index, at);
  }

  /** Writes the elements from `from` on, and the end mark. If it `isPlain`, a hole in the array shows as `undefined`. */
  #elements(
    array: unknown[],
    length: number,
    isPlain: boolean,
    from: number,
    owner: Shape,
    offset: number,
    depth: number,
  ): number {
    const out = this.#out;
    for (let i = from, at = offset; ; i++) {
      if (at > this.#offsetLimit) return this.#pauseAt(undefined, at) & this.#leave(array, length, i, owner, at, depth);
      if (i === length) {
        const keys = this.#isPooling === true ? namedKeysOf(array, length) : NO_KEYS;
        return keys.length === 0 ? this.#end(at) : this.#leaveOddArray(array, length, i, keys, at, depth);
      }
      const child = isPlain === true || hasOwn(array, i) ? array[i] : unownedElement(array, i);
      if (child === undefined && !hasOwn(array, i)) return this.#leaveOddArray(array, length, i, NO_KEYS, at, depth);
      const { view } = out;
      view.setUint32(at, i, true);
      // NaN, whose bits are fixed, fails the last comparison.
      if (typeof child === "number" && (child | 0) !== child && child >= -Infinity) {
        view.setUint8(at + 4, Tag.Double);
        view.setFloat64(at + 5, child, true);
        at += 13;
        continue;
      }
      const end =
        typeof child === "number" ? putNumber(view, at + 4, child) : this.#value(child, at + 4, owner, depth + 1);
      if (end < 0) return this.#leave(array, length, i + 1, owner, at, depth);
      at = end;
    }
  }

  /** For an array with a hole at `index`, or with the named `keys` after its elements. */
  #leaveOddArray(
    array: unknown[],
    length: number,
    index: number,
    keys: readonly string[],
    at: number,
    depth: number,
  ): Position {
    this.#leave(array, length, index, this.#shapes.root, at, depth);
    const frame = this.#encoder.trail.levels[depth];
    this.#out.offset = at;
    if (keys.length === 0) frame.phase = Phase.SparseElements;
    else {
      this.#out.u32(Mark.ArrayProperties);
      frame.startProperties(keys);
    }
    return Position.Paused;
  }

  #inheritsNothing(array: object, length: number): boolean {
    if (Object.getPrototypeOf(array) !== Array.prototype) return false;
    if (length > this.#uninherited) this.#uninherited = uninheritedLength(this.#uninherited, length);
    return length <= this.#uninherited;
  }

  #end(at: number): number {
    this.#out.view.setInt32(at, Mark.End, true);
    return at + 4;
  }
}
