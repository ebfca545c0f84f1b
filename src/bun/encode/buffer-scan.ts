// Bun finds the Buffers for its envelope with a scan of its own: last in, first out, through data properties only.
import { Build } from "../../core/build.ts";
import { append, type List, newList } from "../../core/intrinsics.ts";
import { elementIndices, namedKeysOf } from "../../values/array-keys.ts";
import { Kind, kindOf, looksOrdinary, realCollection } from "../../values/kinds.ts";
import type { Trail } from "../../values/paths.ts";
import { type Frame, Phase } from "./frame.ts";

/** What the scan finds under a key. Runs no getter. */
function scannedChild(source: object, key: PropertyKey): unknown {
  const descriptor = Object.getOwnPropertyDescriptor(source, key);
  return descriptor?.enumerable ? descriptor.value : undefined;
}

/** Whether the scan would come down the trail to `buffer`. A level is looked at once for each child that holds Buffers. */
export function isOnScannedPath(buffer: object, trail: Trail<Frame>): boolean {
  let child = buffer;
  for (let depth = trail.depth - 1; depth >= 0; depth--) {
    const frame = trail.levels[depth];
    const { source, step, phase } = frame;
    const isPlain = phase <= Phase.Elements;
    if (isPlain && frame.scannedIndex === frame.index) break;
    frame.scannedIndex = frame.index;
    if (typeof step !== "object" && !(isPlain && scannedChild(source, step) === child)) return false;
    child = source;
  }
  return true;
}

function pushChildren(stack: List<object>, item: object): void {
  const push = (child: unknown): void => {
    if (typeof child === "object" && child !== null) append(stack, child);
  };
  if (Array.isArray(item)) {
    for (const index of elementIndices(item, 0, item.length)) push(scannedChild(item, index));
    for (const key of namedKeysOf(item, item.length)) push(scannedChild(item, key));
    return;
  }
  const kind = looksOrdinary(item) ? Kind.Object : kindOf(item);
  if (kind === Kind.Map) for (const entry of Map.prototype.entries.call(realCollection(item, Map))) entry.forEach(push);
  else if (kind === Kind.Set) Set.prototype.forEach.call(realCollection(item, Set), push);
  else if (kind !== Kind.View || item instanceof DataView)
    for (const key of Object.keys(item)) push(scannedChild(item, key));
}

/** Calls `take` with each object in the order of that scan, until it says that nothing more is wanted. */
export function scan(root: object, isOrdered: boolean, take: (object: object) => boolean): void {
  const seen = new Set<object>();
  const stack = newList<object>();
  append(stack, root);
  // Where the order does not matter, breadth first is quicker: a single Buffer is usually near the root.
  for (let head = 0; head < stack.length; ) {
    const item = stack[Build.ShortCuts > 0 && !isOrdered ? head++ : stack.length - 1];
    if (Build.ShortCuts < 1 || isOrdered) stack.length--;
    if (seen.size === seen.add(item).size) continue;
    if (!take(item)) return;
    pushChildren(stack, item);
  }
}
