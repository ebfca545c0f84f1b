import { append, newList } from "../../core/intrinsics.ts";

/**
 * The nodes that can be reached from `starts`, in depth-first post-order, which is the order in which a reader finishes
 * them. `nodeOf` gives `undefined` for a leaf.
 */
export function finishingOrder<Node extends { children: readonly unknown[] }>(
  starts: readonly unknown[],
  nodeOf: (value: unknown) => Node | undefined,
): Node[] {
  const seen = new Set<unknown>();
  const finished = newList<Node>();
  const path = newList<{ node: Node | undefined; rest: Iterator<unknown> }>();
  append(path, { node: undefined, rest: starts.values() });
  while (path.length > 0) {
    const top = path[path.length - 1];
    const { done, value } = top.rest.next();
    if (done) {
      path.length--;
      if (top.node !== undefined) append(finished, top.node);
    } else if (typeof value === "object" && seen.size < seen.add(value).size) {
      const node = nodeOf(value);
      if (node !== undefined) append(path, { node, rest: node.children.values() });
    }
  }
  return Array.from(finished);
}

/**
 * Numbers the nodes of a graph so that each has a higher number than all it leads to, and the members of a cycle share
 * one. This is Tarjan's algorithm, with an explicit stack. Children that are not in `children` are passed over.
 */
export function dependencyRanks(children: ReadonlyMap<unknown, readonly unknown[]>): Map<unknown, number> {
  const ranks = new Map<unknown, number>();
  /** Nodes that were reached but have no rank yet, and the position of each in that list. */
  const unranked = newList<unknown>();
  const positions = new Map<unknown, number>();
  /** `low` is the earliest unranked node that this one is known to lead to. */
  const path = newList<{ position: number; low: number; rest: Iterator<unknown> }>();

  function reach(node: unknown): void {
    const position = unranked.length;
    append(unranked, node);
    positions.set(node, position);
    append(path, { position, low: position, rest: (children.get(node) ?? []).values() });
  }

  function step(): void {
    const top = path[path.length - 1];
    const { done, value: child } = top.rest.next();
    if (!done) {
      if (!children.has(child) || ranks.has(child)) return;
      const position = positions.get(child);
      if (position === undefined) reach(child);
      else top.low = Math.min(top.low, position);
      return;
    }
    path.length--;
    const rank = ranks.size;
    if (top.low === top.position)
      for (; unranked.length > top.position; unranked.length--) ranks.set(unranked[unranked.length - 1], rank);
    else path[path.length - 1].low = Math.min(path[path.length - 1].low, top.low);
  }

  for (const node of children.keys()) {
    if (!ranks.has(node)) reach(node);
    while (path.length > 0) step();
  }
  return ranks;
}
