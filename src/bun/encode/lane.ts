// The fast lane: plain objects, arrays, primitives and Dates, by recursion. Each method takes the write position and
// returns the new one, so that stays in a register. Anything else is left to the general walker: the lane returns
// PAUSED, and each level on the way out leaves a frame from which it can be entered again. Nothing is read twice.
import { putDouble, type Writer } from "../../bytes/writer.ts";
import { namedKeysOf, unownedElement } from "../../values/array-keys.ts";
import { uninheritedLength } from "../../values/construct.ts";
import { Kind, kindOf } from "../../values/kinds.ts";
import { type Key, RECORD_MAX_KEYS, type Shape, Shapes } from "../../values/shapes.ts";
import { Mark, Tag } from "../tags.ts";
import type { Encoder } from "./encoder.ts";
import { Frame, Phase } from "./frame.ts";
import { putNumber, writeBigInt } from "./scalars.ts";
import type { StringWriter } from "./strings.ts";

/** An enum, because its members are inlined. */
export enum Limit {
  /** Levels of recursion before a pause. So few that a caller with little stack left has enough. */
  Depth = 16,
  /** Up to this many keys or elements, asking whether each is still there costs less than asking for the prototype. */
  AskedCount = 3,
}

enum Position {
  Paused = -1,
}

export class Lane {
  readonly #encoder: Encoder;
  readonly #out: Writer;
  readonly #strings: StringWriter;
  readonly #shapes = new Shapes();
  #isTree = false;
  #wants: ((object: object) => boolean) | undefined = undefined;
  /** A container at this depth is left to the general walker. */
  #depthLimit = 0;
  /** In a tree, so is one past this offset, which lets that walker look for a cycle. */
  #offsetLimit = 0;
  /** Arrays inherit no element below this index. */
  #uninherited = 0;
  /** The value that the lane paused at, if `#hasChild`. Its key or index is written. */
  #child: unknown = undefined;
  #hasChild = false;

  constructor(encoder: Encoder) {
    this.#encoder = encoder;
    this.#out = encoder.out;
    this.#strings = encoder.strings;
  }

  /** Comes before each payload. */
  begin(): void {
    this.#shapes.tidy();
    this.#isTree = this.#encoder.settings.tree;
    this.#uninherited = 0;
    this.takeChild();
  }

  /** Goes on with the innermost container. Returns whether it paused at a value, which `takeChild` then gives. */
  resume(frame: Frame): boolean {
    const { trail, hooks } = this.#encoder;
    const { offset } = this.#out;
    const { source, index } = frame;
    const { root } = this.#shapes;
    trail.pop();
    const { depth } = trail;
    this.#wants = hooks.wants;
    this.#depthLimit = Math.min(depth + Limit.Depth, trail.room);
    this.#offsetLimit = this.#isTree ? Math.min(2 * offset + 0x1_0000, 0x3fff_ffff) : 0x7fff_ffff;
    try {
      const at =
        frame.phase === Phase.Elements
          ? this.#elements(source as unknown[], frame.length, index, offset, frame.shape ?? root, depth)
          : this.#properties(source, frame.keys, index, frame.shape ?? root, offset, root, depth);
      if (at >= 0) this.#out.offset = at;
      return this.#hasChild;
    } finally {
      this.#wants = undefined;
    }
  }

  takeChild(): unknown {
    const child = this.#child;
    this.#child = undefined;
    this.#hasChild = false;
    return child;
  }

