import { NO_READ_HOOKS, type ReadHooks } from "../../../core/hooks.ts";
import { PayloadReader } from "../../../walk/payload-reader.ts";
import { Tag, Version } from "../tags.ts";
import type { Phase } from "./phase.ts";
import { readIndex, StringReader } from "./strings.ts";

/**
 * Thrown when a Uint8Array was made as a view of the input, and its store turns out to be shared with another value.
 * The payload is then read again with copies. No code of the caller's has run by then, so the caller notices nothing.
 */
export const STORE_IS_SHARED: unique symbol = /* @__PURE__ */ Symbol();

/**
 * The state of reading one payload in Bun's format. In its pool of objects, `undefined` stands for the store of the
 * view that comes next, which is made only if something refers to it.
 */
export abstract class Decoder extends PayloadReader<object | undefined, Phase> {
  readonly strings: StringReader = new StringReader(this.input);
  hooks: ReadHooks = NO_READ_HOOKS;
  version = 0;
  /** The total length of the RegExp patterns so far. */
  patternChars = 0;

  protected override reset(): void {
    super.reset();
    this.strings.reset();
    this.hooks = NO_READ_HOOKS;
    this.patternChars = 0;
  }

  readReference(): object {
    const { items, size } = this.objects;
    const index = readIndex(this.input, "object", size);
    if (items[index] !== undefined) return items[index];
    if (this.viewable !== undefined) throw STORE_IS_SHARED;
    return (items[index + 1] as Uint8Array).buffer;
  }

  /** Asks the hooks about a tag that the walker does not know. */
  delegate(tag: Tag): object {
    const at = this.input.offset - 1;
    const value = this.hooks.readClaimed(tag, this.input);
    const isStore = tag !== Tag.CryptoKey;
    if (value !== undefined) return isStore ? this.objects.add(value) : this.rememberSince14(value);
    if (tag === Tag.CryptoKey) this.input.fail("NEEDS_ASYNC", "use deserializeAsync to read a CryptoKey", at);
    return this.input.fail("MALFORMED", `invalid tag 0x${tag.toString(16)}`, at);
  }

  /** Pools an object of a type that version 13 keeps out of the pool. */
  rememberSince14<T extends object>(object: T): T {
    return this.version > Version.Legacy ? this.objects.add(object) : object;
  }
}
