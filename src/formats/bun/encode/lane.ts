// The fast lane writes plain objects, arrays, Dates and primitives, by recursion. Each method takes the write position
// and returns the new one, which keeps the position in a register. At any other value, or when it needs more room, the
// lane pauses: each call on the way out leaves a level on the trail, and the general walker takes one step. The lane
// then resumes from the levels. So no getter runs twice, and a refusal always comes from a walker that knows the path.
// Three habits suit V8. Some booleans are compared with `true` or `false`, which is faster than testing a field for truth.
// A position gets `| 0`, which keeps it a machine integer. And keys are compared with `Object.is`, which does not read
// two strings that are the same one.

import { lengthOf } from "../../../bytes/text.ts";
import { putDouble, SLACK_BYTES } from "../../../bytes/writer.ts";
import { hasOwn } from "../../../core/intrinsics.ts";
import { MAX_BYTES } from "../../../core/options.ts";
import { NO_KEYS, namedKeysOf } from "../../../values/array-keys.ts";
import { mayBeInherited } from "../../../values/inheritance.ts";
import { CARD_MAX_CHARS, CARDED_MAX_KEYS, KeyCards } from "../../../values/key-cards.ts";
import { Kind, kindOf, looksLikeDate, looksOrdinary } from "../../../values/kinds.ts";
import type { PayloadWriter } from "../../../walk/payload-writer.ts";
import { LANE_DEPTH } from "../layout.ts";
import { Mark, Tag } from "../tags.ts";
import { newLevel, Phase, type WriteLevel } from "./level.ts";
import { type StringWriter, WriteCard } from "./strings.ts";

/** Returns the offset after the number. */
export function putNumber(view: DataView, at: number, value: number): number {
  const integer = value | 0;
  if (integer !== value || (integer === 0 && 1 / value < 0)) {
    if (Number.isNaN(value)) return putDouble(view, at, Tag.Double, value);
    // This repeats `putDouble`, because a call that is not inlined would box the number.
    view.setUint8(at, Tag.Double);
    view.setFloat64(at + 1, value, true);
    return at + 9;
  }
  // Zero and one are a tag alone. Choosing without a branch is faster, as data mixes them with other integers.
  const isTagAlone = integer >>> 1 === 0;
  // The tag is computed first, because V8 does not inline a DataView method with this expression as its argument.
  const tag = isTagAlone ? Tag.Zero + integer : Tag.Int32;
  view.setUint8(at, tag);
  view.setInt32(at + 1, integer, true);
  return at + (isTagAlone ? 1 : 5);
}

/** Returns the offset after a BigInt of up to one word, or 0 for a longer one, of which nothing is written. */
function putSmallBigInt(view: DataView, at: number, value: bigint): number {
  const magnitude = value < 0n ? -value : value;
  if (magnitude > 0xffff_ffff_ffff_ffffn) return 0;
  view.setUint8(at, Tag.BigInt);
  view.setUint8(at + 1, value < 0n ? 1 : 0);
  view.setUint32(at + 2, value === 0n ? 0 : 1, true);
  view.setBigUint64(at + 6, magnitude, true);
  return at + (value === 0n ? 6 : 14);
}

/** What a method returns in place of a write position once the lane has paused. */
const PAUSED = -1;
/** In a tree, the lane stops after this many bytes, so that the general walker gets to look for a cycle. */
const TREE_STRETCH_BYTES = 0x1_0000;

/** Where the lane stopped, which says what the general walker does next. */
export enum LaneStop {
  /** The lane wrote the rest of the container that it was given. */
  Finished,
  /** The general walker is to write the next child of the innermost container, or its end. */
  BetweenChildren,
  /** The lane wrote a child's key or index, and the general walker is to write the child. */
  AtChild,
}

/** What the lane needs of the encoder that owns it. */
interface LaneOwner extends PayloadWriter<WriteLevel> {
  readonly strings: StringWriter;
  putReference(index: number, at: number): number;
}

