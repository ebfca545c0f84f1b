import type { Writer } from "../bytes/writer.ts";
import { Refusal } from "../core/errors.ts";
import { RECORD_MAX_KEYS } from "../values/key-cards.ts";
import { Tag, writeNamed, writeText } from "./form.ts";

/** One sort of object: its keys as it lists them, the same keys sorted, and the bytes of that sorted list. */
interface Layout {
  readonly listed: readonly string[];
  readonly sorted: readonly string[];
  readonly bytes: Uint8Array;
}

/** These bound the cache: its size, the layouts that share a first key, and the bytes of one layout. */
const MAX_LAYOUTS = 1024;
const MAX_SIBLINGS = 16;
const MAX_LAYOUT_BYTES = 4096;
const NO_LAYOUTS: readonly Layout[] = [];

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
  for (const key of symbolKeys) writeNamed(out, Tag.Symbol, key);
  return symbols.length === 0 ? sortedNames : [...sortedNames, ...symbolKeys.map(Symbol.for)];
}

/** Objects of one sort have the same keys in the same order, so their keys are sorted and encoded only once. It holds no value. */
export class KeyCache {
  readonly #byFirstKey = new Map<string, Layout[]>();
  #count = 0;

  /** Does what `writeKeys` does for an object without symbol keys. */
  write(out: Writer, names: readonly string[]): readonly (string | symbol)[] {
    if (names.length === 0) {
      out.u32(0);
      return names;
    }
    const siblings = this.#byFirstKey.get(names[0]) ?? NO_LAYOUTS;
    for (let i = 0; i < siblings.length; i++) {
      if (!isSameList(siblings[i].listed, names)) continue;
      out.raw(siblings[i].bytes);
      return siblings[i].sorted;
    }
    const start = out.offset;
    const sorted = writeKeys(out, names, []) as readonly string[];
    if (names.length > RECORD_MAX_KEYS || out.offset - start > MAX_LAYOUT_BYTES) return sorted;
    if (this.#count++ % MAX_LAYOUTS === 0) this.#byFirstKey.clear();
    const layout = { listed: names, sorted, bytes: out.bytes.slice(start, out.offset) };
    this.#byFirstKey.set(names[0], [layout, ...siblings.slice(0, MAX_SIBLINGS - 1)]);
    return sorted;
  }
}
