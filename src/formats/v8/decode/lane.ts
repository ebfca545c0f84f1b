// The fast lane reads plain objects, dense arrays and primitives, by recursion. It hands any other value, and anything
// nested deeper than `laneDepth`, to the general walker. An error from the lane is final, so it must be the very error
// that the general walker would throw: the tests and the fuzzer compare the two.
import type { Reader } from "../../../bytes/reader.ts";
import { NO_SNIPPET, SNIPPET_MIN_BYTES } from "../../../bytes/snippets.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { type Filling, fillingOf, store } from "../../../values/construct.ts";
import { RECORD_MAX_KEYS, Shape, Shapes, UNSAMPLED_MAX_KEYS } from "../../../values/shapes.ts";
import { Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { Phase } from "./phase.ts";
import { readInt32, readVarint, takeTag } from "./scalars.ts";
import { checkIsNew, readKey } from "./walker.ts";

/** Each key gets one of this many bits, in turn. Together they make a number that the engine keeps unboxed. */
const KEY_BITS = 30;
const ALL_BITS = -1;

class ReaderShape extends Shape {
  /** In the payload with this number, the key was found safe to assign. */
  payloadNumber = -1;
  /** All shapes of one key have the same bit. If no earlier key of an object had that bit, the object cannot have this key yet. */
  bit = 0;
}

export class Lane {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly decoder: Decoder;
  declare private readonly input: Reader;
  readonly #shapes = new Shapes(ReaderShape);
  #payloadNumber = 0;
  #keyCount = 0;

  constructor(decoder: Decoder) {
    this.decoder = decoder;
    this.input = decoder.input;
  }

  /** Call it after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.#payloadNumber++;
  }

  /** Reads the next value and all it holds. */
  read(depth: number): unknown {
    return this.#value(this.#shapes.root, depth);
  }

  /** `owner` is the shape of the nearest key above, and `depth` counts the containers around the value. */
  #value(owner: ReaderShape, depth: number): unknown {
    const { input, decoder } = this;
    const at = input.offset;
    const tag = input.u8();
    switch (tag) {
      case Tag.Latin1String:
        return decoder.text.latin1(readVarint(input));
      case Tag.Utf16String:
        return decoder.string(tag);
      case Tag.Padding:
        return input.peek() === Tag.Utf16String ? decoder.string() : decoder.takeOver(at, depth);
      case Tag.Int32:
        return readInt32(input);
      case Tag.Double:
        return input.f64();
      case Tag.True:
        return true;
      case Tag.False:
        return false;
      case Tag.Null:
        return null;
      case Tag.Object:
        return depth < decoder.laneDepth ? this.#object(owner, depth + 1) : decoder.takeOver(at, depth);
      case Tag.DenseArray:
        return depth < decoder.laneDepth
          ? this.#array(decoder.readDenseLength(), owner, depth)
          : decoder.takeOver(at, depth);
      default:
        return decoder.takeOver(at, depth);
    }
  }

  #array(length: number, owner: ReaderShape, depth: number): unknown[] {
    const { input } = this;
    const { view, end } = input;
    const { objects, inheritance } = this.decoder;
    if (!inheritance.hasNoElementsBelow(length)) return this.#handOverRest(objects.add(new Array(length)), 0, depth);
    if (length === 0 || input.peek() !== Tag.Double)
      return this.#elements(objects.add(new Array(length)), 0, owner, depth);
    // V8 learns from each `new Array` in the source what it will hold. Arrays of doubles have their own, and stay unboxed.
    const doubles = objects.add<number[]>(new Array(length));
    let count = 0;
    let at = input.offset;
    for (; count < length && at + 9 <= end && view.getUint8(at) === Tag.Double; at += 9)
      doubles[count++] = view.getFloat64(at + 1, true);
    input.offset = at;
    return this.#elements(doubles, count, owner, depth);
  }

  /** Reads the elements from `from` on, and the array's end. */
  #elements(array: unknown[], from: number, owner: ReaderShape, depth: number): unknown[] {
    const { input, decoder } = this;
    const { length } = array;
    for (let i = from; i < length; i++) if (!takeTag(input, Tag.Hole)) array[i] = this.#value(owner, depth + 1);
    if (!takeTag(input, Tag.DenseArrayEnd)) return this.#handOverRest(array, length, depth);
    decoder.checkCount(0);
    decoder.checkCount(length);
    return array;
  }

  /** Leaves an array's elements from `from` on, and its named keys, to the general walker. */
  #handOverRest(array: unknown[], from: number, depth: number): unknown[] {
    const { decoder } = this;
    decoder.depth = depth;
    const frame = decoder.open(array, Phase.Elements);
    frame.length = array.length;
    frame.index = from;
    decoder.finishContainers(depth);
    return array;
  }

  /** `depth` counts this object too. */
  #object(owner: ReaderShape, depth: number): object {
    const { input, decoder } = this;
    const object = decoder.objects.add<Record<string, unknown>>({});
    let filling: Filling | undefined;
    for (let count = 0, bits = 0, shape = owner; ; count++) {
      const predicted = count === 0 ? shape.first : shape.next;
      if (predicted !== undefined && this.#takeKey(predicted, object, bits)) {
        shape = predicted;
        bits |= shape.bit;
        object[shape.text] = this.#value(shape, depth);
        continue;
      }
      if (takeTag(input, Tag.ObjectEnd)) {
        decoder.checkCount(count);
        if (count > UNSAMPLED_MAX_KEYS && count <= RECORD_MAX_KEYS && filling === undefined)
          this.#shapes.keepSample(shape, object);
        return object;
      }
      const at = input.offset;
      const key = readKey(decoder);
      const isNamed = typeof key === "string" && count < RECORD_MAX_KEYS;
      const next = isNamed ? this.#shapes.after(shape, key, count === 0) : undefined;
      if (next !== undefined) this.#learnRecord(next, at);
      if (next === undefined || (bits & next.bit) !== 0) checkIsNew(input, object, next?.text ?? key, at);
      shape = next ?? shape;
      bits |= next?.bit ?? ALL_BITS;
      const value = this.#value(shape, depth);
      if (next !== undefined && this.#isAssignable(next)) object[next.text] = value;
      else {
        filling ??= fillingOf(object);
        store(filling, key, value, true, decoder);
      }
    }
  }

  /** Steps over the predicted key without decoding it, if that is what comes next and the object lacks it. */
  #takeKey(shape: ReaderShape, object: object, bits: number): boolean {
    const { input } = this;
    const end = this.#shapes.records.match(shape.record, input.view, input.offset, input.end);
    if (end === 0 || ((bits & shape.bit) !== 0 && hasOwn(object, shape.text)) || !this.#isAssignable(shape))
      return false;
    input.offset = end;
    return true;
  }

  /**
   * Remembers the record of the key that was just read from `at`, if it is as V8 writes it: a tag, one byte of length and
   * Latin-1. Any other spelling, such as one after padding, may be of any size and would not fit later payloads.
   */
  #learnRecord(shape: ReaderShape, at: number): void {
    const { input } = this;
    const byteLength = input.offset - at;
    shape.lead.bit ||= 1 << (this.#keyCount++ % KEY_BITS);
    shape.bit = shape.lead.bit;
    const isUsual = input.bytes[at] === Tag.Latin1String && byteLength === 2 + shape.text.length;
    if (isUsual && byteLength >= SNIPPET_MIN_BYTES && shape.record === NO_SNIPPET)
      shape.record = this.#shapes.records.add(input.view, at, byteLength);
  }

  /** Whether a plain assignment stores this key. It does not if objects have come to inherit the key, which may be a setter. */
  #isAssignable(shape: ReaderShape): boolean {
    if (shape.payloadNumber === this.#payloadNumber) return true;
    if (shape.isSpecial || (!this.decoder.inheritance.hasOnlyUsualNames(1) && hasOwn(Object.prototype, shape.text)))
      return false;
    shape.payloadNumber = this.#payloadNumber;
    return true;
  }
}
