import { NO_SNIPPET, type Snippets } from "../../../bytes/snippets.ts";
import { lengthOf, mix, putLatin1, putUtf16 } from "../../../bytes/text.ts";
import type { Writer } from "../../../bytes/writer.ts";
import { KeyCard } from "../../../values/key-cards.ts";
import { indexWidth } from "../layout.ts";
import { Mark } from "../tags.ts";
import { NATIVE_HASH_MAX_CHARS, StringPool } from "./string-pool.ts";

/** Up to this length, copying by hand beats a native call (`npm run bench`: webhook, records). */
export const SHORT_MAX_CHARS = 32;

/** Looks at six characters, mostly near the end, where paths, URLs and counters differ. */
function sampledHash(text: string, length: number): number {
  let hash = length;
  for (let i = 1; i <= 3; i++) {
    const near = String.prototype.charCodeAt.call(text, length - i);
    const far = String.prototype.charCodeAt.call(text, length - 2 - i * ((length >> 3) + 1));
    hash = mix(hash, near | (far << 16));
  }
  return hash;
}

/** What the writer remembers about a key. */
export class WriteCard extends KeyCard {
  /** Set only on a lead card, along with its `record`: the hash of the key. */
  hash = 0;
  /** `stringIndex` is the key's index in the string pool, and is valid only while this equals the pool's number. */
  poolNumber = -1;
  stringIndex = 0;
  /** The index of the last string under this key if that was a repeat, or else -1. It is only a guess at the next. */
  lastRepeat = -1;
}

/**
 * Writes strings: each in full the first time, and as a pool reference after that.
 * A `put` method takes an offset that is not past the writer's limit, and returns the offset after what it wrote.
 */
export class StringWriter extends StringPool {
  /** This number goes up whenever the indices that cards remember stop being valid. */
  #poolNumber = 0;
  declare private readonly out: Writer;
  /** The hash of the short string written last. */
  #hash = 0;

  constructor(out: Writer) {
    super();
    this.out = out;
  }

  /** Starts a new pool. */
  override reset(): void {
    super.reset();
    this.#poolNumber++;
  }

  /** Layout: `u32` length with the Latin-1 bit, then the code units; or a reference, if it `isPooled`. */
  write(text: string, isPooled: boolean = true): void {
    const { out } = this;
    out.offset = this.put(text, lengthOf(text), out.reserve(0), isPooled, undefined);
  }

  /** Layout: `u32` 1 if absent; else `u32` 0 and the string. */
  writeOptional(text: string | undefined): void {
    const present = text !== undefined;
    this.out.u32(present ? 0 : 1);
    if (present) this.write(text);
  }

  /**
   * A string that is not `isPooled` uses up an index, but is neither looked up nor remembered. `owner` is the card of
   * the key above. Its value is often the same string as last time, so that guess is tried before hashing.
   */
  put(text: string, length: number, at: number, isPooled: boolean, owner: WriteCard | undefined): number {
    if (length > SHORT_MAX_CHARS) return this.#putLong(text, length, at, isPooled);
    let index = isPooled === true && owner !== undefined ? owner.lastRepeat : -1;
    if (index < 0 || index >= this.size || this.items[index] !== text) {
      // The string is hashed while it is copied, on the bet that it is new. If it is not, a reference overwrites the copy.
      const end = this.#putShort(text, length, at);
      index = isPooled === true ? this.intern(text, this.#hash) : this.#skip();
      if (owner !== undefined) owner.lastRepeat = index;
      if (index < 0) return end;
    }
    return this.putReference(index, at);
  }

  #skip(): number {
    this.add(undefined);
    return -1;
  }

  putReference(index: number, at: number): number {
    const { view } = this.out;
    view.setInt32(at, Mark.StringReference, true);
    view.setInt32(at + 4, index, true);
    return at + 4 + indexWidth(this.size);
  }

