// Bun finds the Buffers for its envelope with a scan of its own: last in, first out, through enumerable data properties,
// and through the members but not the properties of a Map or Set.
import { append, newList } from "../../../core/intrinsics.ts";
import { forEachChild, Role } from "../../../values/children.ts";
import { Kind, kindOfAny } from "../../../values/kinds.ts";
import type { Trail } from "../../../values/paths.ts";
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
    const isPlain = phase === Phase.Properties || phase === Phase.Elements;
    if (isPlain && frame.scannedIndex === frame.index) break;
    frame.scannedIndex = frame.index;
    if (typeof step !== "object" && !(isPlain && scannedChild(source, step) === child)) return false;
    child = source;
  }
  return true;
}

/** Calls `take` with each object in the order of Bun's scan, for as long as `take` returns `true`. */
export function scan(root: object, take: (object: object) => boolean): void {
  const seen = new Set<object>();
  const stack = newList<object>();
  append(stack, root);
  while (stack.length > 0) {
    const item = stack[stack.length - 1];
    stack.length--;
    if (seen.size === seen.add(item).size) continue;
    if (!take(item)) return;
    const kind = kindOfAny(item);
    const scannedRole = kind === Kind.Map || kind === Kind.Set ? Role.Member : Role.Property;
    forEachChild(item, kind, (child, _, role) => {
      if (role === scannedRole && typeof child === "object") append(stack, child);
    });
  }
}
