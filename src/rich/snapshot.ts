// Copies that the walker can read without an exception, which get an Error through whatever it holds.
import { OMIT, type Step } from "../core/hooks.ts";
import { define } from "../core/intrinsics.ts";
import { elementIndices, namedKeysOf } from "../values/array-keys.ts";
import { Kind, realCollection } from "../values/kinds.ts";
import { contentOf, factsOf } from "../values/views.ts";
import { type IsSecret, isSecretPair, withoutFlatSecrets } from "./redaction.ts";

/** What `read` returns, or `OMIT` if it throws. */
export function attempt<T>(read: () => T): T | typeof OMIT {
  try {
    return read();
  } catch {
    return OMIT;
  }
}

/** Whether the walker goes into objects of this kind as it finds them. An array is of `Kind.Object` here. */
export function isContainer(kind: Kind): boolean {
  return kind === Kind.Object || kind === Kind.Map || kind === Kind.Set;
}

/** A shallow copy of a container, for which each getter has run once. */
export interface Snapshot {
  readonly copy: object;
  /** The parts that the copy lacks, because they are secret or could not be read. */
  readonly lost: ReadonlySet<Step>;
}

function copyOfMap(source: object, isSecret: IsSecret | undefined, lost: Set<Step>): object {
  const copy = new Map(Map.prototype.entries.call(source));
  for (const key of copy.keys()) {
    if (typeof key !== "string" || !isSecret?.(key)) continue;
    copy.delete(key);
    lost.add(["get", key]);
  }
  return copy;
}

function copyOfSet(source: object, isSecret: IsSecret | undefined, lost: Set<Step>): object {
  const copy = new Set(Set.prototype.values.call(source));
  for (const [index, member] of [...copy].entries()) {
    if (isSecret === undefined || attempt(() => isSecretPair(member, isSecret)) !== true) continue;
    copy.delete(member);
    lost.add(["values", index]);
  }
  return copy;
}

/** With `isLenient`, a part that cannot be read is lost. Otherwise its exception passes. */
export function snapshotOf(
  container: object,
  kind: Kind,
  isSecret: IsSecret | undefined,
  isLenient: boolean,
): Snapshot {
  const source = kind === Kind.Object ? container : realCollection(container, kind === Kind.Map ? Map : Set);
  const lost = new Set<Step>();
  function take(copy: object, key: string | number): void {
    const read = (): unknown => {
      if (typeof key === "string" && isSecret?.(key)) return OMIT;
      const value = Reflect.get(source, key);
      if (typeof key === "number") return isSecret !== undefined && isSecretPair(value, isSecret) ? OMIT : value;
      const kept = withoutFlatSecrets(key, value, isSecret);
      if (!Object.is(kept, value)) lost.add(key);
      return kept;
    };
    // An earlier getter may have deleted this key.
    if (!Object.hasOwn(source, key)) return;
    const value = isLenient ? attempt(read) : read();
    if (value === OMIT) lost.add(key);
    else define(copy, key, value, true);
  }
  if (Array.isArray(source)) {
    const { length } = source;
    const copy: unknown[] = [];
    for (const index of elementIndices(source, 0, length)) take(copy, index);
    for (const key of namedKeysOf(source, length)) take(copy, key);
    copy.length = length;
    return { copy, lost };
  }
  const copy =
    kind === Kind.Object
      ? {}
      : kind === Kind.Map
        ? copyOfMap(source, isSecret, lost)
        : copyOfSet(source, isSecret, lost);
  for (const key of Object.keys(source)) take(copy, key);
  return { copy, lost };
}

/** Whether writing this leaf would throw, as for a detached buffer or a view outside its bounds. */
export function isUnreadable(leaf: object, kind: Kind): boolean {
  if (kind === Kind.ArrayBuffer) return attempt(() => contentOf(leaf as ArrayBuffer, kind)) === OMIT;
  if (kind === Kind.RegExp) return attempt(() => new RegExp(leaf as RegExp)) === OMIT;
  return kind === Kind.View && attempt(() => factsOf(leaf as ArrayBufferView)) === OMIT;
}
