// The fast lane writes plain objects, dense arrays, Dates and primitives, by recursion. Each method takes the write
// position and returns the new one, which keeps the position in a register. At any other value, or when it needs more
// room, the lane pauses: each level on the way out leaves a frame on the trail, and the general walker takes one step.
// The lane then resumes from the frames. So no getter runs twice, and a refusal always comes with its path.
// It has the habits that `formats/bun/encode/lane.ts` explains.
import { lengthOf } from "../../../bytes/text.ts";
import { putDouble } from "../../../bytes/writer.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { namedKeysOf } from "../../../values/array-keys.ts";
import { mayBeInherited } from "../../../values/inheritance.ts";
import { Kind, kindOf, looksLikeDate, looksOrdinary } from "../../../values/kinds.ts";
import { KEY_MAX_CHARS, RECORD_MAX_KEYS, Shape, Shapes } from "../../../values/shapes.ts";
import { LANE_DEPTH, LaneStop } from "../../../walk/lanes.ts";
import { Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { Frame, Phase } from "./frame.ts";
import { putNumber, putTagged, putVarint } from "./scalars.ts";
import { putKey, putKnownKey, putString } from "./strings.ts";

/** What a method returns in place of a write position once the lane has paused. */
const PAUSED = -1;

export class Lane {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly encoder: Encoder;
  declare private readonly out: Encoder["out"];
  declare private readonly inheritance: Encoder["inheritance"];
  readonly #shapes = new Shapes(Shape);
  #isTree = false;
  /** A container at this depth is left to the general walker. */
  #depthLimit = 0;
  /** The lane pauses past this offset. */
  #offsetLimit = 0;
  /** The value that the lane paused at, if it did at one. Its key is written already. */
  child: unknown;

  constructor(encoder: Encoder) {
    this.encoder = encoder;
    this.out = encoder.out;
    this.inheritance = encoder.inheritance;
  }

  /** Call it after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.child = undefined;
  }

  /** Goes on with the innermost open container, as far as the lane can. */
  resume(): LaneStop {
    const { encoder, out } = this;
    const { trail } = encoder;
    const { source, phase, keys, index, pairCount, length, shape = this.#shapes.root } = trail.top;
    const isPlainArray = phase === Phase.Elements && this.inheritance.showsHoles(Object.getPrototypeOf(source), length);
    if (phase !== Phase.Properties && !isPlainArray) return LaneStop.BetweenChildren;
    this.#offsetLimit = encoder.laneLimit();
    if (out.offset > this.#offsetLimit) return LaneStop.BetweenChildren;
    trail.pop();
    this.child = undefined;
    this.#isTree = encoder.settings.tree;
    this.#depthLimit = Math.min(trail.depth + LANE_DEPTH, trail.room);
    const end = isPlainArray
      ? this.#elements(source as unknown[], length, index, shape, out.offset, trail.depth)
      : this.#properties(source, keys, index, pairCount, shape, out.offset, trail.depth);
    if (end < 0) return this.child === undefined ? LaneStop.BetweenChildren : LaneStop.AtChild;
    out.offset = end;
    return LaneStop.Finished;
  }

  /** Pauses at a value whose key ends at `at`. */
  #pauseAt(value: unknown, at: number): number {
    this.child = value;
    this.out.offset = at;
    return PAUSED;
  }

  /** Puts the frame of an unfinished object on the trail. `index` of its keys were started, which made `pairCount` pairs. */
  #leaveObject(
    object: object,
    keys: readonly string[],
    index: number,
    pairCount: number,
    shape: Shape,
    depth: number,
  ): number {
    const frame = new Frame(object, Phase.Properties);
    frame.keys = keys;
    frame.index = index;
    frame.pairCount = pairCount;
    frame.shape = shape;
    frame.step = keys.at(Math.max(index - 1, 0)) ?? "";
    this.encoder.trail.put(frame, depth);
    return PAUSED;
  }

  #pauseBetweenKeys(
    object: object,
    keys: readonly string[],
    index: number,
    pairCount: number,
    shape: Shape,
    at: number,
    depth: number,
  ): number {
    this.out.offset = at;
    return this.#leaveObject(object, keys, index, pairCount, shape, depth);
  }

  /** Puts the frame of an unfinished array on the trail. `index` of its elements were started. */
  #leaveArray(array: object, length: number, index: number, shape: Shape, depth: number): number {
    const frame = new Frame(array, Phase.Elements);
    frame.length = length;
    frame.index = index;
    frame.shape = shape;
    frame.step = Math.max(index - 1, 0);
    this.encoder.trail.put(frame, depth);
    return PAUSED;
  }

  /** Whether a string of `length` characters needs more room than the lane has at `at`. A remembered key always fits. */
  #overflows(length: number, at: number): boolean {
    return length > KEY_MAX_CHARS && at + 2 * length > this.#offsetLimit;
  }

  #string(text: string, at: number): number {
    const length = lengthOf(text);
    return this.#overflows(length, at) ? this.#pauseAt(text, at) : putString(this.out, at, text, length);
  }

  /** Writes any value but a string or number. `owner` is the shape of the nearest key above, and `depth` counts the containers around the value. */
  #other(value: unknown, at: number, owner: Shape, depth: number): number {
    if (typeof value === "object" && value !== null) return this.#object(value, at, owner, depth);
    let tag: Tag;
    if (value === null) tag = Tag.Null;
    else if (typeof value === "boolean") tag = value ? Tag.True : Tag.False;
    else if (value === undefined) tag = Tag.Undefined;
    else return this.#pauseAt(value, at);
    this.out.view.setUint8(at, tag);
    return at + 1;
  }

  /** Writes a reference and returns its end if `object` has an id. Otherwise gives it one and returns 0. */
  #referTo(object: object, at: number): number {
    const { objects } = this.encoder;
    if (this.#isTree === true) {
      objects.skip();
      return 0;
    }
    const id = objects.intern(object);
    return id < 0 ? 0 : this.encoder.putReference(id, at);
  }

  #object(value: object, at: number, owner: Shape, depth: number): number {
    if (depth >= this.#depthLimit || ArrayBuffer.isView(value)) return this.#pauseAt(value, at);
    if (Array.isArray(value)) return this.#referTo(value, at) || this.#array(value, at, owner, depth);
    if (looksOrdinary(value)) return this.#referTo(value, at) || this.#record(value, at, owner, depth);
    if (!looksLikeDate(value)) return this.#pauseAt(value, at);
    return this.#referTo(value, at) || putDouble(this.out.view, at, Tag.Date, Date.prototype.getTime.call(value));
  }

  /** Takes back the id that `object` was just given, and leaves the object to the general walker. */
  #decline(object: object, at: number): number {
    this.encoder.objects.dropLast(object);
    return this.#pauseAt(object, at);
  }

  #array(array: unknown[], at: number, owner: Shape, depth: number): number {
    const { length } = array;
    // Straight after reading the length, V8 knows the prototype without asking.
    if (!this.inheritance.showsHoles(Object.getPrototypeOf(array), length)) return this.#decline(array, at);
    for (let i = 0; i < length; i++) if (!(i in array)) return this.#decline(array, at);
    return this.#elements(array, length, 0, owner, putTagged(this.out.view, at, Tag.DenseArray, length), depth);
  }

  #record(object: object, at: number, owner: Shape, depth: number): number {
    const keys = Object.keys(object);
    // An object without keys may be something else in disguise.
    if (keys.length === 0 && kindOf(object) !== Kind.Object) return this.#decline(object, at);
    this.out.view.setUint8(at, Tag.Object);
    return this.#properties(object, keys, 0, 0, owner, at + 1, depth);
  }

  /** Writes the keys from `from` on, and the object's end. The keys before them made `written` pairs. */
  #properties(
    object: object,
    keys: readonly string[],
    from: number,
    written: number,
    start: Shape,
    offset: number,
    depth: number,
  ): number {
    const { out } = this;
    const { length } = keys;
    const inheritsUsualNames = this.inheritance.inheritsUsualNames(object, length);
    for (let i = from | 0, count = written | 0, at = offset | 0, shape = start; ; i++) {
      if (at > this.#offsetLimit) return this.#pauseBetweenKeys(object, keys, i, count, shape, at, depth);
      if (i === length) return putTagged(out.view, at, Tag.ObjectEnd, count);
      const key = keys[i];
      let next = i === 0 ? shape.first : shape.next;
      if (next === undefined || !Object.is(next.text, key))
        next = length > RECORD_MAX_KEYS ? undefined : this.#shapes.after(shape, key, i === 0);
      if (next === undefined && this.#overflows(lengthOf(key), at))
        return this.#pauseBetweenKeys(object, keys, i, count, shape, at, depth);
      // A getter may have deleted this key. Where nothing is inherited in its place, that shows as `undefined`.
      const mayInherit =
        !inheritsUsualNames || (next === undefined ? mayBeInherited(lengthOf(key)) : next.isSpecial === true);
      if (mayInherit && i > 0 && !hasOwn(object, key)) continue;
      const child = (object as Record<string, unknown>)[key];
      if (child === undefined && !mayInherit && !hasOwn(object, key)) continue;
      shape = next ?? shape;
      count++;
      at = next === undefined ? putKey(out, at, key) : putKnownKey(out, at, next, this.#shapes.records);
      if (typeof child === "string") at = this.#string(child, at) | 0;
      else if (typeof child === "number") at = putNumber(out.view, at, child) | 0;
      else at = this.#other(child, at, shape, depth + 1) | 0;
      if (at < 0) return this.#leaveObject(object, keys, i + 1, count, shape, depth);
    }
  }

  /** Writes the elements from `from` on, and the array's end. Named keys are left to the general walker. */
  #elements(array: unknown[], length: number, from: number, owner: Shape, offset: number, depth: number): number {
    const { out } = this;
    for (let i = from | 0, at = offset | 0; ; i++) {
      if (at > this.#offsetLimit || (i === length && this.#isTree === false && namedKeysOf(array, length).length > 0)) {
        out.offset = at;
        return this.#leaveArray(array, length, i, owner, depth);
      }
      if (i === length) return putVarint(out.view, putTagged(out.view, at, Tag.DenseArrayEnd, 0), length);
      // A getter may have made a hole since the array was opened.
      if (!(i in array)) {
        out.view.setUint8(at++, Tag.Hole);
        continue;
      }
      const child = array[i];
      if (typeof child === "number") at = putNumber(out.view, at, child) | 0;
      else if (typeof child === "string") at = this.#string(child, at) | 0;
      else at = this.#other(child, at, owner, depth + 1) | 0;
      if (at < 0) return this.#leaveArray(array, length, i + 1, owner, depth);
    }
  }
}
