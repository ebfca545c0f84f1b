import type { Filling } from "../../../values/construct.ts";
import { carriedObject, KEY_NEEDS_ASYNC, PayloadReader } from "../../../walk/payload-reader.ts";
import { Tag, Version } from "../tags.ts";
import { type Extras, NO_EXTRAS } from "./extras.ts";
import { readIndex, StringReader } from "./strings.ts";

/**
 * Thrown when a Uint8Array was made as a view of the input, and its store turns out to be shared with another value.
 * The payload is then read again with copies. No code of the caller's has run by then, so the caller notices nothing.
 */
export const STORE_IS_SHARED: unique symbol = /* @__PURE__ */ Symbol();

const CARRIED_TAGS: readonly Tag[] = [Tag.CarriedObject, Tag.TransferredBuffer, Tag.SharedBuffer];

/** What an open container expects next. */
export enum Phase {
  /** The properties of a plain object, or those that follow the contents of an array, Map or Set. */
  Properties,
  Elements,
  MapKey,
  MapValue,
  Members,
  Cause,
  /** An Error has its cause, and is closed once the cause is complete. */
  Done,
}

/** One level of the general walker's stack: a container that is being filled. */
export interface ReadLevel extends Filling {
  phase: Phase;
  /** An array's declared length. */
  length: number;
  /** The Map key that waits for its value. */
  mapKey: unknown;
  readonly parent: ReadLevel | undefined;
}

/**
 * The state of reading one payload in Bun's format. In its pool of objects, `undefined` stands for the ArrayBuffer of
 * the Uint8Array in the next entry. Asking for that buffer is costly, so it is done only if something refers to it.
 */
export abstract class Decoder extends PayloadReader<object | undefined> {
  readonly strings: StringReader = new StringReader(this.input);
  extras: Extras = NO_EXTRAS;
  version = 0;
  /** The total length of the RegExp patterns so far. */
  patternChars = 0;
  /** How many containers are open, and the innermost one that the general walker has a level for. */
  depth = 0;
  top: ReadLevel | undefined;

  /** Reads the next value for the general walker. A container may be returned empty, with a level that will fill it. */
  abstract readChild(): unknown;

  override reset(): void {
    super.reset();
    this.strings.reset();
    this.extras = NO_EXTRAS;
    this.top = undefined;
    this.depth = this.patternChars = 0;
  }

  open(target: object, phase: Phase): ReadLevel {
    if (this.depth++ >= this.maxDepth) this.failTooDeep();
    this.top = {
      target,
      phase,
      slotCount: 0,
      isSparse: false,
      length: 0,
      mapKey: undefined,
      parent: this.top,
    };
    return this.top;
  }

  close(): void {
    this.depth--;
    this.top = this.top?.parent;
  }

  readReference(): object {
    const { items, size } = this.objects;
    const index = readIndex(this.input, "object", size);
    if (items[index] !== undefined) return items[index];
    if (this.viewable !== undefined) throw STORE_IS_SHARED;
    return (items[index + 1] as Uint8Array).buffer;
  }

  /** Reads a CryptoKey or a carried object with the help of `extras`. Any other tag is invalid. */
  delegate(tag: Tag): object {
    const { input } = this;
    const { carried, readKey } = this.extras;
    const at = input.offset - 1;
    if (tag === Tag.CryptoKey)
      return this.rememberSince14(readKey?.(input) ?? input.fail("NEEDS_ASYNC", KEY_NEEDS_ASYNC, at));
    if (carried === undefined || !CARRIED_TAGS.includes(tag))
      return input.fail("MALFORMED", `invalid tag 0x${tag.toString(16)}`, at);
    return this.objects.add(carriedObject(carried, input.u32(), at + 1));
  }

  /** Pools an object of a type that version 13 keeps out of the pool. */
  rememberSince14<T extends object>(object: T): T {
    return this.version > Version.Legacy ? this.objects.add(object) : object;
  }
}
