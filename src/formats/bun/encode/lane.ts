// The fast lane writes plain objects, arrays, Dates and primitives, by recursion. Each method takes the write position
// and returns the new one, which keeps the position in a register. At any other value, or when it needs more room, the
// lane pauses: each level on the way out leaves a frame on the trail, and the general walker takes one step. The lane
// then resumes from the frames. So no getter runs twice, and a refusal always comes from a walker that knows the path.
// Three habits suit V8. Some booleans are compared with `true` or `false`, which is faster than testing a field for truth.
// A position gets `| 0`, which keeps it a machine integer. And keys are compared with `Object.is`, which does not read
// two strings that are the same one.
import { lengthOf } from "../../../bytes/text.ts";
import { putDouble } from "../../../bytes/writer.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { NO_KEYS, namedKeysOf } from "../../../values/array-keys.ts";
import { mayBeInherited } from "../../../values/inheritance.ts";
import { Kind, kindOf, looksLikeDate, looksOrdinary } from "../../../values/kinds.ts";
import { KEY_MAX_CHARS, RECORD_MAX_KEYS, Shapes } from "../../../values/shapes.ts";
import { LANE_DEPTH } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, newFrame, Phase } from "./frame.ts";
import { putNumber, putSmallBigInt } from "./scalars.ts";
import { type StringWriter, WriterShape } from "./strings.ts";

/** What a method returns in place of a write position once the lane has paused. */
const PAUSED = -1;

/** Where the lane stopped, which says what the general walker does next. */
export enum LaneStop {
  /** The lane wrote the rest of the container that it was given. */
  Finished,
  /** The general walker is to write the next child of the innermost container, or its end. */
  BetweenChildren,
  /** The lane wrote a child's key or index, and the general walker is to write the child. */
  AtChild,
}

export class Lane {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly encoder: Encoder;
  declare private readonly out: Encoder["out"];
  declare private readonly objects: Encoder["objects"];
  declare private readonly strings: StringWriter;
  declare private readonly inheritance: Encoder["inheritance"];
  readonly #shapes = new Shapes(WriterShape);
  #isTree = false;
  /** A container at this depth is left to the general walker. */
  #depthLimit = 0;
  /** The lane pauses past this offset. */
  #offsetLimit = 0;
  /** The value that the lane paused at, if it did at one. Its key or index is written already. */
  child: unknown;

  constructor(encoder: Encoder) {
    this.encoder = encoder;
    this.out = encoder.out;
    this.inheritance = encoder.inheritance;
    this.objects = encoder.objects;
    this.strings = encoder.strings;
  }

  /** Call it after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.child = undefined;
  }

  /** Writes the root value, as far as the lane can. At a root that the lane does not take, it stops with an empty trail. */
  start(root: object): LaneStop {
    this.#prepare(0);
    return this.#stop(this.#object(root, this.out.offset, this.#shapes.root, 0));
  }

  /** Goes on with the innermost open container, as far as the lane can. */
  resume(): LaneStop {
    const { trail } = this.encoder;
    const { source, phase, keys, index, length, shape = this.#shapes.root } = trail.top;
    if (phase !== Phase.Properties && phase !== Phase.Elements) return LaneStop.BetweenChildren;
    const { offset } = this.out;
    const depth = trail.depth - 1;
    this.#prepare(depth);
    if (offset > this.#offsetLimit) return LaneStop.BetweenChildren;
    trail.pop();
    return this.#stop(
      phase === Phase.Properties
        ? this.#properties(source, keys, index, shape, offset, depth)
        : this.#elements(source as unknown[], Object.getPrototypeOf(source), length, index, shape, offset, depth),
    );
  }

  #prepare(depth: number): void {
    const { encoder } = this;
    this.child = undefined;
    this.#isTree = encoder.settings.tree;
    this.#depthLimit = Math.min(depth + LANE_DEPTH, encoder.trail.room);
    this.#offsetLimit = encoder.laneLimit();
  }

