// The fast lane: plain objects, arrays, Maps, Sets, Dates and primitives, by recursion. It hands any other value to the
// general walker, which comes back for that value's children. No code of the caller's runs here, so whatever goes wrong,
// a lack of stack included, the general walker can read the payload again on its own, and it alone words the errors.
// It has the habits that `../encode/lane.ts` explains.
import { Build } from "../../core/build.ts";
import { hasOwn } from "../../core/intrinsics.ts";
import { type Filling, store } from "../../values/construct.ts";
import { RECORD_MAX_KEYS, type Shape, Shapes } from "../../values/shapes.ts";
import { Mark, Tag } from "../tags.ts";
import { Decoder, LANE_FAILED } from "./decoder.ts";
import { Phase } from "./frame.ts";
import { readIndex } from "./pool-index.ts";
import { readBigInt } from "./scalars.ts";
import { finishContainers, readWhole } from "./walker.ts";

/** An enum, because its members are inlined. */
export enum Limit {
  /** So few levels that a caller with little stack left has enough. */
  SafeDepth = 12,
  /** Payloads from one rehearsal to the next. */
  Unrehearsed = 1000,
  /** Deeper containers are left to the general walker. */
  Depth = 1024,
  /** V8 turns an object into a hash table once it is assigned more keys than this. */
  UnprimedKeys = 15,
  /** An array up to this length may well be a row of a table. */
  RowLength = 24,
  RecentKeys = 4096,
}

/** V8 does not make a hash table of a wide object while another with the same keys is alive. So the shape keeps one. */
function prime(object: object, last: Shape): void {
  last.sample ??= Object.fromEntries(Object.keys(object).map((key) => [key, null]));
}

export class Lane {
  readonly decoder: Decoder = new Decoder(this);
  readonly #input = this.decoder.input;
  readonly #strings = this.decoder.strings;
  readonly #objects = this.decoder.objects;
  readonly #shapes = new Shapes();
  /** By the low bits of the index of its string: a shape that a reference may name. */
  readonly #recent: Shape[] = Array.from({ length: Limit.RecentKeys }, () => this.#shapes.root);
  #payload = 0;
  #nextRehearsal = 0;
  /** The name that `#readKey` found no shape for. */
  #oddKey = "";

  /** Comes after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.#payload++;
    this.#oddKey = "";
  }

  /** Reads the next value and all it holds. */
  read(): unknown {
    const { decoder } = this;
    const { depth } = decoder;
    const value = this.#value(this.#input.offset, this.#shapes.root, depth);
    decoder.depth = depth;
    return value;
  }

