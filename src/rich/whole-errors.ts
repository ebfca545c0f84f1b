// Writes all of an Error: what fits goes into its record, and the rest into the annex.

import { Refusal } from "../core/errors.ts";
import { OMIT, type Walk } from "../core/hooks.ts";
import { define } from "../core/intrinsics.ts";
import { Fact } from "../formats/bun/tags.ts";
import { causeOf, ERROR_TYPES, POSITION_KEYS } from "../values/errors.ts";
import { Kind, kindOf } from "../values/kinds.ts";
import { placeBelow } from "../values/paths.ts";
import { ABSENT, isObject, ownData } from "../values/properties.ts";
import { addInherited, compositeName, isInRecord, ownProperties, type Properties } from "./error-facts.ts";
import { Zone } from "./error-scope.ts";
import { type Rules, reportOmitted } from "./policy.ts";
import { withoutFlatSecrets } from "./redaction.ts";
import { attempt } from "./snapshot.ts";
import type { Writing } from "./writing.ts";

/** The hidden properties that the language gives an Error. They stay even if they lead to a live object, and `exact` keeps them whole. */
const MEMBER_KEYS: readonly string[] = ["name", "message", "cause", "errors", "error", "suppressed"];
/** Firefox says where an Error was made in these properties. */
const FIREFOX_POSITION_KEYS: readonly string[] = ["fileName", "lineNumber", "columnNumber"];

/** Whether this property tells where the Error was made. An enumerable `line` or `fileName` is the program's own data. */
function isAboutStack(key: string, isEnumerable: boolean | undefined): boolean {
  return key === "stack" || (!isEnumerable && (POSITION_KEYS.includes(key) || FIREFOX_POSITION_KEYS.includes(key)));
}

/** Whether the walker can write this Error's record without running into code that may throw. */
function hasPlainRecord(error: Error): boolean {
  let link: object | null = error;
  while (link !== null && !Object.hasOwn(link, "name")) link = Object.getPrototypeOf(link);
  const message = ownData(error, "message");
  const hasPlainName = link === null || typeof ownData(link, "name") === "string";
  return hasPlainName && (message === ABSENT || typeof message === "string") && attempt(() => error.stack) !== OMIT;
}

/** The name of the Error's class if every reader knows that class, and otherwise "Error" or any name that it has as a string. */
function builtinNameOf(error: Error): string {
  const name = ERROR_TYPES.find(({ prototype }) => prototype === Object.getPrototypeOf(error))?.name ?? error.name;
  return typeof name === "string" ? name : "Error";
}

/** Reports a property that could not be read, or refuses the Error if `exact` promises that property. */
function lose(error: Error, key: string, rules: Rules, zone: Zone, walk: Walk): void {
  if (zone === Zone.Strict && (MEMBER_KEYS.includes(key) || Object.prototype.propertyIsEnumerable.call(error, key)))
    throw new Refusal("UNCLONEABLE", `exact: the ${key} of an Error cannot be read`);
  reportOmitted(rules, walk, key);
}

/**
 * What the walker is to write as the record of `error`. That is the Error itself if it can be, and otherwise a new Error
 * with those of its fields that can be read and may be written.
 */
export function recordFor(error: Error, { rules, scope }: Writing, walk: Walk): Error {
  const kind = kindOf(error);
  if (kind === Kind.DOMException) return error;
  const isKept = (key: string): boolean => (rules.stacks || key !== "stack") && !rules.isSecret?.(key);
  // A reader picks the class by the name, so under `exact` the record has the name of the class, and the annex any other.
  const className = rules.exact ? builtinNameOf(error) : undefined;
  const isFit = kind === Kind.Error && ["stack", "message", "cause"].every(isKept) && hasPlainRecord(error);
  if (isFit && (className ?? error.name) === error.name) return error;
  const message = ownData(error, "message");
  const name = className ?? attempt(() => error.name);
  const fields = {
    name: attempt(() => `${name as string}`) === OMIT ? OMIT : name,
    message:
      message === ABSENT ? ABSENT : attempt(() => (isObject(message) && "toJSON" in message ? "" : `${message}`)),
    stack: isKept("stack") ? attempt(() => error.stack) : ABSENT,
    cause: causeOf(error),
  };
  const record = new Error();
  for (const key of Object.getOwnPropertyNames(record)) Reflect.deleteProperty(record, key);
  for (const [key, value] of Object.entries(fields)) {
    if (value !== OMIT && value !== ABSENT && isKept(key)) define(record, key, value, false);
    else if (value === OMIT && key !== "message") lose(error, key, rules, scope.zoneOfErrorParts, walk);
  }
  return record;
}

/** Takes the properties for which `test` is true out of `properties`, and returns them. */
function takeOut(properties: Properties, test: (key: string) => boolean): Properties {
  const taken: Properties = { values: Object.create(null), hidden: new Set() };
  for (const key of Object.keys(properties.values).filter(test)) {
    taken.values[key] = properties.values[key];
    if (properties.hidden.delete(key)) taken.hidden.add(key);
    delete properties.values[key];
  }
  return taken;
}

/** Adds the facts about an `error` whose record was just written as `target`, with the `name` that was read for it. */
export function describeError(target: Error, error: Error, name: unknown, writing: Writing, walk: Walk): void {
  const { rules, types } = writing;
  const zone = writing.scope.zoneOfErrorParts;
  const isDOMException = kindOf(target) === Kind.DOMException;
  const onUnreadable = (key: string): void => lose(error, key, rules, zone, walk);
  const isWanted = (key: string, descriptor: PropertyDescriptor): boolean =>
    (rules.stacks || !isAboutStack(key, descriptor.enumerable)) &&
    (isDOMException || !isInRecord(key, descriptor, walk.keepsCauses) || rules.isSecret?.(key) === true);
  const keys = attempt(() => Object.getOwnPropertyNames(error));
  const known = isDOMException || rules.exact ? {} : { name };
  const properties = ownProperties(error, keys === OMIT ? [] : keys, isWanted, { known, onUnreadable });
  const registered = types.registry.of(error);
  if (!isDOMException && registered?.prototype !== Object.getPrototypeOf(error)) {
    const composite = registered === undefined ? compositeName(error) : undefined;
    if (composite !== undefined) writing.facts.names.set(target, [Fact.Builtin, composite]);
    if (zone !== Zone.Strict)
      addInherited(
        properties,
        error,
        name,
        (registered?.prototype as Error | undefined)?.name ?? composite,
        onUnreadable,
      );
  }
  const isPrivate = (key: string): boolean => properties.hidden.has(key) && !MEMBER_KEYS.includes(key);
  const isLeftOut = (key: string): boolean =>
    rules.isSecret?.(key) === true ||
    (isPrivate(key) && writing.machinery.leadsToLive(properties.values[key], placeBelow(walk.place(), key)));
  for (const key of Object.keys(takeOut(properties, isLeftOut).values)) reportOmitted(rules, walk, key);
  if (Object.keys(properties.values).length === 0) return;
  for (const [key, value] of rules.isSecret === undefined ? [] : Object.entries(properties.values)) {
    const kept = attempt(() => withoutFlatSecrets(key, value, rules.isSecret));
    if (kept === OMIT || Object.is(kept, value)) continue;
    properties.values[key] = kept;
    reportOmitted(rules, walk, key);
  }
  // Deep equality does not look at these, so `exact` does not refuse an Error for them.
  if (zone === Zone.Strict) writing.facts.addProperties(target, takeOut(properties, isPrivate), walk, Zone.Lenient);
  writing.facts.addProperties(target, properties, walk, zone);
}