  #stop(end: number): LaneStop {
    if (end < 0) return this.child === undefined ? LaneStop.BetweenChildren : LaneStop.AtChild;
    this.out.offset = end;
    return LaneStop.Finished;
  }

  /** Pauses at a value whose key or index ends at `at`. */
  #pauseAt(value: unknown, at: number): number {
    this.child = value;
    this.out.offset = at;
    return PAUSED;
  }

  /** Pauses between two children of the container of `frame`, of which `index` were started. */
  #pauseBetween(frame: Frame, index: number, shape: WriterShape, at: number, depth: number): number {
    this.out.offset = at;
    return this.#leave(frame, index, shape, depth);
  }

  /** Puts the frame of an unfinished container on the trail. */
  #leave(frame: Frame, index: number, shape: WriterShape, depth: number): number {
    const last = Math.max(index - 1, 0);
    frame.step = last < frame.keys.length ? frame.keys[last] : last;
    frame.index = index;
    frame.shape = shape;
    this.encoder.trail.put(frame, depth);
    return PAUSED;
  }

  /** Writes any value but a string or number. `owner` is the shape of the nearest key above, and `depth` counts the containers around the value. */
  #other(value: unknown, at: number, owner: WriterShape, depth: number): number {
    if (typeof value === "object" && value !== null) return this.#object(value, at, owner, depth);
    let tag: Tag;
    if (value === null) tag = Tag.Null;
    else if (value === true) tag = Tag.True;
    else if (value === false) tag = Tag.False;
    else if (value === undefined) tag = Tag.Undefined;
    else if (typeof value === "bigint")
      return putSmallBigInt(this.out.view, at, Tag.BigInt, value) || this.#pauseAt(value, at);
    else return this.#pauseAt(value, at);
    this.out.view.setUint8(at, tag);
    return at + 1;
  }

  /** Whether a string of `length` characters needs more room than the lane has at `at`. A key's length always fits. */
  #overflows(length: number, at: number): boolean {
    return length > KEY_MAX_CHARS && at + 2 * length > this.#offsetLimit;
  }

  #string(text: string, at: number, owner: WriterShape): number {
    const length = lengthOf(text);
    if (this.#overflows(length, at)) return this.#pauseAt(text, at);
    this.out.view.setUint8(at, length === 0 ? Tag.EmptyString : Tag.String);
    return length === 0 ? at + 1 : this.strings.put(text, length, at + 1, this.#isTree === false, owner);
  }

  /** Writes a reference and returns its end if `object` is in the pool. Otherwise adds the object and returns 0. */
  #referTo(object: object, at: number): number {
    const { objects } = this;
    if (this.#isTree === true) {
      objects.skip();
      return 0;
    }
    const index = objects.intern(object);
    return index < 0 ? 0 : this.encoder.putReference(index, at);
  }

  #object(value: object, at: number, owner: WriterShape, depth: number): number {
    if (depth >= this.#depthLimit) return this.#pauseAt(value, at);
    if (Array.isArray(value)) return this.#referTo(value, at) || this.#array(value, at, owner, depth);
    if (ArrayBuffer.isView(value)) return this.#pauseAt(value, at);
    if (looksOrdinary(value)) return this.#referTo(value, at) || this.#record(value, at, owner, depth);
    if (!looksLikeDate(value)) return this.#pauseAt(value, at);
    return this.#referTo(value, at) || putDouble(this.out.view, at, Tag.Date, Date.prototype.getTime.call(value));
  }

  #array(array: unknown[], at: number, owner: WriterShape, depth: number): number {
    const { length } = array;
    // Straight after reading the length, V8 knows the prototype without asking.
    const prototype = Object.getPrototypeOf(array);
    const { view } = this.out;
    view.setUint8(at, Tag.Array);
    view.setUint32(at + 1, length, true);
    return this.#elements(array, prototype, length, 0, owner, at + 5, depth);
  }

  #record(object: object, at: number, owner: WriterShape, depth: number): number {
    const keys = Object.keys(object);
    // An object without keys may be something else in disguise.
    if (keys.length === 0 && kindOf(object) !== Kind.Object) {
      this.objects.dropLast(object);
      return this.#pauseAt(object, at);
    }
    this.out.view.setUint8(at, Tag.Object);
    return this.#properties(object, keys, 0, owner, at + 1, depth);
  }

  /** Writes the keys from `from` on, and the end mark. `start` is the shape of the key before them, or else of the key above. */
  #properties(
    object: object,
    keys: readonly string[],
    from: number,
    start: WriterShape,
    offset: number,
    depth: number,
  ): number {
    const { strings } = this;
    const { length } = keys;
    if (length > RECORD_MAX_KEYS) return this.#entries(object, keys, from, start, offset, depth);
    const { records } = this.#shapes;
    const inheritsUsualNames = this.inheritance.inheritsUsualNames(object, length);
    for (let i = from | 0, at = offset | 0, shape = start; ; i++) {
      if (at > this.#offsetLimit) return this.#entries(object, keys, i, shape, at, depth);
      if (i === length) return this.#end(at);
      const key = keys[i];
      let next = i === 0 ? shape.first : shape.next;
      if (next === undefined || !Object.is(next.text, key)) {
        next = this.#shapes.after(shape, key, i === 0);
        if (next === undefined) return this.#entries(object, keys, i, shape, at, depth);
      }
      // A getter may have deleted this key. Where nothing is inherited in its place, that shows as `undefined`.
      const mayInherit = !inheritsUsualNames || next.isSpecial === true;
      if (mayInherit && i > 0 && !hasOwn(object, key)) continue;
      const child = (object as Record<string, unknown>)[key];
      if (child === undefined && !mayInherit && !hasOwn(object, key)) continue;
      shape = next;
      let end = strings.putKey(next, records, at);
      if (typeof child === "string") end = this.#string(child, end, shape);
      else if (typeof child === "number") end = putNumber(this.out.view, end, child);
      else end = this.#other(child, end, shape, depth + 1);
      if (end < 0) return this.#leave(newFrame(object, Phase.Properties, keys), i + 1, shape, depth);
      at = end | 0;
    }
  }

  /** Does what `#properties` does for keys that have no shape, such as those of a dictionary. */
  #entries(
    object: object,
    keys: readonly string[],
    from: number,
    shape: WriterShape,
    offset: number,
    depth: number,
  ): number {
    const { length } = keys;
    const isPooled = length <= RECORD_MAX_KEYS || this.#isTree === false;
    const inheritsUsualNames = this.inheritance.inheritsUsualNames(object, length);
    for (let i = from | 0, at = offset | 0; ; i++) {
      const key = i < length ? keys[i] : "";
      const keyLength = lengthOf(key);
      if (at > this.#offsetLimit || this.#overflows(keyLength, at))
        return this.#pauseBetween(newFrame(object, Phase.Properties, keys), i, shape, at, depth);
      if (i === length) return this.#end(at);
      const mayInherit = !inheritsUsualNames || mayBeInherited(keyLength);
      if (mayInherit && i > 0 && !hasOwn(object, key)) continue;
      const child = (object as Record<string, unknown>)[key];
      if (child === undefined && !mayInherit && !hasOwn(object, key)) continue;
      let end = this.strings.put(key, keyLength, at, isPooled, undefined);
      if (typeof child === "string") end = this.#string(child, end, shape);
      else if (typeof child === "number") end = putNumber(this.out.view, end, child);
      else end = this.#other(child, end, shape, depth + 1);
      if (end < 0) return this.#leave(newFrame(object, Phase.Properties, keys), i + 1, shape, depth);
      at = end | 0;
    }
  }

  /** Writes the elements from `from` on, and the end mark. Holes and named keys are left to the general walker. */
  #elements(
    array: unknown[],
    prototype: unknown,
    length: number,
    from: number,
    owner: WriterShape,
    offset: number,
    depth: number,
  ): number {
    if (this.inheritance.showsHoles(prototype, length) === false)
      return this.#pauseBetween(newFrame(array, Phase.ScatteredElements, NO_KEYS, length), from, owner, offset, depth);
    for (let i = from | 0, at = offset | 0; ; i++) {
      if (at > this.#offsetLimit)
        return this.#pauseBetween(newFrame(array, Phase.Elements, NO_KEYS, length), i, owner, at, depth);
      if (i === length || !(i in array)) {
        if (i === length && (this.#isTree === true || namedKeysOf(array, length).length === 0)) return this.#end(at);
        return this.#pauseBetween(newFrame(array, Phase.ScatteredElements, NO_KEYS, length), i, owner, at, depth);
      }
      const child = array[i];
      const { view } = this.out;
      view.setInt32(at, i, true);
      let end: number;
      if (typeof child === "number") end = putNumber(view, at + 4, child);
      else if (typeof child === "string") end = this.#string(child, at + 4, owner);
      else end = this.#other(child, at + 4, owner, depth + 1);
      if (end < 0) return this.#leave(newFrame(array, Phase.Elements, NO_KEYS, length), i + 1, owner, depth);
      at = end | 0;
    }
  }

  #end(at: number): number {
    this.out.view.setInt32(at, Mark.End, true);
    return at + 4;
  }
}
