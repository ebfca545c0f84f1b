// The bytes of the canonical form, which `docs/formats/fingerprint.md` specifies. They are stored data, and never change.
import { lengthOf, putLatin1, putUtf16 } from "../bytes/text.ts";
import { textInput } from "../bytes/text-input.ts";
import type { Writer } from "../bytes/writer.ts";
import { Refusal } from "../core/errors.ts";
import { CARDED_MAX_KEYS } from "../values/key-cards.ts";

/** The byte that opens each form. Each is an ASCII character, by which the manual names it. */
export enum FormTag {
  Digest = 0x23,
  Array = 0x41,
  Instance = 0x43,
  Encoded = 0x45,
  Builtin = 0x4b,
  Object = 0x4f,
  Ancestor = 0x5e,
  Holes = 0x5f,
  False = 0x66,
  BigInt = 0x69,
  Null = 0x6c,
  Number = 0x6e,
  Latin1 = 0x73,
  True = 0x74,
  Undefined = 0x75,
  Utf16 = 0x77,
  Symbol = 0x79,
}

/** A longer form is replaced by its digest. */
export const MAX_FORM_BYTES = 1024;

/** Layout: tag, `u32` count of code units, then those as Latin-1 if all of them fit, or else as UTF-16. */
export function writeText(out: Writer, text: string): void {
  const length = lengthOf(text);
  const at = out.reserve(2 * length);
  const { view } = out;
  const isNarrow = putLatin1(out, at + 5, text, length);
  if (!isNarrow) putUtf16(out, at + 5, text, length);
  view.setUint8(at, isNarrow ? FormTag.Latin1 : FormTag.Utf16);
  view.setUint32(at + 1, length, true);
  out.offset = at + 5 + (isNarrow ? length : 2 * length);
}

/** Layout: tag, text. */
export function writeNamed(out: Writer, tag: FormTag, text: string): void {
  out.u8(tag);
  writeText(out, text);
}

/** Layout: tag, the 64 hex digits as ASCII. */
export function writeDigest(out: Writer, digest: string): void {
  out.u8(FormTag.Digest);
  putLatin1(out, out.offset, digest, digest.length);
  out.offset += digest.length;
}

/** Sorts the runs of output that begin at `starts` by their bytes, so the order of a Map or Set does not count. */
export function sortRuns(out: Writer, starts: readonly number[]): void {
  if (starts.length < 2) return;
  // As Latin-1 strings they compare byte by byte, and the engine sorts strings faster than any comparison of ours.
  const runs = starts
    .map((start, i) => textInput.readLatin1(out.bytes, start, starts[i + 1] ?? out.offset, false))
    .sort();
  let at = starts[0];
  for (const run of runs) {
    putLatin1(out, at, run, run.length);
    at += run.length;
  }
}

/** A cached list of keys: in the object's own order, in sorted order, and as the bytes that are written for it. */
interface SortedKeys {
  readonly listed: readonly string[];
  readonly sorted: readonly string[];
  readonly bytes: Uint8Array;
}

/** Limits on the KeyCache: the lists in all, the lists that share a first key, and the bytes of one list. */
const MAX_KEY_LISTS = 1024;
const MAX_SIBLINGS = 16;
const MAX_KEY_LIST_BYTES = 4096;
const NO_KEY_LISTS: readonly SortedKeys[] = [];

/** The key of a symbol of the global registry. No other symbol is the same in another process. */
export function keyOfSymbol(symbol: symbol): string {
  const key = Symbol.keyFor(symbol);
  if (key === undefined)
    throw new Refusal("UNCLONEABLE", `cannot fingerprint ${String(symbol)}, which Symbol.for did not make`);
  return key;
}

function isSameList(a: readonly string[], b: readonly string[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 1; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** Layout: `u32` count, the string keys in order, then the symbol keys in order. Returns the keys in that order. */
export function writeKeys(
  out: Writer,
  names: readonly string[],
  symbols: readonly symbol[],
): readonly (string | symbol)[] {
  const sortedNames = [...names].sort();
  const symbolKeys = symbols.map(keyOfSymbol).sort();
  out.u32(names.length + symbols.length);
  for (const name of sortedNames) writeText(out, name);
  for (const key of symbolKeys) writeNamed(out, FormTag.Symbol, key);
  return symbols.length === 0 ? sortedNames : [...sortedNames, ...symbolKeys.map(Symbol.for)];
}

/** Sorts and encodes each list of keys only once, since many objects share one. It keeps no user's value alive. */
export class KeyCache {
  readonly #byFirstKey = new Map<string, SortedKeys[]>();
  #count = 0;

  /** Does what `writeKeys` does for an object without symbol keys. */
  write(out: Writer, names: readonly string[]): readonly (string | symbol)[] {
    if (names.length === 0) {
      out.u32(0);
      return names;
    }
    const siblings = this.#byFirstKey.get(names[0]) ?? NO_KEY_LISTS;
    for (let i = 0; i < siblings.length; i++) {
      if (!isSameList(siblings[i].listed, names)) continue;
      out.raw(siblings[i].bytes);
      return siblings[i].sorted;
    }
    const start = out.offset;
    const sorted = writeKeys(out, names, []) as readonly string[];
    if (names.length > CARDED_MAX_KEYS || out.offset - start > MAX_KEY_LIST_BYTES) return sorted;
    if (this.#count++ % MAX_KEY_LISTS === 0) this.#byFirstKey.clear();
    const list = { listed: names, sorted, bytes: out.bytes.slice(start, out.offset) };
    this.#byFirstKey.set(names[0], [list, ...siblings.slice(0, MAX_SIBLINGS - 1)]);
    return sorted;
  }
}
