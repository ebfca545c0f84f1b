import { Writer } from "../bytes/writer.ts";
import { hasOwn } from "../core/intrinsics.ts";
import { MAX_BYTES, MAX_DEPTH } from "../core/options.ts";
import type { Rules } from "../rich/rules.ts";
import type { TypeFinder } from "../rich/types/type-finder.ts";
import { elementIndices, namedKeysOf } from "../values/array-keys.ts";
import { looksOrdinary } from "../values/kinds.ts";
import { type Level, located, routeToValue, Trail } from "../values/paths.ts";
import { enumerableSymbolsOf, isObject } from "../values/properties.ts";
import { type Anatomy, anatomyOf, isUnregistered, refuse, refuseClass } from "./anatomy.ts";
import { DigestCache } from "./digest-cache.ts";
import { INLINE_MAX_BYTES, sortRuns, Tag, writeDigest, writeNamed, writeText } from "./form.ts";
import { KeyCache, keyOfSymbol, writeKeys } from "./keys.ts";
import { type Hasher, hashOf, newHasher } from "./sha256.ts";

/** Once an object's form has this many bytes, they go to its hasher, so that a large value needs little memory. */
const FLUSH_BYTES = 0x1_0000;
/** Up to this depth, comparing with each open object costs less than keeping a Map of them. */
const SCANNED_DEPTH = 16;
/** The engine looks up a string of this length without reading it, so a repeat is worth remembering. This many are. */
const LONG_TEXT_CHARS = 0x4000;
const MAX_LONG_TEXTS = 64;

/** An open object: first its elements or parts are written, then its keys, and then their values. */
interface Frame extends Level {
  /** Where its form starts in the output. */
  readonly start: number;
  /** Absent for an object literal or array. */
  readonly anatomy: Anatomy | undefined;
  readonly isRepeat: boolean;
  /** How many elements or parts it has, and how many are done. Once it has `keys`, the index counts those. */
  length: number;
  index: number;
  keys: readonly (string | symbol)[] | undefined;
  /** From an array's first hole on, the indices of its elements. */
  indices: Iterator<number, void> | undefined;
  /** Where each member of a Map or Set starts. */
  memberStarts: number[] | undefined;
  /** The forms of its children so far, if they may come again. On a cycle, no digest can save walking them twice. */
  forms: Map<object, Uint8Array> | undefined;
  /** The depth of the outermost open object that its form refers to. */
  outermost: number;
  /** Has the start of its form, if that was flushed. */
  hasher: Hasher | undefined;
}

export interface Settings {
  readonly types: TypeFinder;
  readonly unregistered: Rules["unregistered"];
}

/** What is kept from one call to the next. */
export class Scratch {
  readonly out = new Writer();
  readonly keys = new KeyCache();
  readonly trail = new Trail<Frame>();
}

/** Writes the canonical form of one value, on a stack of its own. */
export class Walker {
  declare private readonly out: Writer;
  declare private readonly keys: KeyCache;
  declare private readonly trail: Trail<Frame>;
  declare private readonly settings: Settings;
  readonly #digests = new DigestCache();
  /** By object, the depth of each open one that is deeper than `SCANNED_DEPTH`. */
  #deepOpen: Map<object, number> | undefined;
  #longTexts: Map<string, string> | undefined;
  /** What each `toJSON` returned. It is asked only once, so that a cycle through it closes. */
  #shown: Map<object, unknown> | undefined;

  constructor({ out, keys, trail }: Scratch, settings: Settings) {
    this.out = out;
    this.keys = keys;
    this.trail = trail;
    this.settings = settings;
  }

  fingerprint(root: unknown): string {
    const { out, trail } = this;
    out.begin(0, MAX_BYTES);
    trail.begin(MAX_DEPTH);
    try {
      this.#value(root);
      while (trail.depth > 0) this.#advance(trail.top);
      return hashOf(out.bytes.subarray(0, out.offset));
    } catch (error) {
      throw located(error, trail.place());
    } finally {
      out.reset();
      trail.reset();
    }
  }

