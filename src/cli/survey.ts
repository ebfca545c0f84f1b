import { objectsIn } from "../values/children.ts";
import { POSITION_KEYS } from "../values/errors.ts";

/** What writing a decoded value in V8's format drops, and how often. */
export function lossesInV8(root: unknown): Map<string, number> {
  const losses = new Map<string, number>();
  const lose = (what: string): void => void losses.set(what, 1 + (losses.get(what) ?? 0));
  const stores = new Set<object>();
  const isShared = (store: object): boolean => stores.size === stores.add(store).size;
  for (const [value] of objectsIn(root)) {
    if ((value instanceof Map || value instanceof Set) && Object.keys(value).length > 0)
      lose("properties of a Map or Set");
    if (value instanceof Error && POSITION_KEYS.some((key) => Object.hasOwn(value, key)))
      lose("line, column and sourceURL of an Error");
    const isLinked = ArrayBuffer.isView(value)
      ? isShared(value.buffer) || value.byteLength < value.buffer.byteLength || (value.buffer as ArrayBuffer).resizable
      : value instanceof ArrayBuffer && isShared(value);
    if (isLinked) lose("link between a view and a shared, larger or resizable store");
  }
  return losses;
}
