// Hashes a value's form: the canonical bytes that `docs/formats/fingerprint.md` specifies. Keys and members are sorted,
// so that their order does not count. A long form is replaced by its digest, which keeps the output small and can be
// reused for a shared object. A reference to an open object is written as the number of levels up to it.
import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { Writer } from "../bytes/writer.ts";
import { Refusal } from "../core/errors.ts";
import { hasOwn } from "../core/intrinsics.ts";
import { MAX_BYTES, MAX_DEPTH } from "../core/options.ts";
import { builtin } from "../core/platform.ts";
import { resolveOptions, TYPES, UNREGISTERED } from "../core/resolver.ts";
import { unregisteredReason } from "../rich/types/advice.ts";
import type { TypeTable } from "../rich/types/registry.ts";
import { finderOf, type TypeFinder } from "../rich/types/type-finder.ts";
import { elementIndices, namedKeysOf } from "../values/array-keys.ts";
import { looksOrdinary } from "../values/kinds.ts";
import { type Level, located, routeToValue, Trail } from "../values/paths.ts";
import { enumerableSymbolsOf, isObject } from "../values/properties.ts";
import { Reusable } from "../walk/reusable.ts";
import { type Anatomy, anatomyOf, isUnregistered, refuseValue } from "./anatomy.ts";
import { DigestCache } from "./digest-cache.ts";
import {
  FormTag,
  KeyCache,
  keyOfSymbol,
  MAX_FORM_BYTES,
  sortRuns,
  writeDigest,
  writeKeys,
  writeNamed,
  writeText,
} from "./form.ts";

/** Options for `fingerprint`. `Types` is inferred. */
export interface FingerprintOptions<Types = Record<string, unknown>> {
  /** Your classes by name, as rich mode takes them. An instance counts by that name, and by its fields or what its `encode` returns. */
  types?: TypeTable<Types>;
  /**
   * What an instance of any other class counts as: it is refused (the default), or is a plain object of its enumerable
   * properties, or is the result of its `toJSON` if it has one.
   */
  unregistered?: "refuse" | "plain" | "toJSON";
}

/** Once an object's form has this many bytes, they go to its hasher, so that a large value needs little memory. */
const FLUSH_BYTES = 0x1_0000;
/** Up to this depth, comparing with each open object costs less than keeping a Map of them. */
const SCANNED_DEPTH = 16;
/** V8 finds a string of this length in a Map without reading it, so it pays to remember the digests of a few. */
const LONG_TEXT_CHARS = 0x4000;
const MAX_LONG_TEXTS = 64;

interface Hasher {
  update(bytes: Uint8Array): unknown;
  digest(encoding: "hex"): string;
}

function newHasher(): Hasher {
  const native = builtin("node:crypto")?.createHash("sha256");
  if (native !== undefined) return native;
  const portable = sha256.create();
  return { update: (bytes) => portable.update(bytes), digest: () => bytesToHex(portable.digest()) };
}

/** The SHA-256 of `bytes`, as 64 hex digits. */
function sha256Hex(bytes: Uint8Array): string {
  return builtin("node:crypto")?.hash("sha256", bytes, "hex") ?? bytesToHex(sha256(bytes));
}

/** An open object: first its elements or parts are written, then its keys, and then their values. */
interface OpenObject extends Level {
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
  /** For an Error: the forms of children that lead back into a cycle, so an assigned `cause` is walked only once. */
  forms: Map<object, Uint8Array> | undefined;
  /** The depth of the outermost open object that its form refers to. */
  outermost: number;
  /** Set once part of its form has been flushed from the output into this hasher. */
  hasher: Hasher | undefined;
}

/** What is kept from one call to the next. */
class Scratch {
  readonly out = new Writer();
  readonly keys = new KeyCache();
  readonly trail = new Trail<OpenObject>();
}

/** Writes the canonical form of one value, on a stack of its own. */
class Walker {
  declare private readonly out: Writer;
  declare private readonly keys: KeyCache;
  declare private readonly trail: Trail<OpenObject>;
  readonly #types: TypeFinder;
  readonly #unregistered: FingerprintOptions["unregistered"];
  readonly #digests = new DigestCache();
  /** By object, the depth of each open one that is deeper than `SCANNED_DEPTH`. */
  #deepOpen: Map<object, number> | undefined;
  #longTexts: Map<string, string> | undefined;
  /** What each `toJSON` returned. It is asked only once, so that a cycle through it closes. */
  #shown: Map<object, unknown> | undefined;

  constructor({ out, keys, trail }: Scratch, types: TypeFinder, unregistered: FingerprintOptions["unregistered"]) {
    this.out = out;
    this.keys = keys;
    this.trail = trail;
    this.#types = types;
    this.#unregistered = unregistered;
  }

