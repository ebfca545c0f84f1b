import { isLatin1, lengthOf, mix, textCodec } from "../../bytes/text.ts";
import type { Writer } from "../../bytes/writer.ts";
import { Build } from "../../core/build.ts";
import type { Shape } from "../../values/shapes.ts";
import { indexWidth } from "../layout.ts";
import { Mark } from "../tags.ts";
import { NATIVE_HASH_MAX_CHARS, StringPool } from "./string-pool.ts";

/** Up to this length, copying by hand beats a native call (`npm run bench`: webhook, records). */
export const SHORT_MAX_CHARS = 32;

/** Looks at six characters, mostly near the end, where paths, URLs and counters differ. */
function sampledHash(text: string, length: number): number {
  // The pool then leaves all but one string of each length to the engine's own hash.
  if (Build.ShortCuts < 1) return length;
  let hash = length;
  for (let i = 1; i <= 3; i++) {
    const near = String.prototype.charCodeAt.call(text, length - i);
    const far = String.prototype.charCodeAt.call(text, length - 2 - i * ((length >> 3) + 1));
    hash = mix(hash, near | (far << 16));
  }
  return hash;
}

/**
 * Writes strings: each in full the first time, and as a pool reference after that.
 * A `put` method takes an offset that is not past the writer's limit, and returns the offset after what it wrote.
 */
export class StringWriter extends StringPool {
  /** Changes whenever the indices that shapes remember stop being valid. */
  payload = 1;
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
    this.payload++;
  }

  /** Layout: `u32` length with the Latin-1 bit, then the code units; or a reference, if it `isPooled`. */
  write(text: string, isPooled: boolean = true): void {
    const { out } = this;
    out.offset = this.put(text, lengthOf(text), out.reserve(0), isPooled, undefined);
  }

  /** Layout: `u32` 1 if absent; else `u32` 0 and the string. */
  writeOptional(text: unknown): void {
    const present = typeof text === "string";
    this.out.u32(present ? 0 : 1);
    if (present) this.write(text);
  }

  /** Takes back the string at `at`, which is the last thing written. */
  retract(at: number): void {
    this.out.offset = at;
    if (this.out.view.getUint32(at, true) === Mark.StringReference) return;
    this.dropLast();
    this.payload++;
  }

  /** A value under the key of `owner` is often the one that was repeated there last, which is then not even read. */
  put(text: string, length: number, at: number, isPooled: boolean, owner: Shape | undefined): number {
    if (length > SHORT_MAX_CHARS) return this.#putLong(text, length, at, isPooled);
    let index = Build.ShortCuts > 0 && isPooled === true && owner !== undefined ? owner.repeated : -1;
    if (Build.ShortCuts < 1 || index < 0 || index >= this.size || this.items[index] !== text) {
      // Hashed while it is copied, on the bet that it is new. If it is not, a reference overwrites the copy.
      const end = this.#putShort(text, length, at);
      index = isPooled === true ? this.intern(text, this.#hash) : this.#count();
      if (Build.ShortCuts > 0 && owner !== undefined) owner.repeated = index;
      if (index < 0) return end;
    }
    return this.putReference(index, at);
  }

  /** Uses up an index for a string that no reference will name. */
  #count(): number {
    // The slots past `size` are empty already.
    if (Build.ShortCuts > 0 && this.size < this.items.length) this.size++;
    else this.add(undefined);
    return -1;
  }

  putReference(index: number, at: number): number {
    const { view } = this.out;
    view.setInt32(at, Mark.StringReference | 0, true);
    view.setInt32(at + 4, index | 0, true);
    return at + 4 + indexWidth(this.size);
  }

  /** The same bytes as `put`, from the record that the key remembers. The shape remembers the string's index. */
  putKey(shape: Shape, at: number): number {
    const { key } = shape;
    if (key.words === undefined) {
      const { length } = key.text;
      key.remember(this.out.view, at, this.#putShort(key.text, length, at) - at);
      key.hash = length > SHORT_MAX_CHARS ? sampledHash(key.text, length) : this.#hash;
    }
    const index = this.intern(key.text, key.hash);
    shape.payload = this.payload;
    shape.index = index < 0 ? this.size - 1 : index;
    return index < 0 ? key.put(this.out.view, at) : this.putReference(index, at);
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
    // Thirty bits, which the engine keeps unboxed.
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
    const index = isPooled ? this.#internLong(text, length) : this.#count();
    if (index >= 0) return this.putReference(index, at);
    const { out } = this;
    const narrow = isLatin1(text);
    const byteLength = narrow ? length : length * 2;
    if (at + byteLength > out.limit) out.grow(at + byteLength);
    const header = narrow ? length | Mark.Latin1 : length;
    out.view.setInt32(at, header, true);
    if (narrow) textCodec.writeLatin1(out.bytes, at + 4, text, byteLength);
    else textCodec.writeUtf16(out.bytes, at + 4, text, byteLength);
    return at + 4 + byteLength;
  }
}
