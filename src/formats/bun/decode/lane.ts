// The fast lane reads plain objects, arrays, Dates and primitives, by recursion. It hands any other value, and anything
// nested deeper than `depthLimit`, to the general walker. An error from the lane is final, so it must be the very error
// that the general walker would throw: the tests and the fuzzer compare the two.
import type { Reader } from "../../../bytes/reader.ts";
import { NO_SNIPPET } from "../../../bytes/snippets.ts";
import { isLatin1 } from "../../../bytes/text-output.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { type Filling, fillingOf, setElement, setProperty } from "../../../values/construct.ts";
import { CARDED_MAX_KEYS, KeyCard, KeyCards, UNSAMPLED_MAX_KEYS } from "../../../values/key-cards.ts";
import { indexWidth } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import { type Decoder, Phase } from "./decoder.ts";
import { readIndex, type StringReader } from "./strings.ts";
import { finishContainers, readValue } from "./walker.ts";

/** A tag and the longest number. One check for this much input covers the reading of either. */
const SCALAR_BYTES = 9;
/** A short array that starts with an integer is often a mixed row, so only a longer one is tried as all numbers. */
const ROW_MAX_LENGTH = 24;
/** The size of the table that finds a key's card by the index of its string. A power of two. */
const INDEXED_CARDS = 4096;

class ReadCard extends KeyCard {
  /** The last payload in which the key was found safe to assign. `stringIndex` is its place in that payload's pool. */
  payloadNumber = -1;
  stringIndex = 0;
}

export class Lane {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly decoder: Decoder;
  declare private readonly input: Reader;
  declare private readonly objects: Decoder["objects"];
  declare private readonly strings: StringReader;
  readonly #cards = new KeyCards(ReadCard);
  /** By the low bits of a string's index: the card that a reference to that string probably means. */
  readonly #cardsByIndex: ReadCard[] = Array.from({ length: INDEXED_CARDS }, () => this.#cards.root);
  /** The lane takes the values that have fewer containers around them than this. It is 0 when the lane is off. */
  depthLimit = 0;
  #payloadNumber = 0;
  /** The key that was read last, if it has no card. */
  #cardlessKey = "";

  constructor(decoder: Decoder) {
    this.decoder = decoder;
    this.input = decoder.input;
    this.objects = decoder.objects;
    this.strings = decoder.strings;
  }

  /** Call it after each payload. */
  reset(): void {
    // Cards link to each other, so one stale card in this table would keep the whole emptied cache alive.
    if (this.#cards.tidy()) this.#cardsByIndex.fill(this.#cards.root);
    this.#payloadNumber++;
    this.#cardlessKey = "";
  }

  /** Reads the next value and all it holds. */
  read(depth: number): unknown {
    return this.#value(this.input.offset, this.#cards.root, depth);
  }

  /** `owner` is the card of the nearest key above, and `depth` counts the containers around the value. */
  #value(at: number, owner: ReadCard, depth: number): unknown {
    const { input } = this;
    if (at + SCALAR_BYTES > input.end) return this.#handOver(at, depth);
    input.offset = at + 1;
    switch (input.view.getUint8(at)) {
      case Tag.Array:
        return depth < this.depthLimit ? this.#array(at, owner, depth) : this.#handOver(at, depth);
      case Tag.Object:
        return depth < this.depthLimit ? this.#object(at + 1, owner, depth + 1) : this.#handOver(at, depth);
      case Tag.String:
        return this.strings.readAt(at + 1);
      case Tag.Int32:
        input.offset = at + 5;
        return input.view.getInt32(at + 1, true);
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
      case Tag.Date:
        return this.decoder.rememberSince14(new Date(input.f64()));
      default:
        return this.#handOver(at, depth);
    }
  }

  #array(at: number, owner: ReadCard, depth: number): unknown {
    const { decoder } = this;
    const { view, bytes } = this.input;
    const length = view.getUint32(at + 1, true);
    if (!decoder.inheritance.hasNoElementsBelow(length) || !decoder.takeSlots(length)) return this.#handOver(at, depth);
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
    let at = offset | 0;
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

  #elements(offset: number, length: number, owner: ReadCard, depth: number): unknown[] {
    const { input } = this;
    const array: unknown[] = this.objects.add(new Array(length));
    for (let at = offset | 0; ; ) {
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

  /** Leaves the value at `at`, which has `depth` containers around it, to the general walker. The lane may get its children. */
  #handOver(at: number, depth: number): unknown {
    const { decoder } = this;
    this.input.offset = at;
    decoder.depth = depth;
    const value = readValue(decoder);
    finishContainers(decoder, depth);
    return value;
  }

