// The fast lane reads plain objects, arrays, Dates and primitives, by recursion. It hands any other value, and anything
// nested deeper than `laneDepth`, to the general walker. An error from the lane is final, so it must be the very error
// that the general walker would throw: the tests and the fuzzer compare the two.
import type { Reader } from "../../bytes/reader.ts";
import { Snippet } from "../../bytes/snippet.ts";
import { hasOwn } from "../../core/intrinsics.ts";
import { type Filling, fillingOf, store, storeElement } from "../../values/construct.ts";
import { RECORD_MAX_KEYS, Shape, Shapes } from "../../values/shapes.ts";
import { indexWidth } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { Phase } from "./phase.ts";
import type { StringReader } from "./strings.ts";
import { readIndex } from "./strings.ts";

/** A tag and the longest number. One check for this much input covers the reading of either. */
const SCALAR_BYTES = 9;
/** A short array that starts with an integer is often a row of other things, so only a longer one is expected to be all numbers. */
const ROW_MAX_LENGTH = 24;
/** The size of the table that finds a key's shape by the index of its string. A power of two. */
const INDEXED_SHAPES = 4096;

class ReaderShape extends Shape {
  /** In a lead: the key's record, once it has been read in full. */
  record: Snippet | undefined;
  /** In the payload with this number, the key was found safe to assign, and its string has `stringIndex` in the pool. */
  payloadNumber = -1;
  stringIndex = 0;
}

export class Lane {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly decoder: Decoder;
  declare private readonly input: Reader;
  declare private readonly objects: Decoder["objects"];
  declare private readonly strings: StringReader;
  readonly #shapes = new Shapes(ReaderShape);
  /** By the low bits of a string's index: the shape that a reference to that string probably means. */
  readonly #shapesByIndex: ReaderShape[] = Array.from({ length: INDEXED_SHAPES }, () => this.#shapes.root);
  #payloadNumber = 0;
  /** The key that was read last, if it has no shape. */
  #shapelessKey = "";

  constructor(decoder: Decoder) {
    this.decoder = decoder;
    this.input = decoder.input;
    this.objects = decoder.objects;
    this.strings = decoder.strings;
  }

  /** Call it after each payload. */
  reset(): void {
    this.#shapes.tidy();
    this.#payloadNumber++;
    this.#shapelessKey = "";
  }

  /** Reads the next value and all it holds. */
  read(depth: number): unknown {
    return this.#value(this.input.offset, this.#shapes.root, depth);
  }