  /** Writes a whole value and returns `false`, or opens an object and returns `true`. */
  #value(value: unknown): boolean {
    const { out } = this;
    if (typeof value === "number") out.double(Tag.Number, value);
    else if (typeof value === "string") this.#string(value);
    else if (value === null) out.u8(Tag.Null);
    else if (typeof value === "object") return this.#object(value, true);
    else if (typeof value === "boolean") out.u8(value ? Tag.True : Tag.False);
    else if (value === undefined) out.u8(Tag.Undefined);
    else {
      const start = out.offset;
      if (typeof value === "bigint") writeNamed(out, Tag.BigInt, value.toString(16));
      else writeNamed(out, Tag.Symbol, typeof value === "symbol" ? keyOfSymbol(value) : refuse(value));
      if (out.offset - start > INLINE_MAX_BYTES) this.#condense(start, undefined);
    }
    return false;
  }

  #string(text: string): void {
    const { out } = this;
    const start = out.offset;
    const isLong = text.length >= LONG_TEXT_CHARS;
    const known = isLong ? this.#longTexts?.get(text) : undefined;
    if (known !== undefined) return void writeDigest(out, known);
    writeText(out, text);
    if (out.offset - start <= INLINE_MAX_BYTES) return;
    const digest = this.#condense(start, undefined);
    if (!isLong) return;
    if (this.#longTexts === undefined || this.#longTexts.size === MAX_LONG_TEXTS) this.#longTexts = new Map();
    this.#longTexts.set(text, digest);
  }

  /** Replaces the form from `start` on with its digest, and returns that. `hasher` has the bytes that came before them. */
  #condense(start: number, hasher: Hasher | undefined): string {
    const { out } = this;
    const bytes = out.bytes.subarray(start, out.offset);
    this.#digests.charge(bytes.length);
    hasher?.update(bytes);
    const digest = hasher?.digest("hex") ?? hashOf(bytes);
    out.offset = start;
    writeDigest(out, digest);
    return digest;
  }

  /** Hands the form so far, and then `more`, to the frame's hasher. */
  #flush(frame: Frame, more?: Uint8Array): void {
    const { out } = this;
    this.#digests.charge(out.offset - frame.start + (more?.length ?? 0));
    frame.hasher ??= newHasher();
    frame.hasher.update(out.bytes.subarray(frame.start, out.offset));
    if (more !== undefined) frame.hasher.update(more);
    out.offset = frame.start;
  }

  /** The depth at which `object` is open, or -1. */
  #depthOf(object: object): number {
    const { levels, depth } = this.trail;
    for (let i = Math.min(depth, SCANNED_DEPTH) - 1; i >= 0; i--) if (levels[i].source === object) return i;
    return depth > SCANNED_DEPTH ? (this.#deepOpen?.get(object) ?? -1) : -1;
  }

  /** As in JSON, what a `toJSON` returns is not asked for its own. `mayAskToJSON` is then `false`. */
  #object(object: object, mayAskToJSON: boolean): boolean {
    const { out, trail } = this;
    const depth = this.#depthOf(object);
    if (depth >= 0) {
      out.tagged(Tag.Ancestor, trail.depth - depth);
      trail.top.outermost = Math.min(trail.top.outermost, depth);
      return false;
    }
    const digest = this.#digests.digestOf(object);
    if (digest !== undefined) {
      writeDigest(out, digest);
      return false;
    }
    const prototype = Object.getPrototypeOf(object);
    if (Array.isArray(object) && prototype === Array.prototype) {
      this.#open(object, undefined, object.length);
      out.tagged(Tag.Array, trail.top.length);
    } else if (prototype === Object.prototype && looksOrdinary(object)) {
      this.#open(object, undefined, 0);
      out.u8(Tag.Object);
    } else return this.#otherObject(object, mayAskToJSON);
    return true;
  }

  #otherObject(object: object, mayAskToJSON: boolean): boolean {
    const { out, settings } = this;
    if (settings.unregistered !== "plain" && isUnregistered(object, settings.types)) {
      if (settings.unregistered === "refuse") refuseClass(object, settings.types);
      const toJSON = mayAskToJSON ? settings.types.toJSONOf(object) : undefined;
      if (toJSON !== undefined) {
        this.#shown ??= new Map();
        if (!this.#shown.has(object)) this.#shown.set(object, toJSON.call(object, ""));
        const shown = this.#shown.get(object);
        return isObject(shown) ? this.#object(shown, false) : this.#value(shown);
      }
    }
    const anatomy = anatomyOf(object, settings.types);
    const { tag, name, className, parts, bytes } = anatomy;
    const frame = this.#open(object, anatomy, tag === Tag.Array ? (object as unknown[]).length : (parts?.length ?? 0));
    if (className !== undefined) writeNamed(out, Tag.Instance, className);
    if (name === undefined) out.u8(tag);
    else writeNamed(out, tag, name);
    if (tag === Tag.Array) out.u32(frame.length);
    else if (tag !== Tag.Object) out.u64(bytes?.length ?? frame.length);
    if (bytes !== undefined && bytes.length > INLINE_MAX_BYTES) this.#flush(frame, bytes);
    else if (bytes !== undefined) out.raw(bytes);
    if (anatomy.partsPerMember !== undefined) frame.memberStarts = [];
    if (anatomy.repeatsParts) frame.forms = new Map();
    return true;
  }

  #open(source: object, anatomy: Anatomy | undefined, length: number): Frame {
    const { trail } = this;
    if (trail.depth >= SCANNED_DEPTH) {
      this.#deepOpen ??= new Map();
      this.#deepOpen.set(source, trail.depth);
    }
    const isRepeat = this.#digests.open(source);
    const start = this.out.offset;
    return trail.push({
      source,
      step: 0,
      start,
      anatomy,
      isRepeat,
      length,
      index: 0,
      keys: undefined,
      indices: undefined,
      memberStarts: undefined,
      forms: undefined,
      outermost: MAX_DEPTH,
      hasher: undefined,
    });
  }

  /** Goes on with the innermost object until it is closed, or a child of it is opened. */
  #advance(frame: Frame): void {
    const { out } = this;
    if (frame.keys === undefined) {
      const parts = frame.anatomy?.parts;
      if (parts === undefined ? this.#elements(frame) : this.#parts(frame, parts)) return;
      frame.keys = this.#startProperties(frame);
      frame.index = 0;
    }
    const { keys, source } = frame;
    while (frame.index < keys.length) {
      if (out.offset - frame.start > FLUSH_BYTES) this.#flush(frame);
      const key = keys[frame.index++];
      frame.step = typeof key === "string" ? key : String(key);
      const value = (source as Record<string | symbol, unknown>)[key];
      const form = frame.forms?.get(value as object);
      if (form !== undefined) out.raw(form);
      else if (this.#value(value)) return;
    }
    this.#close(frame);
  }

  /** Returns whether a child was opened. */
  #elements(frame: Frame): boolean {
    const { out } = this;
    const array = frame.source as unknown[];
    while (frame.index < frame.length) {
      if (out.offset - frame.start > FLUSH_BYTES) this.#flush(frame);
      if (frame.indices !== undefined || !hasOwn(array, frame.index)) {
        frame.indices ??= elementIndices(array, frame.index, frame.length);
        const next = frame.indices.next().value ?? frame.length;
        if (next > frame.index) out.tagged(Tag.Holes, next - frame.index);
        frame.index = next;
        if (next === frame.length) break;
      }
      frame.step = frame.index;
      if (this.#value(array[frame.index++])) return true;
    }
    return false;
  }

  /** Returns whether a child was opened. */
  #parts(frame: Frame, parts: readonly unknown[]): boolean {
    const { partsPerMember, steps } = frame.anatomy as Anatomy;
    while (frame.index < frame.length) {
      const index = frame.index++;
      const isMapValue = partsPerMember === 2 && index % 2 === 1;
      if (!isMapValue) frame.memberStarts?.push(this.out.offset);
      if (partsPerMember === 2)
        frame.step = isMapValue ? routeToValue(parts[index - 1], index >> 1) : ["keys", index >> 1];
      else frame.step = steps?.[index] ?? ["values", index];
      if (this.#value(parts[index])) return true;
    }
    if (frame.memberStarts !== undefined) sortRuns(this.out, frame.memberStarts);
    return false;
  }

  /** Writes the keys, and returns them in the order in which their values follow. */
  #startProperties({ source, anatomy, length }: Frame): readonly (string | symbol)[] {
    const names = anatomy?.keys ?? (Array.isArray(source) ? namedKeysOf(source, length) : Object.keys(source));
    const symbols = anatomy?.symbols ?? enumerableSymbolsOf(source);
    return symbols.length === 0 ? this.keys.write(this.out, names) : writeKeys(this.out, names, symbols);
  }

  #close(frame: Frame): void {
    const { out, trail } = this;
    const { source, start, hasher, outermost } = frame;
    const isInline = hasher === undefined && out.offset - start <= INLINE_MAX_BYTES;
    if (isInline) this.#digests.charge(out.offset - start);
    const digest = isInline ? undefined : this.#condense(start, hasher);
    trail.pop();
    this.#digests.close(source, frame.isRepeat, trail.depth - outermost, digest);
    if (trail.depth >= SCANNED_DEPTH) this.#deepOpen?.delete(source);
    if (outermost >= trail.depth) return;
    trail.top.outermost = Math.min(trail.top.outermost, outermost);
    trail.top.forms?.set(source, new Uint8Array(out.bytes.subarray(start, out.offset)));
  }
}
