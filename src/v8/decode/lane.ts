// The fast lane reads plain objects, dense arrays and primitives, by recursion. It hands any other value, and anything
// nested deeper than `laneDepth`, to the general walker. An error from the lane is final, so it must be the very error
// that the general walker would throw: the tests and the fuzzer compare the two.
import type { Reader } from "../../bytes/reader.ts";
import { SNIPPET_MIN_BYTES, Snippet } from "../../bytes/snippet.ts";
import { hasOwn } from "../../core/intrinsics.ts";
import { type Filling, fillingOf, store } from "../../values/construct.ts";
import { RECORD_MAX_KEYS, Shape, Shapes } from "../../values/shapes.ts";
import { Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { Phase } from "./phase.ts";
import { readInt32, readVarint, takeTag } from "./scalars.ts";
import { readKey } from "./walker.ts";

class ReaderShape extends Shape {
  /** The key's record, once it has been read in its usual form. */
  record: Snippet | undefined;
  /** In the payload with this number, the key was found safe to assign. */
  payloadNumber = -1;
}

export class Lane {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly decoder: Decoder;
  declare private readonly input: Reader;
  readonly #shapes = new Shapes(ReaderShape);
  #payloadNumber = 0;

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
    const tag = input.u8();
    if (tag === Tag.Latin1String) return decoder.text.latin1(readVarint(input));
    if (tag === Tag.Int32) return readInt32(input);
    if (tag === Tag.Double) return input.f64();
    if (tag === Tag.True || tag === Tag.False) return tag === Tag.True;
    if (tag === Tag.Null) return null;
    if (tag === Tag.Object && depth < decoder.laneDepth) return this.#object(owner, depth + 1);
    if (tag === Tag.DenseArray && depth < decoder.laneDepth)
      return this.#array(decoder.readDenseLength(), owner, depth);
    return decoder.takeOver(input.offset - 1, depth);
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
    for (let count = 0, shape = owner; ; count++) {
      let next = count === 0 ? shape.first : shape.next;
      let key: string;
      if (next !== undefined && this.#takeKey(next, object, count)) key = next.text;
      else if (takeTag(input, Tag.ObjectEnd)) {
        decoder.checkCount(count);
        return object;
      } else {
        const at = input.offset;
        key = `${readKey(decoder, object)}`;
        next = count < RECORD_MAX_KEYS ? this.#shapes.after(shape, key, count === 0) : undefined;
        if (next !== undefined) this.#learnRecord(next, at);
      }
      shape = next ?? shape;
      if (next !== undefined && this.#isAssignable(next)) object[next.text] = this.#value(shape, depth);
      else {
        filling ??= fillingOf(object);
        store(filling, key, this.#value(shape, depth), true, decoder);
      }
    }
  }

  /** Steps over the predicted key without decoding it, if that is what comes next and the object lacks it. */
  #takeKey({ record, text }: ReaderShape, object: object, count: number): boolean {
    const { input } = this;
    if (
      record === undefined ||
      !record.isAt(input.view, input.offset, input.end) ||
      (count > 0 && hasOwn(object, text))
    )
      return false;
    input.offset += record.byteLength;
    return true;
  }

  /**
   * Remembers the record of the key that was just read from `at`, if it is as V8 writes it: a tag, one byte of length and
   * Latin-1. Any other spelling, such as one after padding, may be of any size and would not fit later payloads.
   */
  #learnRecord(shape: ReaderShape, at: number): void {
    const { input } = this;
    const byteLength = input.offset - at;
    const isUsual = input.bytes[at] === Tag.Latin1String && byteLength === 2 + shape.text.length;
    if (isUsual && byteLength >= SNIPPET_MIN_BYTES) shape.record ??= new Snippet(input.view, at, byteLength);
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
