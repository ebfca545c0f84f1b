import type { Reader } from "../../bytes/reader.ts";
import { textCodec } from "../../bytes/text.ts";
import { mix } from "../encode/string-pool.ts";
import { Mark } from "../tags.ts";

/**
 * Latin-1 strings are sliced from one decoded window of the input, which saves a native call for each.
 * A slice keeps its window alive, so this is also the most that a short string can pin.
 */
export const WINDOW_BYTES = 2048;
/** A longer string is decoded alone. */
export const SLICED_MAX_CHARS = 256;
/** Keys up to this length are cached between calls, one in each slot. */
export const CACHED_KEY_MAX_CHARS = 32;

/** An enum, because its members are inlined. */
enum KeyCache {
  SlotBits = 12,
  WordsPerSlot = 9,
  /** The number of pool entries for which `assignable` is worked out only once. */
  CheckedKeys = 4096,
}

/** Reads strings and keeps the payload's string pool. */
export class StringReader {
  pool: string[] = [];
  /**
   * Whether plain assignment of the key read last makes an own property of an ordinary object, and nothing else.
   * It does not for inherited names, such as `__proto__`, and is not trusted to for integers.
   */
  assignable = false;
  readonly #input: Reader;
  #window = "";
  #windowStart = 0;
  #windowEnd = 0;
  /** Cached keys are already interned by the engine, which makes storing under them much faster. */
  readonly #keys: string[] = new Array(1 << KeyCache.SlotBits).fill("");
  readonly #keyWords = new Int32Array(KeyCache.WordsPerSlot << KeyCache.SlotBits);
  /** By pool index: the payload in which that string was found to be assignable. */
  readonly #assignableIn = new Int32Array(KeyCache.CheckedKeys);
  #payload = 1;

  constructor(input: Reader) {
    this.#input = input;
  }

  /** Starts a new pool. Only property names outlive this. */
  reset(): void {
    this.pool = [];
    this.#window = "";
    this.#windowEnd = 0;
    if (++this.#payload < 0x3fff_ffff) return;
    this.#assignableIn.fill(0);
    this.#payload = 1;
  }

  read(): string {
    const header = this.#input.i32();
    if (header === (Mark.StringReference | 0)) return this.pool[this.#input.index("string", this.pool.length)];
    const text = this.#readText(header);
    this.pool.push(text);
    return text;
  }

  /** Layout: `i32` 0 and a string, or else absent. Bun writes 1 for absent and also takes a negative flag. */
  readOptional(): string | undefined {
    const input = this.#input;
    const flag = input.i32();
    if (flag > 1) input.fail("MALFORMED", `invalid optional-string flag ${flag}`, input.offset - 4);
    return flag === 0 ? this.read() : undefined;
  }

  /** Reads a property name and sets `assignable`. Returns `undefined` at the end of the properties. */
  readKey(): string | undefined {
    const header = this.#input.i32();
    if (header === (Mark.End | 0)) return undefined;
    const { pool } = this;
    let index = pool.length;
    if (header === (Mark.StringReference | 0)) index = this.#input.index("string", index);
    else {
      const length = header ^ Mark.Latin1;
      pool.push(length > 0 && length <= CACHED_KEY_MAX_CHARS ? this.#readCachedKey(length) : this.#readText(header));
    }
    const key = pool[index];
    this.assignable =
      (index < KeyCache.CheckedKeys && this.#assignableIn[index] === this.#payload) || this.#check(key, index);
    return key;
  }

  #check(key: string, index: number): boolean {
    const first = String.prototype.charCodeAt.call(key, 0);
    if ((first >= 0x30 && first <= 0x39) || key in Object.prototype) return false;
    if (index < KeyCache.CheckedKeys) this.#assignableIn[index] = this.#payload;
    return true;
  }

  /** Compares whole words: the header, then the key's, of which the last overlaps what is before it. */
  #readCachedKey(length: number): string {
    const start = this.#input.take(length);
    const { view } = this.#input;
    const last = start + length - 4;
    const tail = view.getInt32(last, true);
    const slot = mix(mix(length, tail), view.getInt32(start - 4 + (length >> 1), true)) >>> (32 - KeyCache.SlotBits);
    const words = this.#keyWords;
    const base = slot * KeyCache.WordsPerSlot;
    let difference = words[base] ^ tail;
    for (let at = start - 4, i = base + 1; at < last; at += 4) difference |= words[i++] ^ view.getInt32(at, true);
    if (difference === 0) return this.#keys[slot];
    words[base] = tail;
    for (let at = start - 4, i = base + 1; at < last; at += 4) words[i++] = view.getInt32(at, true);
    this.#keys[slot] = this.#readLatin1(start, length);
    return this.#keys[slot];
  }

  #readText(header: number): string {
    const input = this.#input;
    if (header === (Mark.End | 0)) input.fail("MALFORMED", "expected a string", input.offset - 4);
    if (header >= 0) return textCodec.readUtf16(input.bytes, input.take(header * 2), input.offset);
    const length = header ^ Mark.Latin1;
    return this.#readLatin1(input.take(length), length);
  }

  #readLatin1(start: number, length: number): string {
    const input = this.#input;
    if (start + length > this.#windowEnd) {
      if (length > SLICED_MAX_CHARS) return textCodec.readLatin1(input.bytes, start, start + length, true);
      this.#windowEnd = Math.min(start + WINDOW_BYTES, input.end);
      this.#window = textCodec.readLatin1(input.bytes, start, this.#windowEnd, false);
      this.#windowStart = start;
    }
    const from = start - this.#windowStart;
    return String.prototype.slice.call(this.#window, from, from + length);
  }
}