  fingerprint(root: unknown): string {
    const { out, trail } = this;
    out.begin(0, MAX_BYTES);
    trail.begin(MAX_DEPTH);
    try {
      this.#value(root);
      while (trail.depth > 0) this.#advance(trail.top);
      return sha256Hex(out.bytes.subarray(0, out.offset));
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
    if (typeof value === "number") out.double(FormTag.Number, value);
    else if (typeof value === "string") this.#string(value);
    else if (value === null) out.u8(FormTag.Null);
    else if (typeof value === "object") return this.#object(value, true);
    else if (typeof value === "boolean") out.u8(value ? FormTag.True : FormTag.False);
    else if (value === undefined) out.u8(FormTag.Undefined);
    else {
      const start = out.offset;
      if (typeof value === "bigint") writeNamed(out, FormTag.BigInt, value.toString(16));
      else writeNamed(out, FormTag.Symbol, typeof value === "symbol" ? keyOfSymbol(value) : refuseValue(value));
      if (out.offset - start > MAX_FORM_BYTES) this.#condense(start, undefined);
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
    if (out.offset - start <= MAX_FORM_BYTES) return;
    const digest = this.#condense(start, undefined);
    if (!isLong) return;
    if (this.#longTexts === undefined || this.#longTexts.size === MAX_LONG_TEXTS) this.#longTexts = new Map();
    this.#longTexts.set(text, digest);
  }

  /** Replaces the form from `start` on with its digest, and returns the digest. `hasher` has any flushed bytes. */
  #condense(start: number, hasher: Hasher | undefined): string {
    const { out } = this;
    const bytes = out.bytes.subarray(start, out.offset);
    this.#digests.charge(bytes.length);
    hasher?.update(bytes);
    const digest = hasher?.digest("hex") ?? sha256Hex(bytes);
    out.offset = start;
    writeDigest(out, digest);
    return digest;
  }

  /** Hands the form so far, and then `more`, to the object's hasher. */
  #flush(open: OpenObject, more?: Uint8Array): void {
    const { out } = this;
    this.#digests.charge(out.offset - open.start + (more?.length ?? 0));
    open.hasher ??= newHasher();
    open.hasher.update(out.bytes.subarray(open.start, out.offset));
    if (more !== undefined) open.hasher.update(more);
    out.offset = open.start;
  }

  /** The depth at which `object` is open, or -1. */
  #depthOf(object: object): number {
    const { levels, depth } = this.trail;
    for (let i = Math.min(depth, SCANNED_DEPTH) - 1; i >= 0; i--) if (levels[i].source === object) return i;
    return depth > SCANNED_DEPTH ? (this.#deepOpen?.get(object) ?? -1) : -1;
  }

  /** `mayAskToJSON` is `false` for the result of a `toJSON`, since JSON does not call `toJSON` on that either. */
  #object(object: object, mayAskToJSON: boolean): boolean {
    const { out, trail } = this;
    const depth = this.#depthOf(object);
    if (depth >= 0) {
      out.tagged(FormTag.Ancestor, trail.depth - depth);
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
      out.tagged(FormTag.Array, trail.top.length);
    } else if (prototype === Object.prototype && looksOrdinary(object)) {
      this.#open(object, undefined, 0);
      out.u8(FormTag.Object);
    } else return this.#otherObject(object, mayAskToJSON);
    return true;
  }