export class Lane {
  // These are only declared here, because V8 checks the type at each use of a field that starts as `undefined`.
  declare private readonly encoder: LaneOwner;
  declare private readonly out: LaneOwner["out"];
  declare private readonly objects: LaneOwner["objects"];
  declare private readonly strings: StringWriter;
  declare private readonly inheritance: LaneOwner["inheritance"];
  readonly #cards = new KeyCards(WriteCard);
  #isTree = false;
  /** A container at this depth is left to the general walker. */
  #depthLimit = 0;
  /** The lane pauses past this offset. */
  #offsetLimit = 0;
  /** The value that the lane paused at, if it did at one. Its key or index is written already. */
  child: unknown;

  constructor(encoder: LaneOwner) {
    this.encoder = encoder;
    this.out = encoder.out;
    this.inheritance = encoder.inheritance;
    this.objects = encoder.objects;
    this.strings = encoder.strings;
  }

  /** Call it after each payload. */
  reset(): void {
    this.#cards.tidy();
    this.child = undefined;
  }

  /** Writes the root value, as far as the lane can. At a root that the lane does not take, it stops with an empty trail. */
  start(root: object): LaneStop {
    this.#prepare(0);
    return this.#stop(this.#object(root, this.out.offset, this.#cards.root, 0));
  }

  /** Goes on with the innermost open container, as far as the lane can. */
  resume(): LaneStop {
    const { trail } = this.encoder;
    const { source, phase, keys, index, length, card = this.#cards.root } = trail.top;
    if (phase !== Phase.Properties && phase !== Phase.Elements) return LaneStop.BetweenChildren;
    const { offset } = this.out;
    const depth = trail.depth - 1;
    this.#prepare(depth);
    if (offset > this.#offsetLimit) return LaneStop.BetweenChildren;
    trail.pop();
    return this.#stop(
      phase === Phase.Properties
        ? this.#properties(source, keys, index, card, offset, depth)
        : this.#elements(source as unknown[], Object.getPrototypeOf(source), length, index, card, offset, depth),
    );
  }

  #prepare(depth: number): void {
    const { encoder } = this;
    this.child = undefined;
    this.#isTree = encoder.settings.tree;
    this.#depthLimit = Math.min(depth + LANE_DEPTH, encoder.trail.room);
    this.#offsetLimit = Math.min(encoder.out.limit, MAX_BYTES) - SLACK_BYTES;
    if (this.#isTree) this.#offsetLimit = Math.min(this.#offsetLimit, encoder.out.offset + TREE_STRETCH_BYTES);
  }

  #stop(end: number): LaneStop {
    if (end < 0) return this.child === undefined ? LaneStop.BetweenChildren : LaneStop.AtChild;
    this.out.offset = end;
    return LaneStop.Finished;
  }

