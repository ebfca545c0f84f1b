// Fills in the plan of an object inside an Error, by putting each of its children through the rules.

import { define } from "../../core/intrinsics.ts";
import type { Step } from "../../core/places.ts";
import { domExceptionField, Kind } from "../../values/kinds.ts";
import { routeToValue } from "../../values/paths.ts";
import { isObject, OMIT, ownData } from "../../values/properties.ts";
import type { Plan, Property } from "../../walk/policy.ts";
import type { ErrorParts } from "./parts.ts";
import { REDACTED } from "./secret-text.ts";
import type { Secrets } from "./secrets.ts";
import { BOUND_KEY, Role, roleUnder } from "./secrets.ts";
import type { Snapshot } from "./snapshot.ts";

/** The hidden properties that the language gives an Error. They stay even if they lead to a live object. */
const MEMBER_KEYS: readonly unknown[] = ["name", "message", "cause", "errors", "error", "suppressed"];

/** What the planner does for the object whose plan is being filled in. */
export interface Children {
  readonly secrets: Secrets | undefined;
  /** Returns what to write for a text that is a key, which may be a secret too, as a database's URL is. */
  takeKey(key: string, step: Step): string;
  hasSecretStatement(text: string): boolean;
  /** Returns what to write for a child, or `OMIT`. `name` is what the child is called, if that may make it a secret. */
  take(value: unknown, step: Step, name?: string, role?: Role): unknown;
  /** Says that a child is left out. */
  lose(step: Step): void;
}

const nameOfKey = (key: string | symbol): string => (typeof key === "string" ? key : (Symbol.keyFor(key) as string));

function takeProperty(
  children: Children,
  key: string | symbol,
  value: unknown,
  fields: ReadonlyMap<PropertyKey, unknown>,
  role: Role,
): unknown {
  const name = nameOfKey(key);
  const isBound =
    BOUND_KEY.test(name) &&
    [...fields.values()]
      .map((field) => (isObject(field) ? ownData(field, "text") : field))
      .some((field) => typeof field === "string" && children.hasSecretStatement(field));
  const judgedName = children.secrets?.nameOfField(name, fields, role) ?? name;
  return children.take(value, key, judgedName, isBound ? Role.Bound : roleUnder(name, fields));
}

/** Returns a function that numbers a redacted key or member if another has become the same, so that none is lost. */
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

function takeProperties(children: Children, properties: readonly Property[], role: Role): Property[] {
  const fields = new Map(properties.map(({ key, value }) => [key, value]));
  const distinct = distinguisher();
  return properties
    .map(({ key, value, isHidden }) => ({
      key: typeof key === "string" ? distinct(children.takeKey(key, key)) : key,
      value: takeProperty(children, key, value, fields, role),
      isHidden,
    }))
    .filter(({ value }) => value !== OMIT);
}

/** `leadsToLive` picks out the hidden properties that are an Error's working parts. */
export function fillError(
  plan: Plan,
  parts: ErrorParts,
  children: Children,
  leadsToLive: (property: Property) => boolean,
): void {
  for (const key of parts.lost) children.lose(key);
  const isKept = (property: Property): boolean => {
    const isLive = property.isHidden && !MEMBER_KEYS.includes(property.key) && leadsToLive(property);
    if (isLive) children.lose(property.key);
    return !isLive;
  };
  const fieldOf = (key: "name" | "message"): string =>
    children.take(domExceptionField(plan.source, key), key, key) as string;
  plan.texts = plan.kind === Kind.DOMException ? [fieldOf("name"), fieldOf("message")] : [parts.className];
  plan.properties = takeProperties(children, parts.properties.filter(isKept), Role.None);
}

function elementsOf({ properties, length }: Snapshot, children: Children, role: Role): unknown[] {
  const nameAt = children.secrets?.namesInList(role, properties, length);
  const copy: unknown[] = [];
  for (const [index, element] of properties) {
    const value = typeof index === "number" ? children.take(element, index, nameAt?.(index), Role.Pair) : OMIT;
    if (value !== OMIT) define(copy, index, value, true);
  }
  copy.length = length;
  return copy;
}

function membersOf(kind: Kind, { entries }: Snapshot, children: Children): object {
  const distinct = distinguisher();
  if (kind === Kind.Set) {
    const members = entries.map(([member], i) => distinct(children.take(member, ["values", i], undefined, Role.Pair)));
    return new Set(members.filter((member) => member !== OMIT));
  }
  const copy = new Map();
  for (const [index, [key, value]] of entries.entries()) {
    const name = typeof key === "string" ? key : undefined;
    const kept = children.take(value, routeToValue(key, index), name, roleUnder(name ?? ""));
    if (kept === OMIT) continue;
    const keptKey = name === undefined ? children.take(key, ["keys", index]) : children.takeKey(name, ["keys", index]);
    if (keptKey !== OMIT) copy.set(distinct(keptKey), kept);
  }
  return copy;
}

/** For any object but an Error or an encoded value. */
export function fillObject(plan: Plan, snapshot: Snapshot, children: Children, role: Role): void {
  const { kind, source } = plan;
  for (const key of snapshot.lost) children.lose(key);
  if (Array.isArray(source)) plan.source = elementsOf(snapshot, children, role);
  else if (kind === Kind.Map || kind === Kind.Set) plan.source = membersOf(kind, snapshot, children);
  const named = [...snapshot.properties].flatMap(([key, value]) =>
    typeof key === "number" ? [] : { key, value, isHidden: false },
  );
  plan.properties = takeProperties(children, named, role);
  if (kind !== Kind.Object || Array.isArray(source)) return;
  const fields = plan.properties.filter(({ key }) => typeof key === "string");
  plan.source = Object.fromEntries(fields.map(({ key, value }) => [key, value]));
  plan.keys = Object.keys(plan.source);
  plan.properties = plan.properties.filter(({ key }) => typeof key === "symbol");
}

/** The data of a standard type, which is a text, a list of names and values, or a few numbers. */
export function standardDataOf(data: unknown, isQuery: boolean, children: Children): unknown {
  if (!Array.isArray(data)) return typeof data === "string" ? children.take(data, "href") : data;
  const nameOf = (name: string): string => (isQuery ? children.secrets?.nameInQuery(name) : undefined) ?? name;
  return data
    .map(([name, value]) => [name, children.take(value, name, nameOf(name))])
    .filter(([, value]) => value !== OMIT);
}