  /** Writes the same bytes as `put`, from what the key's card remembers. */
  putKey(card: WriteCard, snippets: Snippets, at: number): number {
    return card.poolNumber === this.#poolNumber
      ? this.putReference(card.stringIndex, at)
      : this.#putNewKey(card, snippets, at);
  }

  #putNewKey(card: WriteCard, snippets: Snippets, at: number): number {
    const { lead } = card;
    const end =
      lead.poolNumber === this.#poolNumber
        ? this.putReference(lead.stringIndex, at)
        : this.#putLead(lead, snippets, at);
    card.poolNumber = this.#poolNumber;
    card.stringIndex = lead.stringIndex;
    return end;
  }

  #putLead(lead: WriteCard, snippets: Snippets, at: number): number {
    const { text } = lead;
    if (lead.snippet === NO_SNIPPET) {
      lead.snippet = snippets.add(this.out.view, at, this.#putShort(text, text.length, at) - at);
      lead.hash = text.length > SHORT_MAX_CHARS ? sampledHash(text, text.length) : this.#hash;
    }
    const index = this.intern(text, lead.hash);
    lead.poolNumber = this.#poolNumber;
    lead.stringIndex = index < 0 ? this.size - 1 : index;
    return index < 0 ? snippets.put(lead.snippet, this.out.view, at) : this.putReference(index, at);
  }

  /** Stores four characters at a time, as Latin-1, and starts again if one turns out not to be. */
  #putShort(text: string, length: number, at: number): number {
    const { view } = this.out;
    let hash = length;
    let bits = 0;
    let i = 0;
    for (; i + 4 <= length; i += 4) {
      const a = String.prototype.charCodeAt.call(text, i);
      const b = String.prototype.charCodeAt.call(text, i + 1);
      const c = String.prototype.charCodeAt.call(text, i + 2);
      const d = String.prototype.charCodeAt.call(text, i + 3);
      bits |= a | b | c | d;
      if (bits > 0xff) return this.#putShortUtf16(text, length, at);
      const word = a | (b << 8) | (c << 16) | (d << 24);
      view.setInt32(at + 4 + i, word, true);
      hash = mix(hash, word);
    }
    let last = 0;
    for (let k = i; k < length; k++) {
      const unit = String.prototype.charCodeAt.call(text, k);
      bits |= unit;
      last |= unit << (k << 3);
    }
    if (bits > 0xff) return this.#putShortUtf16(text, length, at);
    view.setInt32(at, length | Mark.Latin1, true);
    view.setInt32(at + 4 + i, last, true);
    // The hash is cut to thirty bits, which the engine keeps unboxed.
    this.#hash = mix(hash, last) >> 2;
    return at + 4 + length;
  }

  #putShortUtf16(text: string, length: number, at: number): number {
    const { view } = this.out;
    let hash = length;
    view.setInt32(at, length, true);
    for (let i = 0; i < length; i++) {
      const unit = String.prototype.charCodeAt.call(text, i);
      view.setUint16(at + 4 + i * 2, unit, true);
      hash = mix(hash, unit);
    }
    this.#hash = hash >> 2;
    return at + 4 + length * 2;
  }

  #internLong(text: string, length: number): number {
    return length > NATIVE_HASH_MAX_CHARS ? this.internGiant(text) : this.intern(text, sampledHash(text, length));
  }

  #putLong(text: string, length: number, at: number, isPooled: boolean): number {
    const index = isPooled ? this.#internLong(text, length) : this.#skip();
    if (index >= 0) return this.putReference(index, at);
    const { out } = this;
    if (at + length > out.limit) out.grow(at + length);
    if (putLatin1(out, at + 4, text, length)) {
      out.view.setInt32(at, length | Mark.Latin1, true);
      return at + 4 + length;
    }
    if (at + 2 * length > out.limit) out.grow(at + 2 * length);
    out.view.setInt32(at, length, true);
    putUtf16(out, at + 4, text, length);
    return at + 4 + 2 * length;
  }
}
