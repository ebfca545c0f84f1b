// Reads ranges: binary objects that may share bytes with earlier ones (see "Binary data" in docs/formats/compact.md).
// Each is made at once with all its bytes, since a type's `decode` may read it. If a later range makes their shared
// store grow, the earlier views are left on old memory, so `settleStores` makes them again at the end of the payload.

import { copyOf } from "../../../bytes/memory.ts";
import { isObject } from "../../../values/properties.ts";
import { borrowedViews, factsOf, rangeOf } from "../../../values/views.ts";
import { BinaryKind } from "../tags.ts";
import type { Decoder } from "./decoder.ts";
import { binaryOf, viewOf } from "./scalars.ts";
import { type Member, SharedStore } from "./shared-store.ts";

/** Thrown when a view of the input turns out to share memory with a later one. The payload is then read again, with copies. */
export const VIEW_IS_SHARED: object = {};

/** Bytes that are a part of a compound. */
export class Data {
  readonly bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }
}

/** One piece of a range: new bytes, or an earlier store. `start` counts from the start of the range. */
interface RangePiece {
  readonly start: number;
  readonly bytes: Uint8Array;
  readonly store: SharedStore | undefined;
}

export const isSize = (part: unknown): part is number => Number.isSafeInteger(part) && (part as number) >= 0;

/** The place of an earlier object in its store. One that has shared nothing so far gets a store now. */
function memberAt(decoder: Decoder, index: number): Member | undefined {
  decoder.members ??= new Map();
  const object = decoder.objectAt(index);
  if (decoder.members.has(index) || !isObject(object)) return decoder.members.get(index);
  const facts = ArrayBuffer.isView(object) ? factsOf(object) : undefined;
  if (facts === undefined && !(object instanceof ArrayBuffer)) return undefined;
  const bytes = facts
    ? rangeOf(facts.store, facts.byteOffset, facts.byteLength)
    : new Uint8Array(object as ArrayBuffer);
  if (borrowedViews.has(object)) throw VIEW_IS_SHARED;
  const isAlone = bytes.length === bytes.buffer.byteLength;
  if (!isAlone) decoder.spend(bytes.length);
  const store = new SharedStore((isAlone ? bytes : copyOf(bytes)).buffer as ArrayBuffer, decoder);
  const kind = facts === undefined ? BinaryKind.ArrayBuffer : facts.isBuffer ? BinaryKind.Buffer : facts.type;
  const member = { index, kind, byteLength: bytes.length, tracksLength: false, store, start: 0 };
  store.add(member);
  decoder.members.set(index, member);
  return member;
}

/** Returns `undefined` unless the pieces cover the range without a gap, each at most once. */
function piecesOf(decoder: Decoder, parts: readonly unknown[], byteLength: number): RangePiece[] | undefined {
  const pieces = new Map<unknown, RangePiece>();
  let end = 0;
  for (let i = 0; i < parts.length; i++) {
    const part = parts[i];
    const member = isSize(part) && Number.isSafeInteger(parts[++i]) ? memberAt(decoder, part) : undefined;
    const store = member?.store;
    const bytes = part instanceof Data ? part.bytes : store?.bytes;
    if (bytes === undefined || pieces.has(store ?? part)) return undefined;
    const start = member === undefined ? end : (parts[i] as number) - (member.start - member.store.start);
    const isInPlace =
      bytes.length === 0 ? start >= 0 && start <= byteLength : start === end || (pieces.size === 0 && start < 0);
    if (!isInPlace || start + bytes.length < 0) return undefined;
    pieces.set(store ?? part, { start, bytes, store });
    if (bytes.length > 0) end = start + bytes.length;
  }
  return end >= byteLength ? [...pieces.values()] : undefined;
}

/** Merges `pieces` into the largest of their stores, so that few bytes move. Returns the range's start in it. */
function join(pieces: readonly RangePiece[], member: Member): number {
  const stores = pieces.filter(({ store }) => store !== undefined);
  const weight = ({ bytes, store }: RangePiece): number => bytes.length + (store as SharedStore).members.length;
  const base = stores.length === 0 ? undefined : stores.reduce((a, b) => (weight(b) > weight(a) ? b : a));
  const store = base?.store ?? member.store;
  const shift = store.start - (base?.start ?? 0);
  member.start = shift;
  store.add(member);
  const others = pieces.filter((piece) => piece !== base);
  for (const { start, store: other } of others) {
    if (other === undefined) continue;
    const distance = shift + start - other.start;
    if (other.maxEnd !== undefined) store.maxEnd = other.maxEnd + distance;
    for (const each of other.members) {
      each.start += distance;
      store.add(each);
    }
  }
  const first = pieces.reduce((least, { start }) => Math.min(least, start), 0);
  const last = pieces.reduce((most, { start, bytes }) => Math.max(most, start + bytes.length), 0);
  store.extend(shift + first, shift + last, member.kind !== BinaryKind.ArrayBuffer);
  for (const { start, bytes } of others) store.bytes.set(bytes, start - first);
  return shift;
}

function objectOf({ kind, store, start, byteLength, tracksLength }: Member, at: number): object {
  const { memory, origin } = store;
  if (kind === BinaryKind.ArrayBuffer) return memory;
  return viewOf(kind, memory, start - origin, tracksLength && memory.resizable ? undefined : byteLength, at);
}

/** Parts: kind, length, how long it can grow, whether it tracks its store's length, and then its pieces. */
export function rangeFrom(
  decoder: Decoder,
  parts: readonly unknown[],
  index: number,
  offset: number,
): object | undefined {
  const [kind, byteLength, room, tracksLength, ...rest] = parts;
  if (!isSize(kind) || kind > BinaryKind.ArrayBuffer || !isSize(byteLength)) return undefined;
  if (typeof tracksLength !== "boolean" || !(room === undefined || isSize(room))) return undefined;
  const [only] = rest;
  if (room === undefined && rest.length === 1 && only instanceof Data && only.bytes.length === byteLength)
    return binaryOf(kind, only.bytes, offset);
  const pieces = piecesOf(decoder, rest, byteLength);
  if (pieces === undefined) return undefined;
  const isStore = kind === BinaryKind.ArrayBuffer;
  if (pieces.filter(({ store }) => store?.hasArrayBuffer).length + Number(isStore) > 1) return undefined;
  const member = {
    index,
    kind,
    byteLength,
    tracksLength,
    store: new SharedStore(new ArrayBuffer(0), decoder),
    start: 0,
  };
  const start = join(pieces, member);
  const { store } = member;
  if (room !== undefined) {
    decoder.reserveAddressSpace(room, offset);
    store.maxEnd = start + room;
  }
  if (store.end > (store.maxEnd ?? Infinity)) return undefined;
  if (isStore || store.members.length === 1) store.settle();
  decoder.members ??= new Map();
  decoder.members.set(index, member);
  return objectOf(member, offset);
}

/** Call it at the end of the payload. It notes a replacement for each object that is not on its final store. */
export function settleStores(decoder: Decoder, members: ReadonlyMap<number, Member>): void {
  for (const member of members.values()) {
    const { store, index } = member;
    store.settle();
    const old = decoder.objects.items[index];
    const memory = ArrayBuffer.isView(old) ? factsOf(old).store : old;
    // A migration may have put something else in its place.
    if (memory === store.memory || (!(memory instanceof ArrayBuffer) && !ArrayBuffer.isView(old))) continue;
    const object = objectOf(member, decoder.input.offset);
    decoder.replacements.addLike(old as object, decoder.objects.add(object));
  }
}