  /** `owner` is the shape of the nearest key above, and `depth` counts the containers around the value. */
  #value(at: number, owner: ReaderShape, depth: number): unknown {
    const { input } = this;
    if (at + SCALAR_BYTES > input.end) return this.decoder.takeOver(at, depth);
    const tag = input.view.getUint8(at);
    if (tag === Tag.String) return this.strings.readAt(at + 1);
    if (tag !== Tag.Int32) return this.#other(tag, at, owner, depth);
    input.offset = at + 5;
    return input.view.getInt32(at + 1, true);
  }

  /** The values other than strings and integers are apart, so that `#value` is small enough for the engine to inline. */
  #other(tag: Tag, at: number, owner: ReaderShape, depth: number): unknown {
    const { input } = this;
    input.offset = at + 1;
    switch (tag) {
      case Tag.Array:
        return depth < this.decoder.laneDepth ? this.#array(at, owner, depth) : this.decoder.takeOver(at, depth);
      case Tag.Object:
        return depth < this.decoder.laneDepth
          ? this.#object(at + 1, owner, depth + 1)
          : this.decoder.takeOver(at, depth);
      case Tag.Double:
        input.offset = at + 9;
        return input.view.getFloat64(at + 1, true);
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
      case Tag.EmptyString:
        return "";
      default:
        return this.decoder.takeOver(at, depth);
    }
  }

  #array(at: number, owner: ReaderShape, depth: number): unknown {
    const { decoder } = this;
    const { view, bytes } = this.input;
    const length = view.getUint32(at + 1, true);
    if (!decoder.inheritance.hasNoElementsBelow(length) || !decoder.takeSlots(length))
      return this.decoder.takeOver(at, depth);
    const firstTag = length > 0 ? bytes[at + 9] : Tag.Undefined;
    const startsWithInteger = firstTag === Tag.Int32 || firstTag === Tag.Zero || firstTag === Tag.One;
    const looksNumeric = firstTag === Tag.Double || (startsWithInteger && length > ROW_MAX_LENGTH);
    return (looksNumeric ? this.#numbers(at + 5, length) : undefined) ?? this.#elements(at + 5, length, owner, depth);
  }

  /**
   * Reads an array that holds only numbers, or else returns `undefined`. V8 learns from each `new Array` in the source
   * what it will hold, so this one must never get anything else: its numbers then stay unboxed.
   */
  #numbers(offset: number, length: number): number[] | undefined {
    const { input } = this;
    const { view, end } = input;
    const array: number[] = new Array(length);
    let at = offset;
    // An element has an index and a tag, and is followed by at least the end mark.
    for (let i = 0; i < length && at + 9 <= end && view.getInt32(at, true) === i; i++) {
      const tag = view.getUint8(at + 4);
      if (tag === Tag.Double && at + 13 <= end) {
        array[i] = view.getFloat64(at + 5, true);
        at += 13;
      } else if (tag === Tag.Int32) {
        array[i] = view.getInt32(at + 5, true);
        at += 9;
      } else if (tag === Tag.Zero || tag === Tag.One) {
        array[i] = tag === Tag.One ? 1 : 0;
        at += 5;
      } else break;
    }
    input.offset = at;
    return input.i32() === Mark.End ? this.objects.add(array) : undefined;
  }

  #elements(offset: number, length: number, owner: ReaderShape, depth: number): unknown[] {
    const { input } = this;
    const array: unknown[] = this.objects.add(new Array(length));
    for (let at = offset; ; ) {
      const index = input.i32At(at);
      if (index === Mark.End) {
        input.offset = at + 4;
        return array;
      }
      if (index < 0 || index >= length) return this.#handOverRest(array, at, depth);
      // Coordinates and other short lists of integers are common, and each call would double their cost.
      if (at + 9 <= input.end && input.view.getUint8(at + 4) === Tag.Int32) {
        array[index] = input.view.getInt32(at + 5, true);
        at += 9;
      } else {
        array[index] = this.#value(at + 4, owner, depth + 1);
        at = input.offset;
      }
    }
  }

  /** Leaves an array's named keys, and elements past its length, to the general walker. */
  #handOverRest(array: unknown[], at: number, depth: number): unknown[] {
    const { decoder } = this;
    this.input.offset = at;
    decoder.depth = depth;
    decoder.open(array, Phase.Elements);
    decoder.finishContainers(depth);
    return array;
  }

  /** `depth` counts this object too. */
  #object(offset: number, owner: ReaderShape, depth: number): object {
    const { input } = this;
    const object = this.objects.add<Record<string, unknown>>({});
    let filling: Filling | undefined;
    for (let at = offset, shape = owner, count = 0; ; count++, at = input.offset) {
      const header = input.i32At(at);
      if (header === Mark.End) {
        input.offset = at + 4;
        return object;
      }
      const next = (header === Mark.StringReference ? this.#knownKey(at) : undefined) ?? this.#key(shape, count, at);
      if (next === undefined || next.isSpecial === true) {
        filling ??= fillingOf(object);
        this.#specialProperty(filling, next, shape, depth);
      } else object[next.text] = this.#value(input.offset, next, depth);
      shape = next ?? shape;
    }
  }

  /** Reads and stores the value of a key that a plain assignment will not do for. Without a shape, the key is `#shapelessKey`. */
  #specialProperty(filling: Filling, shape: ReaderShape | undefined, before: ReaderShape, depth: number): void {
    const key = shape?.text ?? this.#shapelessKey;
    const value = this.#value(this.input.offset, shape ?? before, depth);
    if (shape !== undefined && shape.index >= 0) storeElement(filling, shape.index, value, this.decoder);
    else store(filling, key, value, true, this.decoder);
  }

  /** Steps over a reference to a key that this payload has had, as most keys are, and returns the key's shape. */
  #knownKey(at: number): ReaderShape | undefined {
    const { input } = this;
    const { size } = this.strings;
    if (at + 8 > input.end) return undefined;
    const word = input.view.getInt32(at + 4, true);
    const index = size <= 0xff ? word & 0xff : size <= 0xffff ? word & 0xffff : word;
    const shape = this.#shapesByIndex[index & (INDEXED_SHAPES - 1)];
    if (shape.payloadNumber !== this.#payloadNumber || shape.stringIndex !== index) return undefined;
    input.offset = at + 4 + indexWidth(size);
    return shape;
  }

  /**
   * Steps over any key and returns its shape. `count` keys came before it, the last with the shape `context`.
   * A key that is written in full need not be decoded if it is the predicted one.
   */
  #key(context: ReaderShape, count: number, at: number): ReaderShape | undefined {
    const { input, strings } = this;
    if (input.i32At(at) === Mark.StringReference) {
      input.offset = at + 4;
      const earlier = readIndex(input, "string", strings.size);
      return this.#shapeOf(strings.items[earlier], earlier, context, count);
    }
    const index = strings.size;
    const predicted = count === 0 ? context.first : context.next;
    const record = predicted?.lead.record;
    if (predicted !== undefined && record?.isAt(input.view, at, input.end) === true && this.#adopt(predicted, index)) {
      input.offset = at + record.byteLength;
      strings.add(predicted.text);
      return predicted;
    }
    const shape = this.#shapeOf(strings.readAt(at), index, context, count);
    if (shape === undefined) return undefined;
    strings.items[index] = shape.text;
    const { lead } = shape;
    if (lead.record?.byteLength !== input.offset - at) lead.record = new Snippet(input.view, at, input.offset - at);
    return shape;
  }

  /** Returns `undefined` for a key that is not remembered or not safe to assign, and leaves that in `#shapelessKey`. */
  #shapeOf(key: string, stringIndex: number, context: ReaderShape, count: number): ReaderShape | undefined {
    const shape = count < RECORD_MAX_KEYS ? this.#shapes.after(context, key, count === 0) : undefined;
    if (shape !== undefined && this.#adopt(shape, stringIndex)) return shape;
    this.#shapelessKey = key;
    return undefined;
  }

  /** Ties a shape to a string of this payload. Returns `false` if objects have come to inherit its key, which may be a setter. */
  #adopt(shape: ReaderShape, stringIndex: number): boolean {
    const isChecked = shape.payloadNumber === this.#payloadNumber || this.decoder.inheritance.hasOnlyUsualNames(1);
    if (!isChecked && !shape.isSpecial && hasOwn(Object.prototype, shape.text)) return false;
    shape.payloadNumber = this.#payloadNumber;
    shape.stringIndex = stringIndex;
    this.#shapesByIndex[stringIndex & (INDEXED_SHAPES - 1)] = shape;
    return true;
  }
}
