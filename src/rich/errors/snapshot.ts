// An object inside an Error is first searched and then written. Both use one snapshot, so each getter runs only once.

import { elementIndices } from "../../values/array-keys.ts";
import { Kind, refuse } from "../../values/kinds.ts";
import { ABSENT, attempt, OMIT } from "../../values/properties.ts";
import { extentOfStore, factsOf } from "../../values/views.ts";
import type { Property } from "../../walk/policy.ts";
import { isLocalSymbol, type Outline } from "../objects.ts";

/** What an object held when it was read. */
export interface Snapshot {
  readonly elements: ReadonlyMap<number, unknown>;
  /** Its fields, and the properties that follow its contents. */
  readonly properties: readonly Property[];
  /** The entries of a Map, or each member of a Set twice. */
  readonly entries: readonly (readonly [unknown, unknown])[];
  /** An array's length. */
  readonly length: number;
  /** The keys that are left out, because they are local symbols or could not be read. */
  readonly lost: readonly (string | number | symbol)[];
}

/** With `isLenient`, a property whose getter throws is listed in `lost`. Otherwise the exception is thrown on. */
export function snapshotOf({ plan: { source, kind, keys }, extraKeys }: Outline, isLenient: boolean): Snapshot {
  const length = Array.isArray(source) ? source.length : 0;
  const lost = new Set<string | number | symbol>();
  function read<Key extends PropertyKey>(key: Key): [Key, unknown] {
    // An earlier getter may have deleted this key.
    const get = (): unknown => (Object.hasOwn(source, key) ? Reflect.get(source, key) : ABSENT);
    const value = isLocalSymbol(key) ? OMIT : isLenient ? attempt(get) : get();
    if (value === OMIT) lost.add(key);
    return [key, value];
  }
  const isThere = ([, value]: [PropertyKey, unknown]): boolean => value !== OMIT && value !== ABSENT;
  const elements = new Map(Array.from(elementIndices(source, 0, length), read).filter(isThere));
  const named = [...keys, ...extraKeys].map(read).filter(isThere);
  const properties = named.map(([key, value]) => ({ key, value, isHidden: false }));
  const Type = kind === Kind.Map ? Map : kind === Kind.Set ? Set : undefined;
  return { elements, properties, entries: [...(Type?.prototype.entries.call(source) ?? [])], length, lost: [...lost] };
}

/** Throws if writing this leaf would, as for a detached buffer or a view outside its bounds. */
export function checkReadable(leaf: object, kind: Kind): void {
  if (kind === Kind.ArrayBuffer) extentOfStore(leaf as ArrayBuffer, kind);
  else if (kind === Kind.RegExp) new RegExp(leaf as RegExp);
  else if (kind === Kind.View) factsOf(leaf as ArrayBufferView);
  else if (kind === Kind.CryptoKey && !(leaf as CryptoKey).extractable) refuse(leaf);
}
