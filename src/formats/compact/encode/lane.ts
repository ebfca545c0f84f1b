// The fast lane writes object literals, dense arrays, Dates and primitives, by recursion. Each method takes the write
// position and returns the new one. At any other value, and at the end of a block, the lane pauses: each level on the way
// out leaves a frame on the trail, and the general walker takes one step. It has the habits that the lane of Bun's format
// explains.

import { lengthOf } from "../../../bytes/text.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { namedKeysOf } from "../../../values/array-keys.ts";
import { mayBeInherited } from "../../../values/inheritance.ts";
import { looksLikeDate, looksOrdinary } from "../../../values/kinds.ts";
import { OMIT } from "../../../values/properties.ts";
import { LANE_DEPTH, LaneStop } from "../../../walk/lanes.ts";
import { Tag } from "../tags.ts";
import { type BlockWriter, FULL_CHARS, FULL_TOKEN_BYTES, JOINED_MAX_CHARS } from "./blocks.ts";
import type { Encoder } from "./encoder.ts";
import { type Frame, newFrame, Phase } from "./frame.ts";
import { putArray, putBigInt64, putDate, putNumber, putTagged } from "./numbers.ts";
import type { Shape, ShapeWriter } from "./shapes.ts";

/** What a method returns in place of a write position once the lane has paused. */
const PAUSED = -1;

/**
 * Gives `OMIT`, at which the lane pauses, for a key that an earlier getter has deleted. If the object does not inherit the
 * key, which `isPlain` says, only a field that reads as `undefined` can be such a one.
 */
function fieldOf(object: object, key: string, isPlain: boolean): unknown {
  if (isPlain === false && !hasOwn(object, key)) return OMIT;
  const value = (object as Record<string, unknown>)[key];
  return value === undefined && isPlain && !hasOwn(object, key) ? OMIT : value;
}

export class Lane {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly encoder: Encoder;
  declare private readonly out: Encoder["out"];
  declare private readonly objects: Encoder["objects"];
  declare private readonly blocks: BlockWriter;
  declare private readonly shapes: ShapeWriter;
  #isTree = false;
  #wants: ((object: object) => boolean) | undefined;
  /** A container at this depth is left to the general walker. */
  #depthLimit = 0;
  /** The lane starts no value past this offset. */
  #offsetLimit = 0;
  #stop = LaneStop.Finished;
  /** The container that the lane was given, whose frame stays on the trail. */
  #resumed: Frame | undefined;
  #resumedDepth = -1;
  /** The value that the lane paused at, if it did at one. */
  child: unknown;

  constructor(encoder: Encoder) {
    this.encoder = encoder;
    this.out = encoder.out;
    this.objects = encoder.objects;
    this.blocks = encoder.blocks;
    this.shapes = encoder.shapes;
  }

  /** Call it after each payload. */
  reset(): void {
    this.#wants = this.#resumed = this.child = undefined;
  }

  /** Writes the root value, as far as the lane can. */
  start(root: unknown): LaneStop {
    this.#prepare(undefined);
    return this.#finish(this.#value(root, this.out.offset, 0));
  }

  /** Goes on with the innermost open container, as far as the lane can. It leaves the container's end to the general walker. */
  resume(frame: Frame): LaneStop {
    const { source, phase, keys, shape, index, length } = frame;
    if (phase > Phase.Elements || index === (phase === Phase.Elements ? length : keys.length))
      return LaneStop.BetweenChildren;
    if (phase === Phase.Elements && !this.encoder.inheritance.showsHoles(Object.getPrototypeOf(source), length))
      return LaneStop.BetweenChildren;
    this.#prepare(frame);
    const at = this.out.offset;
    const depth = this.#resumedDepth;
    let end: number;
    if (phase === Phase.Elements) end = this.#elements(source as unknown[], length, index, at, depth);
    else if (shape === undefined) end = this.#pairs(source, keys, index, at, depth);
    else end = this.#fields(source, keys, shape, index, at, depth, shape.isPlain && frame.plan === undefined);
    if (end >= 0) frame.index = phase === Phase.Elements ? length : keys.length;
    return this.#finish(end);
  }