  /** `owner` is the shape of the nearest key above, and `depth` counts the containers around the value. */
  #value(at: number, owner: Shape, depth: number): unknown {
    // If the stack runs out further down, there will be no room to compile the general walker either. So the first
    // deep payload is left to it, and now and then another, which keeps it compiled.
    if (depth === Limit.SafeDepth && this.#payload >= this.#nextRehearsal) {
      this.#nextRehearsal = this.#payload + Limit.Unrehearsed;
      throw LANE_FAILED;
    }
    const input = this.#input;
    // One check covers a tag and the longest number.
    const tag = at + 9 <= input.end ? input.view.getUint8(at) : 0;
    input.offset = at + 1;
    switch (tag) {
      case Tag.Array:
        if (depth >= this.decoder.laneDepth) break;
        return this.#array(at, owner, depth);
      case Tag.Object:
        if (depth >= this.decoder.laneDepth) break;
        return this.#object(at + 1, owner, depth + 1);
      case Tag.String:
        return this.#strings.readAt(at + 1);
      case Tag.Int32:
        input.offset = at + 5;
        return input.view.getInt32(at + 1, true);
      case Tag.Null:
        return null;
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
        return input.view.getFloat64(at + 1, true);
    }
    if (Build.ShortCuts > 0) {
      if (tag === Tag.Undefined || tag === Tag.EmptyString) return tag === Tag.Undefined ? undefined : "";
      if (tag === Tag.BigInt) return readBigInt(input);
      if (tag === Tag.Reference) return this.decoder.readReference();
      if (tag === Tag.Date) return this.decoder.rememberSince14(new Date(input.f64()));
      if ((tag === Tag.Map || tag === Tag.Set) && depth < this.decoder.laneDepth)
        return this.#collection(tag === Tag.Map, owner, depth);
    }
    return this.#handOver(at, depth);
  }

  #handOver(at: number, depth: number): unknown {
    this.#input.offset = at;
    this.decoder.depth = depth;
    return readWhole(this.decoder);
  }

  #array(at: number, owner: Shape, depth: number): unknown {
    const { decoder } = this;
    const { view, bytes } = this.#input;
    const length = view.getUint32(at + 1, true);
    if (length > decoder.slotBudget || decoder.inheritance.isEmptyBelow(length) === false)
      return this.#handOver(at, depth);
    decoder.slotBudget -= length;
    const firstTag = length > 0 ? bytes[at + 9] : 0;
    // A short one that starts with an integer is often a row of other things.
    const isNumeric =
      firstTag === Tag.Double ||
      (Build.ShortCuts > 0 && length > Limit.RowLength && firstTag >= Tag.Int32 && firstTag <= Tag.One);
    return (isNumeric ? this.#numbers(at + 5, length) : undefined) ?? this.#elements(at + 5, length, owner, depth);
  }

  /**
   * Reads an array that holds only numbers, or else returns `undefined`. V8 learns from each `new Array` in the source
   * what it will hold, so this one must never get anything else: its numbers then stay unboxed.
   */
  #numbers(offset: number, length: number): number[] | undefined {
    const input = this.#input;
    const { view, end } = input;
    const array: number[] = new Array(length);
    let at = offset | 0;
    // An element is followed by at least the end mark.
    for (let i = 0; i < length && at + 9 <= end && view.getInt32(at, true) === i; i++) {
      const tag = view.getUint8(at + 4);
      if (tag === Tag.Double && at + 13 <= end) {
        array[i] = view.getFloat64(at + 5, true);
        at += 13;
      } else if (tag === Tag.Int32) {
        array[i] = view.getInt32(at + 5, true);
        at += 9;
      } else if (tag === Tag.Zero || tag === Tag.One) {
        array[i] = tag - Tag.Zero;
        at += 5;
      } else break;
    }
    input.offset = at;
    return input.i32() === (Mark.End | 0) ? this.#objects.add(array) : undefined;
  }

  #elements(offset: number, length: number, owner: Shape, depth: number): unknown[] {
    const array: unknown[] = this.#objects.add(new Array(length));
    for (let at = offset | 0; ; ) {
      const input = this.#input;
      const index = input.i32At(at);
      if (index === (Mark.End | 0)) {
        input.offset = at + 4;
        return array;
      }
      if (index < 0 || index >= length) return this.#handOverRest(array, Phase.Elements, at, depth);
      // The commonest values are read here, without a call.
      const tag = Build.ShortCuts > 0 && at + 9 <= input.end ? input.view.getUint8(at + 4) : 0;
      if (tag === Tag.Int32) {
        array[index] = input.view.getInt32(at + 5, true);
        at += 9;
      } else {
        array[index] = tag === Tag.String ? this.#strings.readAt(at + 5) : this.#value(at + 4, owner, depth + 1);
        at = this.#input.offset;
      }
    }
  }

  #collection(isMap: boolean, owner: Shape, depth: number): unknown {
    // A bundler keeps a method that is never called.
    if (Build.ShortCuts < 1) return;
    const input = this.#input;
    const collection = this.#objects.add(isMap ? new Map() : new Set());
    while (input.bytes[input.offset] !== (isMap ? Tag.MapEnd : Tag.SetEnd)) {
      const member = this.#value(input.offset, owner, depth + 1);
      if (isMap) (collection as Map<unknown, unknown>).set(member, this.#value(input.offset, owner, depth + 1));
      else (collection as Set<unknown>).add(member);
    }
    const at = input.take(5) + 1;
    return input.i32At(at) === (Mark.End | 0)
      ? collection
      : this.#handOverRest(collection, Phase.Properties, at, depth);
  }

  /** For the named keys of an array, Map or Set, and for elements past an array's length. */
  #handOverRest<T extends object>(container: T, phase: Phase, at: number, depth: number): T {
    const { decoder } = this;
    this.#input.offset = at;
    decoder.depth = depth;
    decoder.open(container, phase);
    finishContainers(decoder, depth);
    return container;
  }

  /** `depth` counts this object too. */
  #object(offset: number, owner: Shape, depth: number): object {
    const object = this.#objects.add<Record<string, unknown>>({});
    let filling: Filling | undefined;
    for (let at = offset | 0, shape = owner, count = 0; ; count++) {
      const input = this.#input;
      const header = input.i32At(at);
      if (header === (Mark.End | 0)) {
        input.offset = at + 4;
        if (Build.ShortCuts > 0 && count > Limit.UnprimedKeys && filling === undefined) prime(object, shape);
        return object;
      }
      // Most keys are references to one that this payload has had.
      const { size } = this.#strings;
      const word = header === (Mark.StringReference | 0) && at + 8 <= input.end ? input.view.getInt32(at + 4, true) : 0;
      const index = size <= 0xff ? word & 0xff : size <= 0xffff ? word & 0xffff : word;
      const recent = this.#recent[index & (Limit.RecentKeys - 1)];
      let oddKey: string | undefined;
      if (word !== 0 && recent.payload === this.#payload && recent.index === index) {
        shape = recent;
        at += size <= 0xff ? 5 : size <= 0xffff ? 6 : 8;
      } else {
        const next = this.#key(shape, count, at);
        at = input.offset;
        if (next === undefined) oddKey = this.#oddKey;
        else shape = next;
      }
      if (oddKey !== undefined || shape.isOdd === true) {
        filling ??= { target: object, count: 0, isSparse: false };
        store(filling, oddKey ?? shape.text, this.#value(at, shape, depth), true);
        at = input.offset;
        continue;
      }
      const tag = Build.ShortCuts > 0 && at + 5 <= input.end ? input.view.getUint8(at) : 0;
      if (tag === Tag.Int32) {
        object[shape.text] = input.view.getInt32(at + 1, true);
        at += 5;
      } else {
        object[shape.text] = tag === Tag.String ? this.#strings.readAt(at + 1) : this.#value(at, shape, depth);
        at = this.#input.offset;
      }
    }
  }

  /** Steps over the key that comes after `count` others, and returns its shape. Without one, the key is in `#oddKey`. */
  #key(context: Shape, count: number, at: number): Shape | undefined {
    const input = this.#input;
    const strings = this.#strings;
    const next = count === 0 ? context.first : context.next;
    // A key that was predicted is neither hashed nor decoded.
    if (next === undefined || !next.key.isAt(input.view, at, input.end) || !this.#isAssignable(next, strings.size))
      return this.#readKey(count < RECORD_MAX_KEYS ? context : undefined, count === 0, at);
    input.offset = at + next.key.size;
    strings.add(next.text);
    return next;
  }

  /** Whether the key is as safe to assign as its shape says. If so, its shape remembers the index of its string. */
  #isAssignable(shape: Shape, index: number): boolean {
    const isKnown = shape.payload === this.#payload || this.decoder.inheritance.isUsual(1) === true;
    if (!isKnown && shape.isOdd === false && hasOwn(Object.prototype, shape.text)) return false;
    shape.payload = this.#payload;
    shape.index = index;
    this.#recent[index & (Limit.RecentKeys - 1)] = shape;
    return true;
  }

  #readKey(context: Shape | undefined, isFirst: boolean, at: number): Shape | undefined {
    const input = this.#input;
    const strings = this.#strings;
    const isReference = input.i32At(at) === (Mark.StringReference | 0);
    input.offset = at + 4;
    const index = isReference ? readIndex(input, "string", strings.size) : strings.size;
    const text = isReference ? strings.items[index] : strings.readAt(at);
    const shape = context && this.#shapes.after(context, text, isFirst);
    if (shape === undefined || !this.#isAssignable(shape, index)) {
      this.#oddKey = text;
      return undefined;
    }
    if (!isReference) {
      strings.items[index] = shape.text;
      if (shape.key.words === undefined) shape.key.remember(input.view, at, input.offset - at);
    }
    return shape;
  }
}