  /** Pauses at a value whose key or index ends at `at`. */
  #pauseAt(value: unknown, at: number): number {
    this.child = value;
    this.out.offset = at;
    return PAUSED;
  }

  /** Pauses between two children of the container of `level`, of which `index` were started. */
  #pauseBetween(level: WriteLevel, index: number, card: WriteCard, at: number, depth: number): number {
    this.out.offset = at;
    return this.#leave(level, index, card, depth);
  }

  /** Puts the level of an unfinished container on the trail. */
  #leave(level: WriteLevel, index: number, card: WriteCard, depth: number): number {
    const last = Math.max(index - 1, 0);
    level.step = last < level.keys.length ? level.keys[last] : last;
    level.index = index;
    level.card = card;
    this.encoder.trail.put(level, depth);
    return PAUSED;
  }

  /** Writes any value but a string or number. `owner` is the card of the nearest key above, and `depth` counts the containers around the value. */
  #other(value: unknown, at: number, owner: WriteCard, depth: number): number {
    if (typeof value === "object" && value !== null) return this.#object(value, at, owner, depth);
    let tag: Tag;
    if (value === null) tag = Tag.Null;
    else if (value === true) tag = Tag.True;
    else if (value === false) tag = Tag.False;
    else if (value === undefined) tag = Tag.Undefined;
    else if (typeof value === "bigint") return putSmallBigInt(this.out.view, at, value) || this.#pauseAt(value, at);
    else return this.#pauseAt(value, at);
    this.out.view.setUint8(at, tag);
    return at + 1;
  }

  /** Whether a string needs more room than the lane has at `at`. One as short as a cached key always fits the slack. */
  #overflows(length: number, at: number): boolean {
    return length > CARD_MAX_CHARS && at + 2 * length > this.#offsetLimit;
  }

  #string(text: string, at: number, owner: WriteCard): number {
    const length = lengthOf(text);
    if (this.#overflows(length, at)) return this.#pauseAt(text, at);
    this.out.view.setUint8(at, length === 0 ? Tag.EmptyString : Tag.String);
    return length === 0 ? at + 1 : this.strings.put(text, length, at + 1, this.#isTree === false, owner);
  }

  /** Writes a reference and returns its end if `object` is in the pool. Otherwise adds the object and returns 0. */
  #referTo(object: object, at: number): number {
    const { objects } = this;
    if (this.#isTree === true) {
      objects.skip();
      return 0;
    }
    const index = objects.intern(object);
    return index < 0 ? 0 : this.encoder.putReference(index, at);
  }

  #object(value: object, at: number, owner: WriteCard, depth: number): number {
    if (depth >= this.#depthLimit) return this.#pauseAt(value, at);
    if (Array.isArray(value)) return this.#referTo(value, at) || this.#array(value, at, owner, depth);
    if (ArrayBuffer.isView(value)) return this.#pauseAt(value, at);
    if (looksOrdinary(value)) return this.#referTo(value, at) || this.#record(value, at, owner, depth);
    if (!looksLikeDate(value)) return this.#pauseAt(value, at);
    return this.#referTo(value, at) || putDouble(this.out.view, at, Tag.Date, Date.prototype.getTime.call(value));
  }

  #array(array: unknown[], at: number, owner: WriteCard, depth: number): number {
    const { length } = array;
    // Get the prototype here: having just checked the array's layout to read `length`, V8 knows it without a lookup.
    const prototype = Object.getPrototypeOf(array);
    const { view } = this.out;
    view.setUint8(at, Tag.Array);
    view.setUint32(at + 1, length, true);
    return this.#elements(array, prototype, length, 0, owner, at + 5, depth);
  }

  #record(object: object, at: number, owner: WriteCard, depth: number): number {
    const keys = Object.keys(object);
    // An object without keys may be something else in disguise.
    if (keys.length === 0 && kindOf(object) !== Kind.Object) {
      this.objects.dropLast(object);
      return this.#pauseAt(object, at);
    }
    this.out.view.setUint8(at, Tag.Object);
    return this.#properties(object, keys, 0, owner, at + 1, depth);
  }

  /** Writes the keys from `from` on, and the end mark. `start` is the card of the key before them, or else of the key above. */
  #properties(
    object: object,
    keys: readonly string[],
    from: number,
    start: WriteCard,
    offset: number,
    depth: number,
  ): number {
    const { strings } = this;
    const { length } = keys;
    if (length > CARDED_MAX_KEYS) return this.#entries(object, keys, from, start, offset, depth);
    const { snippets } = this.#cards;
    const inheritsUsualNames = this.inheritance.inheritsUsualNames(object, length);
    for (let i = from | 0, at = offset | 0, card = start; ; i++) {
      if (at > this.#offsetLimit) return this.#entries(object, keys, i, card, at, depth);
      if (i === length) return this.#end(at);
      const key = keys[i];
      let next = i === 0 ? card.first : card.next;
      if (next === undefined || !Object.is(next.text, key)) {
        next = this.#cards.after(card, key, i === 0);
        if (next === undefined) return this.#entries(object, keys, i, card, at, depth);
      }
      // A getter may have deleted this key. If the key cannot be inherited, only an `undefined` value needs the check.
      const mayInherit = !inheritsUsualNames || next.isSpecial === true;
      if (mayInherit && i > 0 && !hasOwn(object, key)) continue;
      const child = (object as Record<string, unknown>)[key];
      if (child === undefined && !mayInherit && !hasOwn(object, key)) continue;
      card = next;
      let end = strings.putKey(next, snippets, at);
      if (typeof child === "string") end = this.#string(child, end, card);
      else if (typeof child === "number") end = putNumber(this.out.view, end, child);
      else end = this.#other(child, end, card, depth + 1);
      if (end < 0) return this.#leave(newLevel(object, Phase.Properties, keys), i + 1, card, depth);
      at = end | 0;
    }
  }

  /** Does what `#properties` does for keys that have no card, such as those of a dictionary. */
  #entries(
    object: object,
    keys: readonly string[],
    from: number,
    card: WriteCard,
    offset: number,
    depth: number,
  ): number {
    const { length } = keys;
    const isPooled = length <= CARDED_MAX_KEYS || this.#isTree === false;
    const inheritsUsualNames = this.inheritance.inheritsUsualNames(object, length);
    for (let i = from | 0, at = offset | 0; ; i++) {
      const key = i < length ? keys[i] : "";
      const keyLength = lengthOf(key);
      if (at > this.#offsetLimit || this.#overflows(keyLength, at))
        return this.#pauseBetween(newLevel(object, Phase.Properties, keys), i, card, at, depth);
      if (i === length) return this.#end(at);
      const mayInherit = !inheritsUsualNames || mayBeInherited(keyLength);
      if (mayInherit && i > 0 && !hasOwn(object, key)) continue;
      const child = (object as Record<string, unknown>)[key];
      if (child === undefined && !mayInherit && !hasOwn(object, key)) continue;
      let end = this.strings.put(key, keyLength, at, isPooled, undefined);
      if (typeof child === "string") end = this.#string(child, end, card);
      else if (typeof child === "number") end = putNumber(this.out.view, end, child);
      else end = this.#other(child, end, card, depth + 1);
      if (end < 0) return this.#leave(newLevel(object, Phase.Properties, keys), i + 1, card, depth);
      at = end | 0;
    }
  }

  /** Writes the elements from `from` on, and the end mark. Holes and named keys are left to the general walker. */
  #elements(
    array: unknown[],
    prototype: unknown,
    length: number,
    from: number,
    owner: WriteCard,
    offset: number,
    depth: number,
  ): number {
    if (this.inheritance.showsHoles(prototype, length) === false)
      return this.#pauseBetween(newLevel(array, Phase.ScatteredElements, NO_KEYS, length), from, owner, offset, depth);
    for (let i = from | 0, at = offset | 0; ; i++) {
      if (at > this.#offsetLimit)
        return this.#pauseBetween(newLevel(array, Phase.Elements, NO_KEYS, length), i, owner, at, depth);
      if (i === length || !(i in array)) {
        if (i === length && (this.#isTree === true || namedKeysOf(array, length).length === 0)) return this.#end(at);
        return this.#pauseBetween(newLevel(array, Phase.ScatteredElements, NO_KEYS, length), i, owner, at, depth);
      }
      const child = array[i];
      const { view } = this.out;
      view.setInt32(at, i, true);
      let end: number;
      if (typeof child === "number") end = putNumber(view, at + 4, child);
      else if (typeof child === "string") end = this.#string(child, at + 4, owner);
      else end = this.#other(child, at + 4, owner, depth + 1);
      if (end < 0) return this.#leave(newLevel(array, Phase.Elements, NO_KEYS, length), i + 1, owner, depth);
      at = end | 0;
    }
  }

  #end(at: number): number {
    this.out.view.setInt32(at, Mark.End, true);
    return at + 4;
  }
}
