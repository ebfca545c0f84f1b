// What to tell a user whose instance is refused. It suggests only fixes that suit the value, so the first try works.
import { globals } from "../../core/platform.ts";
import { objectsIn } from "../../values/children.ts";
import { Kind, kindOfAny } from "../../values/kinds.ts";
import { attempt, enumerableSymbolsOf, ownData } from "../../values/properties.ts";
import { classNameOf, hasBuiltinClass } from "./classes.ts";
import { hiddenStateIn, usesPrivateMembers } from "./hidden-state.ts";
import type { TypeFinder } from "./type-finder.ts";

/** The calls that `clonewire/types` offers, each with the keys by which its library's values are recognised. */
const READY_MADE: readonly (readonly [call: string, ...keys: string[]])[] = [
  ["decimalTypes({ Decimal })", "s", "e", "d", "toExponential"],
  ["decimalTypes({ BigNumber })", "s", "e", "c", "_isBigNumber"],
  ["decimalTypes({ Big })", "s", "e", "c", "toExponential"],
  ["dayjsTypes(dayjs)", "$y", "$L"],
  ["dayjsTypes(dayjs)", "$ms", "$l", "humanize"],
  ["luxonTypes(luxon)", "isLuxonDateTime"],
  ["luxonTypes(luxon)", "isLuxonDuration"],
  ["luxonTypes(luxon)", "isLuxonInterval"],
  ["momentTypes(moment)", "_isAMomentObject"],
  ["momentTypes(moment)", "_months", "humanize"],
  ["bsonTypes(bson)", "_bsontype"],
  ["immutableTypes(Immutable)", "__ownerID", "__ensureOwner", "size"],
];
/** The advice looks at no more than this many of the objects inside an instance. */
const MAX_LOOKED_AT = 1000;
const BY_HAND = "add it to types with encode and decode";

const readyMadeFor = (value: object): string | undefined =>
  READY_MADE.find(([, ...keys]) => keys.every((key) => key in value))?.[0];

/** Names the class, and lists a few members if the name is minified, missing or shared with a built-in class. */
function describeClass(value: object): string {
  const name = value.constructor?.name || classNameOf(value);
  if (name.length > 2 && !(name in globals) && !name.startsWith("(")) return `class ${name}`;
  const members = [...Object.getOwnPropertyNames(Object.getPrototypeOf(value)), ...Object.keys(value)];
  const shown = members.filter((key) => /^[a-z]\w{0,30}$/i.test(key) && key !== "constructor").slice(0, 4);
  return `class ${name}${name in globals ? ", not the built-in one," : ""}${shown.length > 0 ? ` (with ${shown.join(", ")})` : ""}`;
}

/** Whether an instance seems to be only its properties: it has no `toJSON`, and no sign of hidden state. */
function isOnlyFields(value: object, types: TypeFinder): boolean {
  return (
    types.toJSONOf(value) === undefined &&
    hiddenStateIn(value, { name: "", prototype: Object.getPrototypeOf(value) }) === undefined
  );
}

function holdsUnwritable(object: object, kind: Kind): boolean {
  const isCode = (part: unknown): boolean => typeof part === "function";
  if (kind === Kind.Uncloneable || enumerableSymbolsOf(object).some((key) => Symbol.keyFor(key) === undefined))
    return true;
  if (kind === Kind.Map || kind === Kind.Set) return [...(object as Set<unknown>).values()].some(isCode);
  return (
    kind === Kind.Object && Object.keys(object).some((key) => key !== "constructor" && isCode(ownData(object, key)))
  );
}

/** What else must be added to `types` if the class of `value` is added as it is, or `undefined` if that would not be enough. */
function alsoNeededBy(value: object, types: TypeFinder): Set<string> | undefined {
  const needed = new Set<string>();
  const isOpaque = (object: object): boolean =>
    object !== value && (types.isErrorOrEncoded(object) || readyMadeFor(object) !== undefined);
  let count = 0;
  for (const [object] of objectsIn(value, Infinity, isOpaque)) {
    if (++count > MAX_LOOKED_AT) break;
    if (object !== value && types.isErrorOrEncoded(object)) continue;
    const [kind, call, prototype] = [kindOfAny(object), readyMadeFor(object), Object.getPrototypeOf(object)];
    if (call !== undefined) needed.add(`...${call} from clonewire/types`);
    else if (holdsUnwritable(object, kind) && !types.isErrorOrEncoded(object)) return undefined;
    else if (!hasBuiltinClass(object, kind) && types.registeredOf(object)?.prototype !== prototype) {
      if (!isOnlyFields(object, types)) return undefined;
      if (prototype !== Object.getPrototypeOf(value)) needed.add(classNameOf(object));
    }
  }
  return needed;
}

function wayFor(value: object, types: TypeFinder): string {
  if (types.toJSONOf(value) !== undefined)
    return `${BY_HAND}, or pass unregistered: "toJSON" for the result of its toJSON`;
  if (usesPrivateMembers(Object.getPrototypeOf(value)))
    return "add it to types, with encode and decode for its #private members";
  const needed = attempt(() => alsoNeededBy(value, types));
  if (!(needed instanceof Set)) return `${BY_HAND}, since its fields alone cannot be stored`;
  return needed.size === 0 ? "add it to types" : `add it to types, and for what it holds ${[...needed].join(", ")}`;
}

/** Why `value`, whose class is not registered, is refused, and what to do about it. */
export function unregisteredReason(value: object, types: TypeFinder): string {
  const nearest = types.registeredOf(value);
  if (nearest !== undefined) {
    const name = classNameOf(value);
    const form = nearest.custom === undefined && isOnlyFields(value, types) ? "" : " with encode and decode";
    return `${describeClass(value)} would come back as the registered "${nearest.name}": add ${name} to types${form}`;
  }
  const call = readyMadeFor(value);
  if (call !== undefined)
    return `${describeClass(value)} is not registered: add ...${call} from clonewire/types to types`;
  if (typeof ownData(Object.getPrototypeOf(value) ?? {}, "constructor") !== "function")
    return 'this object has a prototype that is no class\'s: copy it, or pass unregistered: "plain"';
  return `${describeClass(value)} is not registered: ${wayFor(value, types)}`;
}
