// The fast lane: plain objects, dense arrays, primitives and Dates, by recursion. It pauses for anything else, and has
// the habits that the lane of Bun's format explains: each method returns the new write position, and leaves a frame.
import { putDouble } from "../../bytes/writer.ts";
import { hasOwn } from "../../core/intrinsics.ts";
import { namedKeysOf } from "../../values/array-keys.ts";
import { Inheritance } from "../../values/inheritance.ts";
import { Kind, kindOf } from "../../values/kinds.ts";
import { RECORD_MAX_KEYS, type Shape, Shapes } from "../../values/shapes.ts";
import { Tag } from "../tags.ts";
import { type Encoder, Frame, Phase } from "./encoder.ts";
import { putNumber, putTagged, putVarint } from "./scalars.ts";
import { putKey, putKnownKey, putString, SHORT_MAX_CHARS } from "./strings.ts";

/** Levels of recursion before a pause. So few that a caller with little stack left has enough. */
const MAX_RECURSION = 16;
const PAUSED = -1;

export class Lane {
  readonly encoder: Encoder;
  readonly #shapes = new Shapes();
  readonly #inheritance = new Inheritance();
  #depthLimit = 0;
  #offsetLimit = 0;
  /** The value that the lane paused at, if it did at one. Its key is written. */
  #child: unknown;

  constructor(encoder: Encoder) {
    this.encoder = encoder;
  }

  /** Comes after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.#inheritance.reset();
    this.#child = undefined;
  }

  #enter(depth: number): number {
    const { out, trail, isTree } = this.encoder;
    const at = out.reserve(0);
    this.#child = undefined;
    this.#depthLimit = Math.min(depth + MAX_RECURSION, trail.room);
    // In a tree, the general walker must get a look now and then, to notice a cycle.
    this.#offsetLimit = isTree ? Math.min(out.limit, 2 * at + 0x1_0000) : out.limit;
    return at;
  }

  #exit(at: number): unknown {
    if (at >= 0) this.encoder.out.offset = at;
    return this.#child;
  }

  /** Writes the root. Returns the value that it paused at, if any. */
  write(root: unknown): unknown {
    return this.#exit(this.#value(root, this.#enter(0), this.#shapes.root, 0));
  }

  /** Goes on with the innermost container. Returns the value that it paused at, if any. */
  resume({ source, phase, keys, index, pairCount, length, shape = this.#shapes.root }: Frame): unknown {
    const { trail } = this.encoder;
    const at = this.#enter(trail.depth - 1);
    trail.pop();
    if (phase === Phase.Properties)
      return this.#exit(this.#properties(source, keys, index, pairCount, shape, at, trail.depth));
    return this.#exit(
      this.#elements(source as unknown[], length, this.#isPlain(source, length), index, shape, at, trail.depth),
    );
  }

