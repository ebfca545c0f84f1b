import { childrenOf } from "../rich/children.ts";
import { kindOfAny } from "../values/kinds.ts";

/** Every object in a decoded value, once, at any depth. */
export function* objectsOf(root: unknown): Generator<object, void> {
  const found = new Set<object>();
  const note = (value: unknown): void => {
    if (typeof value === "object" && value !== null) found.add(value);
  };
  note(root);
  // A Set's iterator also reaches what is added on the way.
  for (const value of found) {
    yield value;
    for (const child of childrenOf(value, kindOfAny(value))) note(child);
  }
}

/** What writing a decoded value in V8's format drops, and how often. */
export function lossesInV8(root: unknown): Map<string, number> {
  const losses = new Map<string, number>();
  const lose = (what: string): void => void losses.set(what, 1 + (losses.get(what) ?? 0));
  const stores = new Set<object>();
  const isShared = (store: object): boolean => stores.size === stores.add(store).size;
  for (const value of objectsOf(root)) {
    if ((value instanceof Map || value instanceof Set) && Object.keys(value).length > 0)
      lose("properties of a Map or Set");
    if (value instanceof Error && ["line", "column", "sourceURL"].some((key) => Object.hasOwn(value, key)))
      lose("line, column and sourceURL of an Error");
    const isLinked = ArrayBuffer.isView(value)
      ? isShared(value.buffer) || value.byteLength < value.buffer.byteLength || (value.buffer as ArrayBuffer).resizable
      : value instanceof ArrayBuffer && isShared(value);
    if (isLinked) lose("link between a view and a shared, larger or resizable store");
  }
  return losses;
}
