// Objects of one sort have the same keys in the same order. So the reader guesses each key from the one before, and then only
// compares the guess with the input, which is much quicker than making a string.
import type { Reader } from "../../../bytes/reader.ts";
import { NO_SNIPPET, SNIPPET_MIN_BYTES } from "../../../bytes/snippets.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import type { Inheritance } from "../../../values/inheritance.ts";
import { Shape, Shapes } from "../../../values/shapes.ts";
import { Tag } from "../tags.ts";

/** Each key gets one of this many bits, in turn. Together they make a number that the engine keeps unboxed. */
const KEY_BITS = 30;

export class ReaderShape extends Shape {
  /** In the payload with this number, the key was found safe to assign. */
  payloadNumber = -1;
  /** All shapes of one key have the same bit. If no earlier key of an object had that bit, the object cannot have this key yet. */
  bit = 0;
}

export class KeyGuesser extends Shapes<ReaderShape> {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly input: Reader;
  declare private readonly inheritance: Inheritance;
  #payloadNumber = 0;
  #keyCount = 0;

  constructor(input: Reader, inheritance: Inheritance) {
    super(ReaderShape);
    this.input = input;
    this.inheritance = inheritance;
  }

  /** Call it after each payload. */
  reset(): void {
    this.tidy();
    this.#payloadNumber++;
  }

  /** Steps over the guessed key without decoding it, if that is what comes next and `object`, which has these `bits`, lacks it. */
  take(shape: ReaderShape, object: object, bits: number): boolean {
    const { input } = this;
    const end = this.records.match(shape.record, input.view, input.offset, input.end);
    if (end === 0 || ((bits & shape.bit) !== 0 && hasOwn(object, shape.text)) || !this.isAssignable(shape))
      return false;
    input.offset = end;
    return true;
  }

  /**
   * Remembers the record of the key that was just read from `at`, if it is as V8 writes it: a tag, one byte of length and
   * Latin-1. Any other spelling, such as one after padding, may be of any size and would not fit later payloads.
   */
  learn(shape: ReaderShape, at: number): void {
    const { input } = this;
    const byteLength = input.offset - at;
    shape.lead.bit ||= 1 << (this.#keyCount++ % KEY_BITS);
    shape.bit = shape.lead.bit;
    const isUsual = input.bytes[at] === Tag.Latin1String && byteLength === 2 + shape.text.length;
    if (isUsual && byteLength >= SNIPPET_MIN_BYTES && shape.record === NO_SNIPPET)
      shape.record = this.records.add(input.view, at, byteLength);
  }

  /** Whether a plain assignment stores this key. It does not if objects have come to inherit the key, which may be a setter. */
  isAssignable(shape: ReaderShape): boolean {
    if (shape.payloadNumber === this.#payloadNumber) return true;
    if (shape.isSpecial || (!this.inheritance.hasOnlyUsualNames(1) && hasOwn(Object.prototype, shape.text)))
      return false;
    shape.payloadNumber = this.#payloadNumber;
    return true;
  }
}
