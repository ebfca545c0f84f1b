// Objects of one sort have the same keys in the same order. So the reader guesses each key from the one before, and then only
// compares the guess with the input, which is much quicker than making a string.
import type { Reader } from "../../../bytes/reader.ts";
import { NO_SNIPPET, SNIPPET_MIN_BYTES } from "../../../bytes/snippets.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import type { Inheritance } from "../../../values/inheritance.ts";
import { KeyCard, KeyCards } from "../../../values/key-cards.ts";
import { Tag } from "../tags.ts";

/** Keys get one of this many bits, in turn, to detect repeated keys cheaply. So few bits make an unboxed integer. */
const KEY_BITS = 30;

export class ReadCard extends KeyCard {
  /** The number of the last payload in which this key was found safe to assign. */
  payloadNumber = -1;
  /** All cards of one key have the same bit. If no earlier key of an object had that bit, the object cannot have this key yet. */
  bit = 0;
}

export class KeyGuesser extends KeyCards<ReadCard> {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly input: Reader;
  declare private readonly inheritance: Inheritance;
  #payloadNumber = 0;
  #keyCount = 0;

  constructor(input: Reader, inheritance: Inheritance) {
    super(ReadCard);
    this.input = input;
    this.inheritance = inheritance;
  }

  /** Call it after each payload. */
  reset(): void {
    this.tidy();
    this.#payloadNumber++;
  }

  /** Skips the guessed key if it comes next, is safe to assign and is new to `object`, whose `keyBits` are `bits`. */
  take(card: ReadCard, object: object, bits: number): boolean {
    const { input } = this;
    const end = this.snippets.match(card.snippet, input.view, input.offset, input.end);
    if (end === 0 || ((bits & card.bit) !== 0 && hasOwn(object, card.text)) || !this.isAssignable(card)) return false;
    input.offset = end;
    return true;
  }

  /**
   * Remembers the record of the key that was just read from `at`, if it is as V8 writes it: a tag, one byte of length and
   * Latin-1. Any other spelling, such as one after padding, may be of any size and would not fit later payloads.
   */
  learn(card: ReadCard, at: number): void {
    const { input } = this;
    const byteLength = input.offset - at;
    card.lead.bit ||= 1 << (this.#keyCount++ % KEY_BITS);
    card.bit = card.lead.bit;
    const isUsual = input.bytes[at] === Tag.Latin1String && byteLength === 2 + card.text.length;
    if (isUsual && byteLength >= SNIPPET_MIN_BYTES && card.snippet === NO_SNIPPET)
      card.snippet = this.snippets.add(input.view, at, byteLength);
  }

  /** Whether a plain assignment stores this key. It does not if objects have come to inherit the key, which may be a setter. */
  isAssignable(card: ReadCard): boolean {
    if (card.payloadNumber === this.#payloadNumber) return true;
    if (card.isSpecial || (!this.inheritance.hasOnlyUsualNames(1) && hasOwn(Object.prototype, card.text))) return false;
    card.payloadNumber = this.#payloadNumber;
    return true;
  }
}