  #prepare(resumed: Frame | undefined): void {
    const { encoder, blocks } = this;
    const { trail } = encoder;
    this.#resumed = resumed;
    this.#resumedDepth = trail.depth - 1;
    this.#wants = encoder.policy.wants;
    this.#isTree = encoder.settings.tree;
    this.#depthLimit = Math.min(trail.depth + LANE_DEPTH, trail.room);
    this.#offsetLimit =
      blocks.charCount > FULL_CHARS ? -1 : Math.min(encoder.laneLimit(), blocks.start + FULL_TOKEN_BYTES);
  }

  #finish(end: number): LaneStop {
    if (end < 0) return this.#stop;
    this.out.offset = end;
    return LaneStop.Finished;
  }

  /** Pauses at a value that is yet to be written at `at`. */
  #pauseAt(value: unknown, at: number): number {
    this.child = value;
    this.#stop = LaneStop.AtChild;
    this.out.offset = at;
    return PAUSED;
  }

  #pauseBetween(at: number): void {
    this.#stop = LaneStop.BetweenChildren;
    this.out.offset = at;
  }

  /** Puts the frame of an unfinished container on the trail. `index` of its children were started. */
  #leave(made: Frame, index: number, depth: number): number {
    const frame = depth === this.#resumedDepth ? (this.#resumed as Frame) : made;
    const last = Math.max(index - 1, 0);
    frame.step = last < frame.keys.length ? frame.keys[last] : last;
    frame.index = index;
    frame.phase = made.phase;
    this.encoder.trail.put(frame, depth);
    return PAUSED;
  }

  /** `depth` counts the containers around the value. */
  #value(value: unknown, at: number, depth: number): number {
    if (at > this.#offsetLimit) return this.#pauseAt(value, at);
    if (typeof value === "string") return this.#string(value, at);
    if (typeof value === "number") return putNumber(this.out.view, at, value);
    return this.#other(value, at, depth);
  }

  #other(value: unknown, at: number, depth: number): number {
    if (typeof value === "object" && value !== null) return this.#object(value, at, depth);
    let tag: Tag;
    if (value === null) tag = Tag.Null;
    else if (value === true) tag = Tag.True;
    else if (value === false) tag = Tag.False;
    else if (value === undefined) tag = Tag.Undefined;
    else return (typeof value === "bigint" && putBigInt64(this.out.view, at, value)) || this.#pauseAt(value, at);
    this.out.view.setUint8(at, tag);
    return at + 1;
  }

  #string(text: string, at: number): number {
    const length = lengthOf(text);
    if (length > JOINED_MAX_CHARS) return this.#pauseAt(text, at);
    const end = this.blocks.putText(text, length, at);
    if (this.blocks.charCount > FULL_CHARS) this.#offsetLimit = -1;
    return end;
  }

  #object(value: object, at: number, depth: number): number {
    if (depth >= this.#depthLimit || this.#wants?.(value) === true) return this.#pauseAt(value, at);
    const isArray = Array.isArray(value);
    const prototype = Object.getPrototypeOf(value);
    const isKnown = isArray
      ? prototype === Array.prototype
      : prototype === Object.prototype || prototype === Date.prototype;
    if (isKnown === false) return this.#pauseAt(value, at);
    if (this.#isTree === true) this.objects.skip();
    else {
      const index = this.objects.intern(value);
      if (index >= 0) return putTagged(this.out.view, at, Tag.Reference, index);
    }
    if (Object.getOwnPropertySymbols(value).length > 0) return this.#decline(value, at);
    if (isArray) return this.#array(value, at, depth);
    return prototype === Object.prototype ? this.#record(value, at, depth) : this.#date(value, at);
  }

  /** Takes back the number that `object` was just given, and leaves the object to the general walker. */
  #decline(object: object, at: number): number {
    this.objects.dropLast(object);
    return this.#pauseAt(object, at);
  }

  #date(date: object, at: number): number {
    const isPlain = looksLikeDate(date) && Object.keys(date).length === 0;
    return isPlain ? putDate(this.out.view, at, date) : this.#decline(date, at);
  }

  #array(array: unknown[], at: number, depth: number): number {
    const { length } = array;
    if (this.encoder.inheritance.hasNoElementsBelow(length) === false) return this.#decline(array, at);
    if (this.#isTree === false && namedKeysOf(array, length).length > 0) return this.#decline(array, at);
    return this.#elements(array, length, 0, putArray(this.out.view, at, length), depth);
  }

  #record(object: object, at: number, depth: number): number {
    if (!looksOrdinary(object)) return this.#decline(object, at);
    const keys = Object.keys(object);
    const shape = this.shapes.shapeOf(keys);
    if (shape === undefined)
      return this.#pairs(object, keys, 0, putTagged(this.out.view, at, Tag.Dictionary, keys.length), depth);
    const start = this.shapes.put(shape, keys, at);
    if (this.blocks.charCount > FULL_CHARS) this.#offsetLimit = -1;
    return this.#fields(object, keys, shape, 0, start, depth, shape.isPlain);
  }

  /** `isPlain` says that the object inherits none of its keys. */
  #fields(
    object: object,
    keys: readonly string[],
    shape: Shape,
    from: number,
    offset: number,
    depth: number,
    isPlain: boolean,
  ): number {
    const { texts } = shape;
    let at = offset | 0;
    for (let i = from | 0; i < keys.length; i++) {
      const child = fieldOf(object, keys[i], isPlain);
      if (at > this.#offsetLimit) at = this.#pauseAt(child, at);
      else if (typeof child === "number") at = putNumber(this.out.view, at, child) | 0;
      else if (typeof child !== "string") at = this.#other(child, at, depth + 1) | 0;
      else if (child === texts[i]) this.out.view.setUint8(at++, Tag.Repeat);
      else {
        at = this.#string(child, at) | 0;
        if (at >= 0) texts[i] = child;
      }
      if (at < 0) return this.#leave(newFrame(object, Phase.Fields, 0, keys, shape), i + 1, depth);
    }
    return at;
  }

  #pairs(object: object, keys: readonly string[], from: number, offset: number, depth: number): number {
    const inheritsUsual = this.encoder.inheritance.inheritsUsualNames(object, keys.length);
    let at = offset | 0;
    for (let i = from | 0; i < keys.length; i++) {
      const key = keys[i];
      if (at > this.#offsetLimit || lengthOf(key) > JOINED_MAX_CHARS) {
        this.#pauseBetween(at);
        return this.#leave(newFrame(object, Phase.Pairs, 0, keys), i, depth);
      }
      at = this.#string(key, at) | 0;
      const child = fieldOf(object, key, inheritsUsual && !mayBeInherited(lengthOf(key)));
      at = this.#value(child, at, depth + 1) | 0;
      if (at < 0) return this.#leave(newFrame(object, Phase.Pairs, 0, keys), i + 1, depth);
    }
    return at;
  }

  #elements(array: unknown[], length: number, from: number, offset: number, depth: number): number {
    let at = offset | 0;
    for (let i = from | 0; i < length; i++) {
      if (!(i in array)) {
        this.#pauseBetween(at);
        return this.#leave(newFrame(array, Phase.ScatteredElements, length), i, depth);
      }
      const child = array[i];
      if (typeof child === "number" && at <= this.#offsetLimit) at = putNumber(this.out.view, at, child) | 0;
      else at = this.#value(child, at, depth + 1) | 0;
      if (at < 0) return this.#leave(newFrame(array, Phase.Elements, length), i + 1, depth);
    }
    return at;
  }
}