  #pauseAt(value: unknown, at: number): Position {
    this.#child = value;
    this.#hasChild = true;
    this.#out.offset = at;
    return Position.Paused;
  }

  /** Leaves the frame of a container that is unfinished, after a pause or an error. Inner ones come first. */
  #leave(source: object, phase: Phase, index: number, shape: Shape, labelStart: number, depth: number): Frame {
    const frame = new Frame(source, phase);
    frame.index = index;
    frame.shape = shape;
    frame.labelStart = labelStart;
    this.#encoder.trail.put(frame, depth);
    return frame;
  }

  /** `owner` is the shape of the nearest key above, and `depth` counts the containers around `value`. */
  #value(value: unknown, at: number, owner: Shape, depth: number): number {
    const { view } = this.#out;
    if (typeof value === "string") {
      view.setUint8(at, value.length === 0 ? Tag.EmptyString : Tag.String);
      return value.length === 0 ? at + 1 : this.#strings.put(value, at + 1, !this.#isTree);
    }
    if (typeof value === "number") return putNumber(view, at, value);
    if (typeof value === "object" && value !== null) return this.#object(value, at, owner, depth);
    if (typeof value === "boolean") view.setUint8(at, value ? Tag.True : Tag.False);
    else if (value === null) view.setUint8(at, Tag.Null);
    else if (value === undefined) view.setUint8(at, Tag.Undefined);
    else return typeof value === "bigint" ? this.#bigInt(value, at) : this.#pauseAt(value, at);
    return at + 1;
  }

  #bigInt(value: bigint, at: number): number {
    this.#out.offset = at;
    writeBigInt(this.#encoder, Tag.BigInt, value);
    return this.#out.offset;
  }

  #object(value: object, at: number, owner: Shape, depth: number): number {
    if (depth >= this.#depthLimit || at > this.#offsetLimit || this.#wants?.(value)) return this.#pauseAt(value, at);
    const isArray = Array.isArray(value);
    const type = isArray || ArrayBuffer.isView(value) ? "" : Object.prototype.toString.call(value);
    const isObject = type === "[object Object]";
    if (!isArray && !isObject && !this.#isDate(value, type)) return this.#pauseAt(value, at);
    const encoder = this.#encoder;
    const { objects } = encoder;
    if (this.#isTree) objects.size++;
    else {
      const index = objects.intern(value);
      if (index >= 0) return encoder.putReference(index, at);
    }
    const { view } = this.#out;
    if (isArray) {
      const { length } = value;
      view.setUint8(at, Tag.Array);
      view.setUint32(at + 1, length, true);
      return this.#elements(value, length, 0, at + 5, owner, depth);
    }
    if (!isObject) return putDouble(view, at, Tag.Date, Date.prototype.getTime.call(value));
    const keys = Object.keys(value);
    if (keys.length === 0 && kindOf(value) !== Kind.Object) {
      objects.dropLast(value);
      return this.#pauseAt(value, at);
    }
    view.setUint8(at, Tag.Object);
    return this.#properties(value, keys, 0, this.#shapes.root, at + 1, owner, depth);
  }

  /** Without a toStringTag, the engine names a Date from its internal slot. Version 13 does not pool Dates. */
  #isDate(value: object, type: string): boolean {
    return type === "[object Date]" && !(Symbol.toStringTag in value) && this.#encoder.phantoms === undefined;
  }

  /** Writes the keys from `from` on, of which those before have the shape `start`, and the end mark. */
  #properties(
    object: object,
    keys: readonly string[],
    from: number,
    start: Shape,
    offset: number,
    owner: Shape,
    depth: number,
  ): number {
    const out = this.#out;
    const strings = this.#strings;
    const isRecord = keys.length <= RECORD_MAX_KEYS;
    // A getter may delete a later key. Where nothing would be inherited in its place, that shows as `undefined`.
    const isPlain = keys.length > Limit.AskedCount && Object.getPrototypeOf(object) === Object.prototype;
    let shape = start;
    let at = offset;
    let labelStart = at;
    let i = from;
    try {
      for (; i < keys.length; i++) {
        const text = keys[i];
        let next = i === 0 ? owner.first : shape.next;
        if (next === undefined || next.text !== text) {
          next = isRecord ? this.#shapes.after(shape, text) : undefined;
          if (i === 0 && next !== undefined) owner.first = next;
        }
        shape = next ?? this.#shapes.root;
        const isAsked = i > 0 && !(isPlain && next !== undefined && this.#isUninherited(next.key));
        if (isAsked && !Object.hasOwn(object, text)) continue;
        const child = (object as Record<string, unknown>)[text];
        if (child === undefined && i > 0 && !isAsked && !Object.hasOwn(object, text)) continue;
        if (at > out.limit) out.grow(at);
        labelStart = at;
        if (next === undefined) at = strings.put(text, at, isRecord || !this.#isTree);
        else if (next.key.payload === strings.payload) at = strings.putReference(next.key.index, at);
        else at = strings.putKey(next.key, at);
        at = this.#value(child, at, next ?? owner, depth + 1);
        if (at < 0) break;
      }
    } catch (error) {
      this.#leave(object, Phase.Properties, i + 1, shape, labelStart, depth).step = keys[i];
      throw error;
    }
    if (at >= 0) return this.#end(at);
    const frame = this.#leave(object, Phase.Properties, i + 1, shape, labelStart, depth);
    frame.keys = keys;
    frame.step = keys[i];
    return at;
  }

  #isUninherited(key: Key): boolean {
    const { payload } = this.#strings;
    if (key.uninheritedIn !== payload && !Object.hasOwn(Object.prototype, key.text)) key.uninheritedIn = payload;
    return key.uninheritedIn === payload;
  }

  /** Writes the elements from `from` on, and the end mark. */
  #elements(array: unknown[], length: number, from: number, offset: number, owner: Shape, depth: number): number {
    const out = this.#out;
    // Where nothing would be inherited in its place, a hole shows as `undefined`.
    const isPlain = length > Limit.AskedCount && this.#inheritsNothing(array, length);
    let at = offset;
    let labelStart = at;
    let i = from;
    try {
      for (; i < length; i++) {
        const child = isPlain || Object.hasOwn(array, i) ? array[i] : unownedElement(array, i);
        if (child === undefined && !Object.hasOwn(array, i)) break;
        if (at > out.limit) out.grow(at);
        const { view } = out;
        view.setUint32(at, i, true);
        labelStart = at;
        at = typeof child === "number" ? putNumber(view, at + 4, child) : this.#value(child, at + 4, owner, depth + 1);
        if (at < 0) break;
      }
    } catch (error) {
      this.#leave(array, Phase.Elements, i + 1, owner, labelStart, depth).step = i;
      throw error;
    }
    const keys = i < length || this.#isTree ? undefined : namedKeysOf(array, length);
    if (i === length && !keys?.length) return this.#end(at);
    const frame = this.#leave(array, at < 0 ? Phase.Elements : Phase.SparseElements, i, owner, labelStart, depth);
    frame.length = length;
    frame.step = i;
    if (at < 0) frame.index++;
    else out.offset = at;
    if (keys !== undefined) {
      out.u32(Mark.ArrayProperties);
      frame.startProperties(keys);
    }
    return Position.Paused;
  }

  #inheritsNothing(array: unknown[], length: number): boolean {
    if (length > this.#uninherited) this.#uninherited = uninheritedLength(this.#uninherited, length);
    return length <= this.#uninherited && Object.getPrototypeOf(array) === Array.prototype;
  }

  #end(at: number): number {
    const out = this.#out;
    if (at > out.limit) out.grow(at);
    out.view.setInt32(at, Mark.End, true);
    return at + 4;
  }
}