  #otherObject(object: object, mayAskToJSON: boolean): boolean {
    const { out } = this;
    if (this.#unregistered !== "plain" && isUnregistered(object, this.#types)) {
      if (this.#unregistered === "refuse")
        throw new Refusal("UNCLONEABLE", `cannot fingerprint: ${unregisteredReason(object, this.#types)}`);
      const toJSON = mayAskToJSON ? this.#types.toJSONOf(object) : undefined;
      if (toJSON !== undefined) {
        this.#shown ??= new Map();
        if (!this.#shown.has(object)) this.#shown.set(object, toJSON.call(object, ""));
        const shown = this.#shown.get(object);
        return isObject(shown) ? this.#object(shown, false) : this.#value(shown);
      }
    }
    const anatomy = anatomyOf(object, this.#types);
    const { tag, name, className, parts, bytes } = anatomy;
    const length = tag === FormTag.Array ? (object as unknown[]).length : (parts?.length ?? 0);
    const open = this.#open(object, anatomy, length);
    if (className !== undefined) writeNamed(out, FormTag.Instance, className);
    if (name === undefined) out.u8(tag);
    else writeNamed(out, tag, name);
    if (tag === FormTag.Array) out.u32(open.length);
    else if (tag !== FormTag.Object) out.u64(bytes?.length ?? open.length);
    if (bytes !== undefined && bytes.length > MAX_FORM_BYTES) this.#flush(open, bytes);
    else if (bytes !== undefined) out.raw(bytes);
    if (anatomy.partsPerMember !== undefined) open.memberStarts = [];
    if (anatomy.repeatsParts) open.forms = new Map();
    return true;
  }

  #open(source: object, anatomy: Anatomy | undefined, length: number): OpenObject {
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
  #advance(open: OpenObject): void {
    const { out } = this;
    if (open.keys === undefined) {
      const parts = open.anatomy?.parts;
      if (parts === undefined ? this.#elements(open) : this.#parts(open, parts)) return;
      open.keys = this.#startProperties(open);
      open.index = 0;
    }
    const { keys, source } = open;
    while (open.index < keys.length) {
      if (out.offset - open.start > FLUSH_BYTES) this.#flush(open);
      const key = keys[open.index++];
      open.step = typeof key === "string" ? key : String(key);
      const value = (source as Record<string | symbol, unknown>)[key];
      const form = open.forms?.get(value as object);
      if (form !== undefined) out.raw(form);
      else if (this.#value(value)) return;
    }
    this.#close(open);
  }

  /** Returns whether a child was opened. */
  #elements(open: OpenObject): boolean {
    const { out } = this;
    const array = open.source as unknown[];
    while (open.index < open.length) {
      if (out.offset - open.start > FLUSH_BYTES) this.#flush(open);
      if (open.indices !== undefined || !hasOwn(array, open.index)) {
        open.indices ??= elementIndices(array, open.index, open.length);
        const next = open.indices.next().value ?? open.length;
        if (next > open.index) out.tagged(FormTag.Holes, next - open.index);
        open.index = next;
        if (next === open.length) break;
      }
      open.step = open.index;
      if (this.#value(array[open.index++])) return true;
    }
    return false;
  }

  /** Returns whether a child was opened. */
  #parts(open: OpenObject, parts: readonly unknown[]): boolean {
    const { partsPerMember, steps } = open.anatomy as Anatomy;
    while (open.index < open.length) {
      const index = open.index++;
      const isMapValue = partsPerMember === 2 && index % 2 === 1;
      if (!isMapValue) open.memberStarts?.push(this.out.offset);
      if (partsPerMember === 2)
        open.step = isMapValue ? routeToValue(parts[index - 1], index >> 1) : ["keys", index >> 1];
      else open.step = steps?.[index] ?? ["values", index];
      if (this.#value(parts[index])) return true;
    }
    if (open.memberStarts !== undefined) sortRuns(this.out, open.memberStarts);
    return false;
  }

  /** Writes the keys, and returns them in the order in which their values follow. */
  #startProperties({ source, anatomy, length }: OpenObject): readonly (string | symbol)[] {
    const names = anatomy?.keys ?? (Array.isArray(source) ? namedKeysOf(source, length) : Object.keys(source));
    const symbols = anatomy?.symbols ?? enumerableSymbolsOf(source);
    return symbols.length === 0 ? this.keys.write(this.out, names) : writeKeys(this.out, names, symbols);
  }

  #close(open: OpenObject): void {
    const { out, trail } = this;
    const { source, start, hasher, outermost } = open;
    const isInline = hasher === undefined && out.offset - start <= MAX_FORM_BYTES;
    if (isInline) this.#digests.charge(out.offset - start);
    const digest = isInline ? undefined : this.#condense(start, hasher);
    trail.pop();
    this.#digests.close(source, open.isRepeat, trail.depth - outermost, digest);
    if (trail.depth >= SCANNED_DEPTH) this.#deepOpen?.delete(source);
    if (outermost >= trail.depth) return;
    trail.top.outermost = Math.min(trail.top.outermost, outermost);
    trail.top.forms?.set(source, new Uint8Array(out.bytes.subarray(start, out.offset)));
  }
}

const scratches: Reusable<Scratch> = /* @__PURE__ */ new Reusable(() => new Scratch());

/**
 * 64 hex digits that are the same for deeply equal values, and differ for all others. They are the same on every runtime
 * and in every later release, so they can be stored.
 *
 * @throws {DataCloneError} with its path, for a part whose state cannot be seen, or `LIMIT` for a graph too dense to walk.
 */
export function fingerprint<Types>(value: unknown, options?: FingerprintOptions<Types>): string {
  const { types, unregistered = "refuse" } = resolveOptions(options, "fingerprint", [TYPES, UNREGISTERED]);
  const scratch = scratches.take();
  try {
    return new Walker(scratch, finderOf(types), unregistered).fingerprint(value);
  } finally {
    scratches.giveBack(scratch);
  }
}
