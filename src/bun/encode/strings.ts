import { isLatin1, textCodec } from "../../bytes/text.ts";
import type { Writer } from "../../bytes/writer.ts";
import { indexWidth } from "../layout.ts";
import { Mark } from "../tags.ts";
import { mix, StringPool } from "./string-pool.ts";

/** Up to this length, copying by hand beats a native call (`npm run bench`: webhook, records). */
export const SHORT_MAX_CHARS = 32;
/** The most keys remembered between calls. A full cache takes no more, and is emptied after the call. */
export const MAX_KNOWN_KEYS = 2048;

/** A short Latin-1 property name, ready to write. */
interface KnownKey {
  readonly text: string;
  readonly hash: number;
  /** Its record, header included, padded to whole words. */
  readonly words: number[];
  /** The key that followed it last time. */
  next: KnownKey | undefined;
  /** The payload that `index` belongs to. */
  payload: number;
  index: number;
}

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

/** Writes strings: each in full the first time, and as a pool reference after that. */
export class StringWriter {
  readonly #out: Writer;
  readonly #pool = new StringPool();
  readonly #knownKeys = new Map<string, KnownKey>();
  #lastKey: KnownKey | undefined;
  #payload = 0;
  /** The hash of the short string written last. */
  #hash = 0;

  constructor(out: Writer) {
    this.#out = out;
  }

  /** Starts a new pool. Only property names outlive this. */
  reset(): void {
    this.#pool.reset();
    this.#payload++;
    if (this.#knownKeys.size < MAX_KNOWN_KEYS) return;
    this.#knownKeys.clear();
    this.#lastKey = undefined;
  }

  /** Layout: `u32` length with the Latin-1 bit, then the code units; or a reference. */
  write(text: string): void {
    const { length } = text;
    if (length <= SHORT_MAX_CHARS) this.#writeShort(text, length);
    else this.#writeLong(text, length);
  }

  /** Layout: `u32` 1 if absent; else `u32` 0 and the string. */
  writeOptional(text: unknown): void {
    const present = typeof text === "string";
    this.#out.u32(present ? 0 : 1);
    if (present) this.write(text);
  }

  /** The same bytes as `write`. Keys recur in the same order, so the last key predicts this one. */
  writeKey(text: string): void {
    let key = this.#lastKey?.next;
    if (key === undefined || key.text !== text) {
      key = this.#knownKeys.get(text);
      if (key === undefined) {
        this.#writeUnknownKey(text);
        return;
      }
      if (this.#lastKey !== undefined) this.#lastKey.next = key;
    }
    this.#lastKey = key;
    if (key.payload === this.#payload) this.#writeReference(key.index);
    else this.#writeKnownKey(key);
  }

  #writeKnownKey(key: KnownKey): void {
    const index = this.#pool.intern(key.text, key.hash);
    key.payload = this.#payload;
    key.index = index < 0 ? this.#pool.size - 1 : index;
    if (index >= 0) {
      this.#writeReference(index);
      return;
    }
    const out = this.#out;
    const at = out.reserve(SHORT_MAX_CHARS + 4);
    const { view } = out;
    const { words } = key;
    for (let i = 0; i < words.length; i++) view.setInt32(at + i * 4, words[i], true);
    out.offset = at + 4 + (words[0] & 0xff);
  }

  #writeUnknownKey(text: string): void {
    this.write(text);
    if (text.length > SHORT_MAX_CHARS || this.#knownKeys.size === MAX_KNOWN_KEYS || !isLatin1(text)) return;
    const words = [text.length | Mark.Latin1];
    for (let i = 0; i < text.length; i++) words[1 + (i >> 2)] |= String.prototype.charCodeAt.call(text, i) << (i * 8);
    this.#knownKeys.set(text, { text, hash: this.#hash, words, next: undefined, payload: -1, index: 0 });
  }

  /** `u32` and `Writer#index` in one step, since most keys end up here. */
  #writeReference(index: number): void {
    const out = this.#out;
    const at = out.reserve(8);
    const { view } = out;
    view.setInt32(at, Mark.StringReference, true);
    view.setInt32(at + 4, index, true);
    out.offset = at + 4 + indexWidth(this.#pool.size);
  }

  /** Hashes while it copies, on the bet that the string is new. If it is not, a reference overwrites the copy. */
  #writeShort(text: string, length: number): void {
    const out = this.#out;
    const at = out.reserve(8 + length * 2);
    const narrow = this.#copyLatin1(text, length, at + 4);
    if (!narrow) this.#copyUtf16(text, length, at + 4);
    const index = this.#pool.intern(text, this.#hash);
    if (index >= 0) this.#writeReference(index);
    else {
      out.view.setInt32(at, narrow ? length | Mark.Latin1 : length, true);
      out.offset = at + 4 + (narrow ? length : length * 2);
    }
  }

  /** Stores four characters at a time. Gives up at the first that is not Latin-1. */
  #copyLatin1(text: string, length: number, at: number): boolean {
    const { view } = this.#out;
    let hash = length;
    for (let i = 0; i < length; i += 4) {
      const a = String.prototype.charCodeAt.call(text, i);
      const b = i + 1 < length ? String.prototype.charCodeAt.call(text, i + 1) : 0;
      const c = i + 2 < length ? String.prototype.charCodeAt.call(text, i + 2) : 0;
      const d = i + 3 < length ? String.prototype.charCodeAt.call(text, i + 3) : 0;
      if ((a | b | c | d) > 0xff) return false;
      const word = a | (b << 8) | (c << 16) | (d << 24);
      view.setInt32(at + i, word, true);
      hash = mix(hash, word);
    }
    this.#hash = hash;
    return true;
  }

  #copyUtf16(text: string, length: number, at: number): void {
    const { view } = this.#out;
    let hash = length;
    for (let i = 0; i < length; i++) {
      const unit = String.prototype.charCodeAt.call(text, i);
      view.setUint16(at + i * 2, unit, true);
      hash = mix(hash, unit);
    }
    this.#hash = hash;
  }

  #writeLong(text: string, length: number): void {
    const index = this.#pool.intern(text, sampledHash(text, length));
    if (index >= 0) {
      this.#writeReference(index);
      return;
    }
    const out = this.#out;
    const narrow = isLatin1(text);
    const byteLength = narrow ? length : length * 2;
    out.u32(narrow ? length | Mark.Latin1 : length);
    const at = out.reserve(byteLength);
    if (narrow) textCodec.writeLatin1(out.bytes, at, text, byteLength);
    else textCodec.writeUtf16(out.bytes, at, text, byteLength);
    out.offset = at + byteLength;
  }
}
