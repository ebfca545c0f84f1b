// Random views over marked stores, and what must hold of their copies. Runs in every runtime.

/** Numbers below a bound, from a seed. */
export function randomInts(seed) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

const HIDDEN = 0xe7;
const TYPES = [Uint8Array, Uint8Array, Int16Array, Uint32Array, BigUint64Array, DataView];
const isView = ArrayBuffer.isView;
const storeOf = (item) => (isView(item) ? item.buffer : item);
const startOf = (item) => (isView(item) ? item.byteOffset : 0);
const bytesIn = (item) => new Uint8Array(storeOf(item), startOf(item), item.byteLength);

function randomItem(random, store, unit) {
  if (random(12) === 0) return store;
  const View = TYPES[random(TYPES.length)];
  const step = View.BYTES_PER_ELEMENT ?? 1;
  const count = store.byteLength / step;
  const start = random(15) === 0 ? 0 : random(count + 1);
  if (random(8) === 0) return new View(store, start * step);
  const length = Math.min(random((24 * unit) / step + 1), count - start);
  const isBuffer = step === 1 && !store.resizable && globalThis.Buffer !== undefined && random(3) === 0;
  return isBuffer ? Buffer.from(store, start, length) : new View(store, start * step, length);
}

/** Views and stores in any order. Every byte that none of them shows is `HIDDEN`. `unit` scales their sizes. */
export function randomViews(random, unit = 1) {
  const size = 64 * unit;
  const stores = [new ArrayBuffer(size), new ArrayBuffer(size, random(3) ? undefined : { maxByteLength: 2 * size })];
  for (const store of stores) new Uint8Array(store).fill(HIDDEN);
  const items = Array.from({ length: 1 + random(7) }, () => randomItem(random, stores[random(3) >> 1], unit));
  for (const item of items) bytesIn(item).forEach((_, i, bytes) => void bytes.set([1 + ((startOf(item) + i) % 97)], i));
  return items;
}

function mustShare(a, b, items) {
  if (storeOf(a) !== storeOf(b)) return false;
  if (items.includes(storeOf(a))) return true;
  return Math.max(startOf(a), startOf(b)) < Math.min(startOf(a) + a.byteLength, startOf(b) + b.byteLength);
}

/** Says what is wrong with the `copies` of `items`, if anything is. */
export function faultInViews(items, copies, payload) {
  for (const [i, item] of items.entries()) {
    const copy = copies[i];
    if (copy[Symbol.toStringTag] !== item[Symbol.toStringTag]) return `item ${i} has another type`;
    if (bytesIn(copy).join() !== bytesIn(item).join()) return `item ${i} has other bytes`;
    const isOfPayload = storeOf(copy) === payload?.buffer;
    if (!isOfPayload && new Uint8Array(storeOf(copy)).includes(HIDDEN))
      return `the store of item ${i} has a hidden byte`;
    if (!isView(item) && copy.maxByteLength !== item.maxByteLength) return `store ${i} has another maximum`;
    for (const [k, other] of items.entries()) {
      const shares = storeOf(copy) === storeOf(copies[k]);
      const isInPlace = startOf(copy) - startOf(copies[k]) === startOf(item) - startOf(other);
      if (shares && !isOfPayload ? !isInPlace : i !== k && mustShare(item, other, items) && !(shares && isInPlace))
        return `items ${i} and ${k} do not share as they did`;
    }
  }
  return undefined;
}

/** Puts `count` sets of views through a pair of functions, among other objects that are referred to. Returns the first fault. */
export function checkViews({ serialize, deserialize }, count, unit = 1) {
  for (let seed = 1; seed <= count; seed++) {
    const random = randomInts(seed * 7919);
    const items = randomViews(random, unit);
    // Around 255 objects, a reference in Bun's format changes its width.
    const fillers = Array.from({ length: random(2) * (232 + random(24)) }, () => ({}));
    let reads = 0;
    const holders = items.map((item) => {
      const shared = {};
      return Object.defineProperty({ shared, again: shared }, "item", { enumerable: true, get: () => ++reads && item });
    });
    const bytes = serialize({ fillers, holders, items, again: [...holders] });
    const copy = deserialize(bytes);
    const isLinked = copy.holders.every(
      (holder, i) => holder === copy.again[i] && holder.item === copy.items[i] && holder.shared === holder.again,
    );
    const fault = isLinked ? faultInViews(items, copy.items, bytes) : "a reference leads to another object";
    if (fault) return `seed ${seed}: ${fault}`;
    if (reads !== items.length) return `seed ${seed}: a getter ran twice`;
    if (bytes.some((byte, i) => byte === HIDDEN && bytes[i + 1] === HIDDEN)) return `seed ${seed}: hidden bytes leak`;
  }
  return undefined;
}
