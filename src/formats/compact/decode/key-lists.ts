// The keys of a shape are cut out of a block's text, and an engine has to look each up before it can use it as a key.
// Programs send the same shapes again and again, so the lists that were made of them are kept from one payload to the next.

import { lengthOf, mix } from "../../../bytes/text.ts";
import { isIndex } from "../../../values/array-keys.ts";
import { INHERITED_NAMES, mayBeInherited } from "../../../values/inheritance.ts";
import { BLANK_TEXTS } from "../layout.ts";

const SLOT_BITS = 10;

export interface KeyList {
  readonly keys: readonly string[];
  /** Whether no key is an integer or one of `INHERITED_NAMES`. */
  readonly isUsual: boolean;
  /** An empty string for each key. */
  readonly blanks: readonly string[];
}

interface Kept extends KeyList {
  /** All the keys, one after the other. */
  readonly text: string;
  /** Kept alive so that V8 gives later objects with these keys a fixed layout, even wide ones, not a hash table. */
  readonly sample: object;
}

/** A new list takes the place of whichever had its slot, which bounds the memory. */
const slots: (Kept | undefined)[] = /* @__PURE__ */ Array.from({ length: 1 << SLOT_BITS });

/** For each slot, the hash of the last list that was not found there. Keeping a list pays only if it comes again. */
const missed: Int32Array = /* @__PURE__ */ new Int32Array(1 << SLOT_BITS);

function keyListOf(keys: readonly string[]): KeyList {
  return {
    keys,
    blanks: BLANK_TEXTS.slice(0, keys.length),
    isUsual: !keys.some((key) => isIndex(key) || (mayBeInherited(lengthOf(key)) && INHERITED_NAMES.includes(key))),
  };
}

const keptLists: WeakMap<readonly string[], KeyList> = /* @__PURE__ */ new WeakMap();

/** For a list that outlasts the payload: a known one, or one that a connection has declared. */
export function keptKeyListOf(keys: readonly string[]): KeyList {
  let list = keptLists.get(keys);
  if (list === undefined) {
    list = keyListOf(keys);
    keptLists.set(keys, list);
  }
  return list;
}

function hasLengths({ keys }: KeyList, lengths: Uint8Array, at: number, count: number): boolean {
  let isSame = keys.length === count;
  for (let i = 0; i < count && isSame; i++) isSame = lengthOf(keys[i]) === lengths[at + i];
  return isSame;
}

/** Cuts `text` into `count` keys, whose lengths are the bytes from `at`. */
export function keyListIn(text: string, lengths: Uint8Array, at: number, count: number): KeyList {
  let hash = 0;
  // To stay cheap, the hash takes in only each key's end offset and last character.
  for (let i = 0, end = 0; i < count; i++) {
    end += lengths[at + i];
    hash = mix(hash, (end << 16) | String.prototype.charCodeAt.call(text, end - 1));
  }
  const slot = hash >>> (32 - SLOT_BITS);
  const kept = slots[slot];
  if (kept?.text === text && hasLengths(kept, lengths, at, count)) return kept;
  const pieces = BLANK_TEXTS.slice(0, count);
  for (let i = 0, from = 0; i < count; from += lengths[at + i++]) pieces[i] = text.slice(from, from + lengths[at + i]);
  const list = keyListOf(pieces);
  const isRepeat = missed[slot] === hash;
  missed[slot] = hash;
  if (!(isRepeat && list.isUsual)) return list;
  // The sample's keys are copies, so that no block stays in memory for them.
  const sample = Object.fromEntries(pieces.map((key) => [key, null]));
  const keys = Object.keys(sample);
  if (keys.length < count) return list;
  slots[slot] = { keys, blanks: list.blanks, isUsual: true, text: keys.join(""), sample };
  return slots[slot];
}