  #pauseAt(value: unknown, at: number): number {
    this.#child = value;
    this.encoder.out.offset = at;
    return PAUSED;
  }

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

  #leaveArray(array: object, length: number, index: number, shape: Shape, depth: number): number {
    const frame = new Frame(array, Phase.Elements);
    frame.length = length;
    frame.index = index;
    frame.shape = shape;
    frame.step = Math.max(index - 1, 0);
    this.encoder.trail.put(frame, depth);
    return PAUSED;
  }

  /** `owner` is the shape of the nearest key above, and `depth` counts the containers around `value`. */
  #value(value: unknown, at: number, owner: Shape, depth: number): number {
    const { out } = this.encoder;
    if (typeof value === "string") {
      const fits = value.length <= SHORT_MAX_CHARS || at + 2 * value.length <= out.limit;
      return fits ? putString(out, at, value) : this.#pauseAt(value, at);
    }
    if (typeof value === "number") return putNumber(out.view, at, value);
    if (typeof value === "object" && value !== null) return this.#object(value, at, owner, depth);
    if (value !== null && value !== undefined && typeof value !== "boolean") return this.#pauseAt(value, at);
    out.view.setUint8(
      at,
      value === null ? Tag.Null : value === true ? Tag.True : value === false ? Tag.False : Tag.Undefined,
    );
    return at + 1;
  }

  /** Whether nothing would be inherited in place of a missing element. */
  #isPlain(array: object, length: number): boolean {
    return Object.getPrototypeOf(array) === Array.prototype && this.#inheritance.isEmptyBelow(length);
  }

  #isDense(array: unknown[], length: number): boolean {
    if (!this.#isPlain(array, length)) return false;
    for (let i = 0; ; i++) if (i === length || !(i in array)) return i === length;
  }

  #object(value: object, at: number, owner: Shape, depth: number): number {
    const { objects, out, isTree } = this.encoder;
    const isArray = Array.isArray(value);
    const type = isArray || ArrayBuffer.isView(value) ? "" : Object.prototype.toString.call(value);
    const isDate = type === "[object Date]" && !(Symbol.toStringTag in value);
    if (depth >= this.#depthLimit || !(isArray || type === "[object Object]" || isDate))
      return this.#pauseAt(value, at);
    if (isTree === true) objects.size++;
    else {
      const id = objects.intern(value);
      if (id >= 0) return putTagged(out.view, at, Tag.Reference, id);
    }
    if (isDate) return putDouble(out.view, at, Tag.Date, Date.prototype.getTime.call(value));
    if (isArray) {
      const { length } = value;
      if (this.#isDense(value, length))
        return this.#elements(value, length, true, 0, owner, putTagged(out.view, at, Tag.DenseArray, length), depth);
    } else {
      const keys = Object.keys(value);
      out.view.setUint8(at, Tag.Object);
      if (keys.length > 0 || kindOf(value) === Kind.Object)
        return this.#properties(value, keys, 0, 0, owner, at + 1, depth);
    }
    objects.dropLast(value);
    return this.#pauseAt(value, at);
  }

  /** Writes the keys from `from` on, of which those before made `written` pairs, and the end. */
  #properties(
    object: object,
    keys: readonly string[],
    from: number,
    written: number,
    start: Shape,
    offset: number,
    depth: number,
  ): number {
    const { out } = this.encoder;
    const { length } = keys;
    for (let i = from, count = written, at = offset, shape = start; ; i++) {
      if (at > this.#offsetLimit) {
        out.offset = at;
        return this.#leaveObject(object, keys, i, count, shape, depth);
      }
      if (i === length) return putTagged(out.view, at, Tag.ObjectEnd, count);
      const text = keys[i];
      // An earlier getter may have deleted it.
      if (i > 0 && !hasOwn(object, text)) continue;
      const next = i === 0 ? shape.first : shape.next;
      const known =
        next?.text === text ? next : length > RECORD_MAX_KEYS ? undefined : this.#shapes.after(shape, text, i === 0);
      shape = known ?? shape;
      count++;
      at = known === undefined ? putKey(out, at, text) : putKnownKey(out, at, known.key);
      at = this.#value((object as Record<string, unknown>)[text], at, shape, depth + 1);
      if (at < 0) return this.#leaveObject(object, keys, i + 1, count, shape, depth);
    }
  }

  /** Writes the elements from `from` on, and the end. It leaves named keys to the general walker. */
  #elements(
    array: unknown[],
    length: number,
    isPlain: boolean,
    from: number,
    owner: Shape,
    offset: number,
    depth: number,
  ): number {
    const { out, isTree } = this.encoder;
    for (let i = from, at = offset; ; i++) {
      if (at > this.#offsetLimit || (i === length && isTree === false && namedKeysOf(array, length).length > 0)) {
        out.offset = at;
        return this.#leaveArray(array, length, i, owner, depth);
      }
      if (i === length) return putVarint(out.view, putTagged(out.view, at, Tag.DenseArrayEnd, 0), length);
      const child = isPlain === true || hasOwn(array, i) ? array[i] : undefined;
      if (typeof child === "number") at = putNumber(out.view, at, child);
      else if (child === undefined && !hasOwn(array, i)) out.view.setUint8(at++, Tag.Hole);
      else at = this.#value(child, at, owner, depth + 1);
      if (at < 0) return this.#leaveArray(array, length, i + 1, owner, depth);
    }
  }
}
