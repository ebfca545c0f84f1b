// Lists the children of an object inside an Error as slots, and puts what is kept of them into its plan.

import { define } from "../../core/intrinsics.ts";
import type { Step } from "../../core/places.ts";
import { domExceptionField, Kind } from "../../values/kinds.ts";
import { routeToValue } from "../../values/paths.ts";
import { attempt, isObject, OMIT, ownData } from "../../values/properties.ts";
import type { Encoding, Plan, Property } from "../../walk/policy.ts";
import type { ErrorParts } from "./parts.ts";
import type { Redactor } from "./redactor.ts";
import { REDACTED } from "./secret-text.ts";
import { BOUND_KEY, Role, roleUnder } from "./secrets.ts";
import type { Snapshot } from "./snapshot.ts";

/** One child of an object, or the key of a child: the value that was found there, and what is written for it. */
export interface Slot {
  readonly found: unknown;
  /** What is written for it, or `OMIT`. */
  kept: unknown;
  readonly step: Step;
  /** The name by which redaction judges the child. It need not be the key: in a list, it may be the item before. */
  readonly name: string | undefined;
  readonly role: Role;
  /** The key of a Map's entry, or that of a property unless it is a symbol. */
  key: Slot | undefined;
  /** Whether it is a property that is not enumerable. */
  isHidden: boolean;
}

export interface Contents {
  readonly slots: readonly Slot[];
  /** The keys that are left out, because they are local symbols or could not be read. */
  readonly lost: readonly (string | number | symbol)[];
  /** Completes the plan. Call it once all slots are final. */
  store(): void;
}

function slotOf(found: unknown, step: Step, name?: string, role: Role = Role.None): Slot {
  return { found, kept: found, step, name, role, key: undefined, isHidden: false };
}

const keptOf = (slots: readonly Slot[]): Slot[] => slots.filter(({ kept, key }) => kept !== OMIT && key?.kept !== OMIT);

/** Returns a function that numbers keys or members which redaction has made equal, so that none of them is lost. */
function distinguisher(): <T>(kept: T) => T {
  let counts: Map<unknown, number> | undefined;
  return <T>(kept: T): T => {
    if (typeof kept !== "string" || !kept.includes(REDACTED)) return kept;
    counts ??= new Map();
    const count = (counts.get(kept) ?? 0) + 1;
    counts.set(kept, count);
    return count === 1 ? kept : (`${kept} (${count})` as T);
  };
}

function propertySlots(properties: readonly Property[], role: Role, redactor: Redactor | undefined): Slot[] {
  const fields = new Map(properties.map(({ key, value }) => [key, value]));
  const isSecretStatement = ({ value }: Property): boolean => {
    const text = isObject(value) ? attempt(() => ownData(value, "text")) : value;
    return typeof text === "string" && redactor?.findingIn(text).hasSecretStatement === true;
  };
  return properties.map(({ key, value, isHidden }) => {
    const name = typeof key === "string" ? key : (Symbol.keyFor(key) as string);
    const isBound = BOUND_KEY.test(name) && properties.some(isSecretStatement);
    const judgedName = redactor?.secrets.nameOfField(name, fields, role) ?? name;
    const slot = slotOf(value, key, judgedName, isBound ? Role.Bound : roleUnder(name, fields));
    if (typeof key === "string") slot.key = slotOf(key, key);
    slot.isHidden = isHidden;
    return slot;
  });
}

function propertiesIn(slots: readonly Slot[]): Property[] {
  const distinct = distinguisher();
  return keptOf(slots).map(({ key, step, kept, isHidden }) => ({
    key: (key === undefined ? step : distinct(key.kept)) as string | symbol,
    value: kept,
    isHidden,
  }));
}

export function errorContents(plan: Plan, parts: ErrorParts, role: Role, redactor: Redactor | undefined): Contents {
  const isException = plan.kind === Kind.DOMException;
  const texts = (isException ? (["name", "message"] as const) : []).map((key) =>
    slotOf(domExceptionField(plan.source, key), key, key),
  );
  const properties = propertySlots(parts.properties, role, redactor);
  function store(): void {
    plan.texts = isException ? texts.map(({ kept }) => kept as string) : [parts.className];
    plan.properties = propertiesIn(properties);
  }
  return { slots: [...texts, ...properties], lost: parts.lost, store };
}

/** The elements of an array, the values of a Map or the members of a Set. */
function itemSlots({ kind }: Plan, snapshot: Snapshot, role: Role, redactor: Redactor | undefined): Slot[] {
  const { elements, entries, length } = snapshot;
  if (kind === Kind.Set) return entries.map(([member], i) => slotOf(member, ["values", i], undefined, Role.Pair));
  if (kind === Kind.Map)
    return entries.map(([key, value], index) => {
      const name = typeof key === "string" ? key : undefined;
      const slot = slotOf(value, routeToValue(key, index), name, roleUnder(name ?? ""));
      slot.key = slotOf(key, ["keys", index]);
      return slot;
    });
  const nameAt = redactor?.secrets.namesInList(role, elements, length);
  return Array.from(elements, ([index, element]) => slotOf(element, index, nameAt?.(index), Role.Pair));
}

function arrayOf(items: readonly Slot[], length: number): unknown[] {
  const array: unknown[] = [];
  for (const { step, kept } of items) define(array, step as number, kept, true);
  array.length = length;
  return array;
}

/** For any object but an Error or an encoded value. */
export function objectContents(plan: Plan, snapshot: Snapshot, role: Role, redactor: Redactor | undefined): Contents {
  const items = itemSlots(plan, snapshot, role, redactor);
  const properties = propertySlots(snapshot.properties, role, redactor);
  function store(): void {
    const distinct = distinguisher();
    plan.properties = propertiesIn(properties);
    if (Array.isArray(plan.source)) plan.source = arrayOf(keptOf(items), snapshot.length);
    else if (plan.kind === Kind.Set) plan.source = new Set(keptOf(items).map(({ kept }) => distinct(kept)));
    else if (plan.kind === Kind.Map)
      plan.source = new Map(keptOf(items).map(({ key, kept }) => [distinct(key?.kept), kept]));
    else if (plan.kind === Kind.Object) {
      const fields = plan.properties.filter(({ key }) => typeof key === "string");
      plan.source = Object.fromEntries(fields.map(({ key, value }) => [key, value]));
      plan.keys = Object.keys(plan.source);
      plan.properties = plan.properties.filter(({ key }) => typeof key === "symbol");
    }
  }
  return { slots: [...items, ...properties], lost: snapshot.lost, store };
}

/** The data of an encoded value. That of a `standard` type is a text, a list of names and values, or a few numbers. */
export function encodedContents(
  encoding: Encoding,
  standard: string | undefined,
  redactor: Redactor | undefined,
): Contents {
  const { data } = encoding;
  if (standard === undefined || typeof data === "string") {
    const slot = slotOf(data, standard === undefined ? "value" : "href");
    return { slots: [slot], lost: [], store: () => (encoding.data = slot.kept) };
  }
  if (!Array.isArray(data)) return NO_CONTENTS;
  const secrets = standard === "URLSearchParams" ? redactor?.secrets : undefined;
  const slots = data.map(([name, value]) => slotOf(value, name, secrets?.nameInQuery(name) ?? name));
  return { slots, lost: [], store: () => (encoding.data = keptOf(slots).map(({ step, kept }) => [step, kept])) };
}

export const NO_CONTENTS: Contents = { slots: [], lost: [], store(): void {} };
