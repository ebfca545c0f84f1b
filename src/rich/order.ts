/**
 * Numbers the nodes of a graph so that each has a higher number than all it leads to, and the members of a cycle share
 * one. This is Tarjan's algorithm, with an explicit stack. Children that are not in `children` are passed over.
 */
export function dependencyRanks(children: ReadonlyMap<unknown, readonly unknown[]>): Map<unknown, number> {
  const ranks = new Map<unknown, number>();
  /** Nodes that were reached but have no rank yet, and the position of each in that list. */
  const unranked: unknown[] = [];
  const positions = new Map<unknown, number>();
  /** `low` is the earliest unranked node that this one is known to lead to. */
  const path: { position: number; low: number; rest: Iterator<unknown> }[] = [];

  function reach(node: unknown): void {
    const position = unranked.push(node) - 1;
    positions.set(node, position);
    path.push({ position, low: position, rest: (children.get(node) ?? []).values() });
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
    path.pop();
    const rank = ranks.size;
    if (top.low === top.position) for (const member of unranked.splice(top.position)) ranks.set(member, rank);
    else path[path.length - 1].low = Math.min(path[path.length - 1].low, top.low);
  }

  for (const node of children.keys()) {
    if (!ranks.has(node)) reach(node);
    while (path.length > 0) step();
  }
  return ranks;
}