  /** Leaves an array's named keys, and elements past its length, to the general walker. */
  #handOverRest(array: unknown[], at: number, depth: number): unknown[] {
    const { decoder } = this;
    this.input.offset = at;
    decoder.depth = depth;
    decoder.open(array, Phase.Elements);
    finishContainers(decoder, depth);
    return array;
  }

  /** `depth` counts this object too. */
  #object(offset: number, owner: ReadCard, depth: number): object {
    const { input, strings } = this;
    const { view, end } = input;
    const object = this.objects.add<Record<string, unknown>>({});
    let filling: Filling | undefined;
    for (let at = offset | 0, card = owner, count = 0; ; count++) {
      const header = at + 4 <= end ? view.getInt32(at, true) : input.i32At(at);
      if (header === Mark.End) {
        if (count > UNSAMPLED_MAX_KEYS && filling === undefined) this.#cards.keepSample(card, object);
        input.offset = at + 4;
        return object;
      }
      if (count === CARDED_MAX_KEYS) return this.#entries(filling ?? fillingOf(object), at, card, depth);
      let next =
        header === Mark.StringReference && at + 8 <= end ? this.#knownKey(view.getInt32(at + 4, true)) : undefined;
      if (next !== undefined) at += 4 + indexWidth(strings.size);
      else {
        next = this.#predictedKey(count === 0 ? card.first : card.next, at) ?? this.#key(card, count, at);
        at = input.offset;
      }
      if (next === undefined || next.isSpecial === true) {
        filling ??= fillingOf(object);
        this.#specialProperty(filling, next, card, at, depth);
        card = next ?? card;
        at = input.offset;
        continue;
      }
      card = next;
      // Integers and strings, the commonest values, are read here to save a call.
      const tag = at + 5 <= end ? view.getUint8(at) : 0;
      let value: unknown;
      if (tag === Tag.Int32) {
        value = view.getInt32(at + 1, true);
        at += 5;
      } else {
        value = tag === Tag.String ? strings.readAt(at + 1) : this.#value(at, card, depth);
        at = input.offset;
      }
      object[card.text] = value;
    }
  }

  /** Reads the rest of a dictionary, whose keys are not worth remembering. */
  #entries(filling: Filling, at: number, owner: ReadCard, depth: number): object {
    const { input, strings, decoder } = this;
    input.offset = at;
    for (let key = strings.readKey(); key !== undefined; key = strings.readKey())
      setProperty(filling, key, this.#value(input.offset, owner, depth), true, decoder);
    return filling.target;
  }

  /** Reads and stores the value of a key that a plain assignment will not do for. Without a card, the key is `#cardlessKey`. */
  #specialProperty(filling: Filling, card: ReadCard | undefined, before: ReadCard, at: number, depth: number): void {
    const key = card?.text ?? this.#cardlessKey;
    const value = this.#value(at, card ?? before, depth);
    if (card !== undefined && card.index >= 0) setElement(filling, card.index, value, this.decoder);
    else setProperty(filling, key, value, true, this.decoder);
  }

  /** The card of a key that this payload has had, as most keys are. `word` starts with the index of its string. */
  #knownKey(word: number): ReadCard | undefined {
    const { size } = this.strings;
    const index = size <= 0xff ? word & 0xff : size <= 0xffff ? word & 0xffff : word;
    const card = this.#cardsByIndex[index & (INDEXED_CARDS - 1)];
    return card.payloadNumber === this.#payloadNumber && card.stringIndex === index ? card : undefined;
  }

  /** Steps over a key that is written in full, without decoding it, if it is the `predicted` one. */
  #predictedKey(predicted: ReadCard | undefined, at: number): ReadCard | undefined {
    if (predicted === undefined) return undefined;
    const { input, strings } = this;
    const end = this.#cards.snippets.match(predicted.snippet, input.view, at, input.end);
    if (end === 0 || this.#adopt(predicted, strings.size) === false) return undefined;
    input.offset = end;
    strings.add(predicted.text);
    return predicted;
  }

  /** Steps over any key and returns its card. `count` keys came before it, the last with the card `context`. */
  #key(context: ReadCard, count: number, at: number): ReadCard | undefined {
    const { input, strings } = this;
    const header = input.i32At(at);
    if (header === Mark.StringReference) {
      input.offset = at + 4;
      const earlier = readIndex(input, "string", strings.size);
      return this.#cardOf(strings.items[earlier], earlier, context, count === 0);
    }
    const index = strings.size;
    const card = this.#cardOf(strings.readAt(at), index, context, count === 0);
    if (card === undefined) return undefined;
    strings.items[index] = card.text;
    // Cache the bytes only in their usual form. A Latin-1 key in UTF-16 is valid, but later payloads would not match.
    if (card.snippet === NO_SNIPPET && (header < 0 || !isLatin1(card.text)))
      card.snippet = this.#cards.snippets.add(input.view, at, input.offset - at);
    return card;
  }

  /** The key's card. If it gets none or is unsafe to assign, returns `undefined` and sets `#cardlessKey`. */
  #cardOf(key: string, stringIndex: number, context: ReadCard, isFirst: boolean): ReadCard | undefined {
    const card = this.#cards.after(context, key, isFirst);
    if (card !== undefined && this.#adopt(card, stringIndex)) return card;
    this.#cardlessKey = key;
    return undefined;
  }

  /** Ties a card to a string of this payload. Returns `false` if objects have come to inherit its key, which may be a setter. */
  #adopt(card: ReadCard, stringIndex: number): boolean {
    const isChecked = card.payloadNumber === this.#payloadNumber || this.decoder.inheritance.hasOnlyUsualNames(1);
    if (!isChecked && !card.isSpecial && hasOwn(Object.prototype, card.text)) return false;
    card.payloadNumber = this.#payloadNumber;
    card.stringIndex = stringIndex;
    this.#cardsByIndex[stringIndex & (INDEXED_CARDS - 1)] = card;
    return true;
  }
}
