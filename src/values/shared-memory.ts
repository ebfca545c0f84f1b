import type { Place } from "../core/hooks.ts";
import { elementIndices, namedKeysOf } from "./array-keys.ts";
import { ownData } from "./errors.ts";
import { Kind, kindOf, realCollection } from "./kinds.ts";
import { type Level, routeToValue, Trail } from "./paths.ts";
import { factsOf } from "./views.ts";

type Child = readonly [Level["step"], unknown];

function* childrenOf(object: object, kind: Kind): Generator<Child, void> {
  let index = 0;
  if (kind === Kind.Set)
    for (const member of Set.prototype.values.call(realCollection(object, Set))) yield [["values", index++], member];
  if (kind === Kind.Map) {
    for (const [key, value] of Map.prototype.entries.call(realCollection(object, Map))) {
      yield [["keys", index], key];
      yield [routeToValue(key, index++), value];
    }
  }
  if (Array.isArray(object)) for (const at of elementIndices(object, 0, object.length)) yield [at, ownData(object, at)];
  const keys = Array.isArray(object) ? namedKeysOf(object, object.length) : Object.getOwnPropertyNames(object);
  for (const key of keys) yield [key, ownData(object, key)];
}

/** The place of the first SharedArrayBuffer or view of one in `root`, if there is any. Runs no getter. */
export function findSharedMemory(root: unknown, maxDepth: number): Place | undefined {
  const seen = new Set<object>();
  const trail = new Trail<Level & { rest: Iterator<Child> }>();
  for (let value = root; ; ) {
    if (typeof value === "object" && value !== null && trail.depth < maxDepth && seen.size < seen.add(value).size) {
      const kind = kindOf(ArrayBuffer.isView(value) ? factsOf(value).store : value);
      if (kind === Kind.SharedArrayBuffer) return trail.place();
      if (kind !== Kind.ArrayBuffer) trail.put({ source: value, step: 0, rest: childrenOf(value, kind) }, trail.depth);
    }
    if (trail.depth === 0) return undefined;
    const level = trail.levels[trail.depth - 1];
    const { done, value: child } = level.rest.next();
    if (done) trail.pop();
    else level.step = child[0];
    value = child?.[1];
  }
}
