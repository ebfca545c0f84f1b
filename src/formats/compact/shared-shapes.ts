// The shapes that the messages of one stream, channel or live response share. They are declared apart from the messages,
// so a message that cannot be written, or that the reader passes over, takes nothing with it that later ones need.
// A declaration is the JSON text of an array: the number of its first shape, and then the keys of each, or
// its name if both ends know it.

import { DecodeError } from "../../core/errors.ts";
import type { ReceivedShapes, SentShapes } from "../../core/format.ts";
import { attempt, isObject, ownData } from "../../values/properties.ts";
import { isShape } from "./known-shapes.ts";
import { KEY_MAX_CHARS, MAX_SENT_KEYS, MAX_SENT_SHAPES, SHAPE_MAX_KEYS } from "./layout.ts";

/** JSON takes at most six bytes for a character, and three around a key. */
export const MAX_DECLARATION_BYTES: number = MAX_SENT_KEYS * (6 * KEY_MAX_CHARS + 3) + 3 * MAX_SENT_SHAPES + 8;

export class ShapeSender implements SentShapes {
  readonly #ids = new Map<string, number>();
  #undeclared: string[] = [];
  #keyCount = 0;
  #isFull = false;

  idOf(name: string, keys: readonly string[]): number {
    const known = this.#ids.get(name);
    if (known !== undefined) return known;
    this.#isFull ||= this.#ids.size === MAX_SENT_SHAPES || this.#keyCount + keys.length > MAX_SENT_KEYS;
    if (this.#isFull) return -1;
    this.#keyCount += keys.length;
    this.#undeclared.push(name);
    return this.#ids.set(name, this.#ids.size).size - 1;
  }

  /** Empties a full table to make room for new shapes. Call it only when every written message has been sent. */
  restartIfFull(): void {
    if (!this.#isFull) return;
    this.#ids.clear();
    this.#undeclared = [];
    this.#keyCount = 0;
    this.#isFull = false;
  }

  /** The declaration that must be sent before the messages written so far, if they need one. */
  takeDeclaration(): Uint8Array | undefined {
    if (this.#undeclared.length === 0) return undefined;
    const first = this.#ids.size - this.#undeclared.length;
    return new TextEncoder().encode(`[${first},${this.#undeclared.splice(0).join()}]`);
  }
}

function isNameOrShape(entry: unknown): entry is ReceivedShapes[number] {
  if (!isObject(entry) || Array.isArray(entry)) return isShape(entry);
  const [length, hash] = [ownData(entry, "length"), ownData(entry, "hash")];
  const isUpTo = (value: unknown, max: number): boolean =>
    typeof value === "number" && value >>> 0 === value && value <= max;
  return Object.keys(entry).length === 2 && isUpTo(length, SHAPE_MAX_KEYS) && isUpTo(hash, 0xffff_ffff);
}

export class ShapeReceiver {
  /** A restart replaces this array and never empties it, so a message can still be read later with the old one. */
  shapes: ReceivedShapes[number][] = [];
  #keyCount = 0;

  /** Takes in a declaration that is at `offset` in its stream. One that starts at 0 takes the place of all before it. */
  declare(bytes: Uint8Array, offset: number): void {
    const parsed = attempt((): unknown => JSON.parse(new TextDecoder().decode(bytes.slice())));
    const [first, ...added]: unknown[] = Array.isArray(parsed) ? parsed : [];
    if (first === 0) [this.shapes, this.#keyCount] = [[], 0];
    const fits = first === this.shapes.length && first + added.length <= MAX_SENT_SHAPES && added.every(isNameOrShape);
    this.#keyCount += fits ? added.reduce((sum, { length }) => sum + length, 0) : Infinity;
    if (this.#keyCount > MAX_SENT_KEYS) throw new DecodeError("MALFORMED", "invalid declaration of shapes", offset);
    this.shapes.push(...(added as ReceivedShapes));
  }
}
