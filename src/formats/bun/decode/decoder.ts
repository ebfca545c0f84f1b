import { OneGoReader } from "../../../walk/one-go-reader.ts";
import { carriedObject, KEY_NEEDS_ASYNC } from "../../../walk/payload-reader.ts";
import { Tag, Version } from "../tags.ts";
import type { Extras } from "./extras.ts";
import { NO_EXTRAS } from "./extras.ts";
import type { Phase } from "./phase.ts";
import { readIndex, StringReader } from "./strings.ts";

/**
 * Thrown when a Uint8Array was made as a view of the input, and its store turns out to be shared with another value.
 * The payload is then read again with copies. No code of the caller's has run by then, so the caller notices nothing.
 */
export const STORE_IS_SHARED: unique symbol = /* @__PURE__ */ Symbol();

const CARRIED_TAGS: readonly Tag[] = [Tag.CarriedObject, Tag.TransferredBuffer, Tag.SharedBuffer];

/**
 * The state of reading one payload in Bun's format. In its pool of objects, `undefined` stands for the store of the
 * view that comes next, which is made only if something refers to it.
 */
export abstract class Decoder extends OneGoReader<object | undefined, Phase> {
  readonly strings: StringReader = new StringReader(this.input);
  extras: Extras = NO_EXTRAS;
  version = 0;
  /** The total length of the RegExp patterns so far. */
  patternChars = 0;

  override reset(): void {
    super.reset();
    this.strings.reset();
    this.extras = NO_EXTRAS;
    this.patternChars = 0;
  }

  readReference(): object {
    const { items, size } = this.objects;
    const index = readIndex(this.input, "object", size);
    if (items[index] !== undefined) return items[index];
    if (this.viewable !== undefined) throw STORE_IS_SHARED;
    return (items[index + 1] as Uint8Array).buffer;
  }

  /** Reads a record that only the caller's extras can make something of. */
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
