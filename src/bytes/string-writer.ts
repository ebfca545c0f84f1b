import { Mark } from "../format/tags.ts";
import { StringPool } from "./string-pool.ts";
import { isLatin1, textCodec } from "./text.ts";
import type { Writer } from "./writer.ts";

/** Up to this length, copying by hand beats a native call (`npm run bench`: webhook, records). */
export const SHORT_MAX_CHARS = 32;
/** The most keys remembered between calls. A full cache takes no more, and is emptied after the call. */
export const MAX_KNOWN_KEYS = 2048;
const HASH_PRIME = 0x01000193;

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

/** Looks at ten characters, mostly near the end, where paths, URLs and counters differ. */
function sampledHash(text: string): number {
  const { length } = text;
  const stride = length >> 3;
  let hash = length;
  for (let i = 1; i <= 5; i++) {
    hash = Math.imul(hash ^ text.charCodeAt(length - i), HASH_PRIME);
    hash = Math.imul(hash ^ text.charCodeAt(length - 3 - i * (stride + 1)), HASH_PRIME);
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
    if (text.length <= SHORT_MAX_CHARS) this.#writeShort(text);
    else this.#writeLong(text);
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
    out.offset = at + 4 + key.text.length;
  }

  #writeUnknownKey(text: string): void {
    this.write(text);
    if (text.length > SHORT_MAX_CHARS || this.#knownKeys.size === MAX_KNOWN_KEYS || !isLatin1(text)) return;
    const words = [text.length | Mark.Latin1];
    for (let i = 0; i < text.length; i++) words[1 + (i >> 2)] |= text.charCodeAt(i) << (i * 8);
    this.#knownKeys.set(text, { text, hash: this.#hash, words, next: undefined, payload: -1, index: 0 });
  }

  #writeReference(index: number): void {
    this.#out.u32(Mark.StringReference);
    this.#out.index(index, this.#pool.size);
  }

  /** Hashes while it copies, on the bet that the string is new and Latin-1. A lost bet is overwritten. */
  #writeShort(text: string): void {
    const out = this.#out;
    const { length } = text;
    const at = out.reserve(4 + length * 2);
    const { bytes, view } = out;
    let hash = length;
    let bits = 0;
    for (let i = 0; i < length; i++) {
      const unit = text.charCodeAt(i);
      bytes[at + 4 + i] = unit;
      bits |= unit;
      hash = Math.imul(hash ^ unit, HASH_PRIME);
    }
    this.#hash = hash;
    const index = this.#pool.intern(text, hash);
    if (index >= 0) this.#writeReference(index);
    else if (bits <= 0xff) {
      view.setInt32(at, length | Mark.Latin1, true);
      out.offset = at + 4 + length;
    } else {
      view.setInt32(at, length, true);
      for (let i = 0; i < length; i++) view.setUint16(at + 4 + i * 2, text.charCodeAt(i), true);
      out.offset = at + 4 + length * 2;
    }
  }

  #writeLong(text: string): void {
    const index = this.#pool.intern(text, sampledHash(text));
    if (index >= 0) {
      this.#writeReference(index);
      return;
    }
    const out = this.#out;
    const narrow = isLatin1(text);
    const byteLength = narrow ? text.length : text.length * 2;
    out.u32(narrow ? text.length | Mark.Latin1 : text.length);
    const at = out.reserve(byteLength);
    if (narrow) textCodec.writeLatin1(out.bytes, at, text);
    else textCodec.writeUtf16(out.bytes, at, text);
    out.offset = at + byteLength;
  }
}
