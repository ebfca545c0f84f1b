// The fast lane: plain objects, arrays, primitives and Dates, by recursion. Each method takes the write position and
// returns the new one, so that stays in a register. For anything else, and for more room, the lane pauses: each level on
// the way out leaves a frame from which it can be entered again, and the general walker takes one step. So nothing is
// read twice, and no refusal needs a path from here.
//
// Two habits suit V8. A boolean that it cannot see being made is compared with `true`, as a test for truth is slow.
// And every way out of a loop is inside it: code after a loop that was compiled on its own can deoptimise on each call.
import { putDouble, type Writer } from "../../bytes/writer.ts";
import { hasOwn } from "../../core/intrinsics.ts";
import { NO_KEYS, namedKeysOf } from "../../values/array-keys.ts";
import { Inheritance } from "../../values/construct.ts";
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
  #wants: ((object: object) => boolean) | undefined;
  /** A container at this depth is left to the general walker. */
  #depthLimit = 0;
  /** The lane pauses past this offset. */
  #offsetLimit = 0;
  readonly #inheritance = new Inheritance();
  /** The value that the lane paused at, if it did at one. Its key or index is written. */
  #child: unknown;

  constructor(encoder: Encoder) {
    this.#encoder = encoder;
    this.#out = encoder.out;
    this.#strings = encoder.strings;
  }

  /** Comes after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.#inheritance.reset();
    this.#wants = this.#child = undefined;
  }

  /** Goes on with the innermost container. Returns the value that it paused at, if any. */
  resume({ source, phase, keys, index, length, shape = this.#shapes.root }: Frame): unknown {
    const { trail, hooks, settings } = this.#encoder;
    const out = this.#out;
    const at = out.reserve(0);
    trail.pop();
    const { depth } = trail;
    this.#wants = hooks.wants;
    this.#child = undefined;
    this.#isPooling = settings.tree === false;
    this.#depthLimit = Math.min(depth + Limit.Depth, trail.room);
    // In a tree, the general walker must get a look now and then, to notice a cycle.
    this.#offsetLimit = settings.tree === false ? out.limit : Math.min(out.limit, 2 * at + 0x1_0000);
    const end =
      phase === Phase.Elements
        ? this.#elements(source as unknown[], length, index, shape, at, depth)
        : this.#properties(source, keys, index, shape, at, depth);
    if (end >= 0) out.offset = end;
    return this.#child;
  }

  #pauseAt(value: unknown, at: number): Position {
    this.#child = value;
    this.#out.offset = at;
    return Position.Paused;
  }

  /** Leaves the frame of an unfinished container, in which `index` keys or elements were started. Inner ones come first. */
  #leave(frame: Frame, index: number, shape: Shape, labelStart: number, depth: number): Position {
    const last = Math.max(index - 1, 0);
    frame.step = frame.keys.at(last) ?? last;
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
    else return (typeof value === "bigint" && putSmallBigInt(view, at, Tag.BigInt, value)) || this.#pauseAt(value, at);
    return at + 1;
  }

  /** Writes a reference if `value` is in the pool. Otherwise adds it and returns 0. */
  #repeat(value: object, at: number): number {
    const encoder = this.#encoder;
    if (this.#isPooling === false) {
      encoder.objects.size++;
      return 0;
    }
    const index = encoder.objects.intern(value);
    return index < 0 ? 0 : encoder.putReference(index, at);
  }

  #object(value: object, at: number, owner: Shape, depth: number): number {
    if (depth >= this.#depthLimit || this.#wants?.(value) === true) return this.#pauseAt(value, at);
    const isArray = Array.isArray(value);
    const type = isArray || ArrayBuffer.isView(value) ? "" : Object.prototype.toString.call(value);
    // Without a toStringTag, the engine names a Date from its internal slot.
    const isObject = type === "[object Object]";
    if (!isArray && !isObject && (type !== "[object Date]" || Symbol.toStringTag in value))
      return this.#pauseAt(value, at);
    const afterReference = this.#repeat(value, at);
    if (afterReference !== 0) return afterReference;
    const { view } = this.#out;
    if (isArray) {
      const { length } = value;
      view.setUint8(at, Tag.Array);
      view.setUint32(at + 1, length, true);
      return this.#elements(value, length, 0, owner, at + 5, depth);
    }
    if (!isObject) return putDouble(view, at, Tag.Date, Date.prototype.getTime.call(value));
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
      if (at > this.#offsetLimit) {
        this.#out.offset = at;
        return this.#leave(new Frame(object, Phase.Properties, keys), i, shape, at, depth);
      }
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
      if (at < 0) return this.#leave(new Frame(object, Phase.Properties, keys), i + 1, shape, labelStart, depth);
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

  /** Writes the elements from `from` on, and the end mark. At a hole or a named key, it leaves the rest to the walker. */
  #elements(array: unknown[], length: number, from: number, owner: Shape, offset: number, depth: number): number {
    const out = this.#out;
    // Where nothing would be inherited in its place, a hole shows as `undefined`.
    const isPlain = Object.getPrototypeOf(array) === Array.prototype && this.#inheritance.isEmptyBelow(length) === true;
    for (let i = from, at = offset; ; i++) {
      const hasRoom = at <= this.#offsetLimit;
      const child = hasRoom && isPlain && i < length ? array[i] : undefined;
      if (child === undefined && !(hasRoom && isPlain && i < length && hasOwn(array, i))) {
        if (hasRoom && i === length && (this.#isPooling === false || namedKeysOf(array, length).length === 0))
          return this.#end(at);
        out.offset = at;
        return this.#leave(
          new Frame(array, hasRoom ? Phase.OddElements : Phase.Elements, NO_KEYS, length),
          i,
          owner,
          at,
          depth,
        );
      }
      const { view } = out;
      view.setUint32(at, i, true);
      const end =
        typeof child === "number" ? putNumber(view, at + 4, child) : this.#value(child, at + 4, owner, depth + 1);
      if (end < 0) return this.#leave(new Frame(array, Phase.Elements, NO_KEYS, length), i + 1, owner, at, depth);
      at = end;
    }
  }

  #end(at: number): number {
    this.#out.view.setInt32(at, Mark.End, true);
    return at + 4;
  }
}
