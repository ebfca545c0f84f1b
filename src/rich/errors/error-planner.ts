// An Error always gets through, without its credentials. So all that it holds is planned before any of it is written,
// by the rules in `docs/errors.md`, and the walker then meets nothing that it could refuse. There are three passes.
// `#fill` decides, breadth first, what is kept of each child, and the Redactor learns the secrets that it meets.
// `#sweep` then removes those secrets from every text, since a message may quote a password that is found only later.
// Last, each sketch stores what was kept in its plan.

import { Refusal } from "../../core/errors.ts";
import type { Step } from "../../core/places.ts";
import { hasHiddenElement } from "../../values/array-keys.ts";
import { isContainer, Kind, kindOfAny, refuse, refuseUnfetched } from "../../values/kinds.ts";
import { located, pathOf, placeBelow, tooDeep } from "../../values/paths.ts";
import { isObject, OMIT, ownData } from "../../values/properties.ts";
import { factsOf } from "../../values/views.ts";
import type { Steps } from "../../walk/pacer.ts";
import { Plan, type Walk } from "../../walk/policy.ts";
import {
  carriedPlan,
  classRefusal,
  encodedPlan,
  isLocalSymbol,
  isUncloneable,
  losesClass,
  type Outline,
  objectionTo,
  objectionToEncoded,
  outlineOf,
  refusal,
  symbolRefusal,
} from "../objects.ts";
import type { Rules } from "../rules.ts";
import { hiddenStateIn, privateStateIn } from "../types/hidden-state.ts";
import type { Registered } from "../types/registry.ts";
import { overridesToJSON } from "../types/standard-encoders.ts";
import { standardTypeNamed } from "../types/standard-types.ts";
import { jsonKeyOf, shownAs } from "../types/to-json.ts";
import { type EncodedType, isError } from "../types/type-finder.ts";
import { type Contents, encodedContents, errorContents, NO_CONTENTS, objectContents, type Slot } from "./contents.ts";
import { cleanKey, isFieldName, isSecretLeaf, redactLeaf, sweptText } from "./leaves.ts";
import { isLive, Machinery } from "./machinery.ts";
import { partsOf } from "./parts.ts";
import { Redactor } from "./redactor.ts";
import { isMadeUp, MAX_MADE_UP } from "./search.ts";
import { REDACTED } from "./secret-text.ts";
import { Role, Secrecy } from "./secrets.ts";
import { Sketch, type Spot } from "./sketch.ts";
import { checkReadable, type Snapshot, snapshotOf } from "./snapshot.ts";

/** The hidden properties that the language gives an Error. They stay even if they lead to a live object. */
const MEMBER_KEYS: readonly unknown[] = ["name", "message", "cause", "errors", "error", "suppressed"];

/** Plans the Errors of one payload. */
export class ErrorPlanner {
  readonly #rules: Rules;
  readonly #walk: Walk;
  readonly #machinery: Machinery;
  readonly #snapshots = new Map<object, Snapshot>();
  readonly #errors = new Map<object, Sketch>();
  /** The result for each object that is no Error, by sort of spot, since an object may be secret in one spot only. */
  readonly #known = new Map<string, Map<object, unknown>>();
  /** The sketches of the Error at hand, in the order in which their children are planned. */
  readonly #sketches = new Set<Sketch>();
  // `#dataRedactor` is for what a type's `encode` returns, where only the names that the caller gave are redacted.
  // `#redactor` is for everything else.
  readonly #redactor: Redactor | undefined;
  readonly #dataRedactor: Redactor | undefined;
  /** What is written in place of each Error that the screen has not admitted. */
  readonly #answers = new Map<unknown, unknown>();
  #madeUpCount = 0;

  constructor(rules: Rules, walk: Walk) {
    this.#rules = rules;
    this.#walk = walk;
    this.#redactor = rules.secrets && new Redactor(rules.secrets);
    this.#dataRedactor = rules.namedSecrets && new Redactor(rules.namedSecrets);
    this.#machinery = new Machinery(rules.types, (container) => this.#snapshotOf(this.#outlineOf(container)));
  }

  /** The plan for an Error that the walk has come to, or what else the walker is to write in its place. */
  *planFor(error: object): Steps<unknown> {
    const place = this.#walk.trail.place();
    const { screen } = this.#rules;
    const result = yield* this.#screened(error, {
      place,
      isData: false,
      role: Role.None,
      secrecy: Secrecy.None,
      screen,
    });
    // A Set's iterator also reaches the items that are added on the way.
    for (const sketch of this.#sketches) yield* this.#fill(sketch);
    if (this.#redactor?.startSweep()) yield* this.#sweep(this.#redactor);
    this.#redactor?.endError();
    for (const sketch of this.#sketches) yield sketch.contents.store();
    this.#sketches.clear();
    return result instanceof Sketch ? result.plan : result;
  }

  /** Decides what is kept of each child and key of `holder`. */
  *#fill(holder: Sketch): Steps<void> {
    const { plan, spot, contents } = holder;
    const { maxDepth } = this.#walk.settings;
    const redactor = this.#redactorAt(spot);
    const hasChildren = isContainer(plan.kind) || plan.kind === Kind.Error;
    if (hasChildren && spot.place.depth >= maxDepth) throw located(tooDeep(maxDepth), spot.place);
    for (const key of contents.lost) {
      if (this.#rules.exact)
        throw located(typeof key === "symbol" ? symbolRefusal(key) : refusal("a stack cannot be read"), spot.place);
      this.#noteChange(holder, key);
    }
    for (const slot of contents.slots) {
      const { key } = slot;
      yield* this.#take(holder, slot);
      if (key === undefined || slot.kept === OMIT) continue;
      if (typeof key.found === "string") this.#keep(holder, key, cleanKey(key.found, spot.secrecy, redactor));
      else yield* this.#take(holder, key);
    }
  }

  *#take(holder: Sketch, slot: Slot): Steps<void> {
    const { found, step, name, role } = slot;
    const { spot } = holder;
    const { exact, types } = this.#rules;
    const redactor = this.#redactorAt(spot);
    const secrecy = redactor?.secrets.secrecyOf(name, role, spot.secrecy, spot.role) ?? Secrecy.None;
    // Most children are primitives, which need no spot of their own.
    const below = (): Spot => ({
      place: placeBelow(spot.place, step),
      isData: spot.isData,
      role,
      secrecy,
      screen: spot.screen,
    });
    const mayBeWorkingPart = slot.isHidden && !exact && isObject(found) && !MEMBER_KEYS.includes(step);
    // A cause is something that was thrown, and so is screened even if it is no Error.
    const isHeldBack = step === "cause" && found !== undefined && spot.screen?.admits(found) === false;
    if (mayBeWorkingPart && (yield* this.#machinery.leadsToLive(found, below().place))) this.#keep(holder, slot, OMIT);
    else if (isSecretLeaf(found, secrecy, name, types)) this.#keep(holder, slot, redactLeaf(slot, secrecy, redactor));
    else if (isHeldBack || Object(found) === found || typeof found === "symbol")
      slot.kept = yield* this.#adopt(holder, slot, below(), isHeldBack);
    else if (typeof found === "string") this.#keep(holder, slot, redactor?.clean(found) ?? found);
    yield;
  }

  /** What to write for a child that is no plain primitive. Under `exact`, what would be left out is refused. */
  *#adopt(holder: Sketch, { found, step }: Slot, spot: Spot, isHeldBack: boolean): Steps<unknown> {
    if (isObject(found) && isMadeUp(found, holder.original, step)) this.#madeUpCount++;
    let result: unknown = OMIT;
    try {
      result = yield* isHeldBack
        ? this.#screened(found, spot)
        : this.#resultFor(this.#askIfUncloneable(found, spot), spot, !spot.isData);
    } catch (error) {
      if (this.#rules.exact) throw located(error, spot.place);
    }
    if (result === OMIT) this.#rules.onOmitted?.(pathOf(spot.place));
    if ((result instanceof Sketch ? result.original : result) !== found) holder.alter();
    if (!(result instanceof Sketch)) return result;
    result.addHolder(holder);
    return result.plan;
  }

  /** Removes the Error's secrets from texts that were planned before those secrets were found. Runs no user code. */
  *#sweep(redactor: Redactor): Steps<void> {
    // Bytes and boxed Strings are replaced by clean copies, and one that is shared gets one copy.
    const copies = new Map<object, unknown>();
    const sweep = (holder: Sketch, slot: Slot): void => {
      const object = slot.kept instanceof Plan ? slot.kept.source : slot.kept;
      if (isObject(object) && !copies.has(object)) copies.set(object, this.#cleanCopyOf(object, holder.spot));
      const swept = isObject(object) ? (copies.get(object) ?? slot.kept) : sweptText(holder, slot, redactor);
      this.#keep(holder, slot, swept);
    };
    for (const holder of this.#sketches)
      for (const slot of holder.spot.isData ? [] : holder.contents.slots) {
        if (slot.kept === OMIT) continue;
        if (slot.key !== undefined && !isFieldName(slot.key.found)) sweep(holder, slot.key);
        yield sweep(holder, slot);
      }
  }

  /** Sets what is written for a slot. Only the first change is reported, so `onOmitted` hears of a slot once. */
  #keep(holder: Sketch, slot: Slot, kept: unknown): void {
    const isAsFound = Object.is(slot.kept, slot.found) || slot.kept instanceof Plan;
    if (isAsFound && !Object.is(kept, slot.kept)) this.#noteChange(holder, slot.step);
    slot.kept = kept;
  }

  #noteChange(holder: Sketch, step: Step): void {
    holder.alter();
    this.#rules.onOmitted?.(pathOf(placeBelow(holder.spot.place, step)));
  }

  #redactorAt({ isData }: Spot): Redactor | undefined {
    return isData ? this.#dataRedactor : this.#redactor;
  }

  /** Plans an Error or a cause if the screen admits it, and otherwise plans the screen's answer in its place. */
  *#screened(error: unknown, spot: Spot): Steps<unknown> {
    const { screen } = spot;
    if (screen === undefined || screen.admits(error)) return this.#errorSketch(error as object, spot);
    if (this.#answers.has(error)) return this.#answers.get(error);
    const answer = screen.answerFor(error);
    const isCarried = isObject(answer) && this.#walk.context.carrier?.carries(answer, kindOfAny(answer));
    const result = isCarried
      ? this.#sketchOf(carriedPlan(answer, kindOfAny(answer), undefined), spot, NO_CONTENTS)
      : yield* this.#resultFor(answer, { ...spot, screen: undefined }, true);
    this.#answers.set(error, result);
    return result;
  }

  #outlineOf(object: object): Outline {
    return outlineOf(object, kindOfAny(object), this.#rules.types.registeredOf(object), this.#rules, this.#walk);
  }

  #snapshotOf(outline: Outline): Snapshot {
    const { identity } = outline.plan;
    const snapshot = this.#snapshots.get(identity) ?? snapshotOf(outline, !this.#rules.exact);
    this.#snapshots.set(identity, snapshot);
    return snapshot;
  }

  #askIfUncloneable(value: unknown, { place }: Spot): unknown {
    const { onUncloneable } = this.#rules;
    if (onUncloneable === undefined || !isUncloneable(value, this.#rules, this.#walk)) return value;
    const replacement = onUncloneable(value, pathOf(place));
    return replacement === undefined ? value : replacement;
  }

  /** Returns a Sketch, or what the walker can take as it is. It throws for what cannot be written. */
  *#resultFor(value: unknown, spot: Spot, mayAskToJSON: boolean): Steps<unknown> {
    // A `toJSON` or `onUncloneable` may give a leaf for an object under a secret name.
    if (isSecretLeaf(value, spot.secrecy, "", this.#rules.types)) return REDACTED;
    if (typeof value === "string") return (spot.isData ? undefined : this.#redactor?.clean(value)) ?? value;
    if (!isObject(value)) return typeof value === "function" || isLocalSymbol(value) ? refuse(value) : value;
    if (spot.screen?.admits(value) === false && isError(value)) return yield* this.#screened(value, spot);
    if (this.#snapshots.has(value) || this.#errors.has(value)) this.#redactor?.recall();
    if (this.#walk.isWritten(value) && (spot.secrecy === Secrecy.None || isError(value))) return value;
    if (this.#madeUpCount > MAX_MADE_UP) throw new Refusal("LIMIT", `getters make up over ${MAX_MADE_UP} objects`);
    if (isError(value)) return this.#errorSketch(value, spot);
    const role = Array.isArray(value) || spot.role >= Role.Keyed ? spot.role : Role.None;
    const sort = `${role} ${spot.secrecy} ${spot.screen === undefined} ${spot.isData}`;
    const known = this.#known.get(sort) ?? new Map<object, unknown>();
    this.#known.set(sort, known);
    if (known.has(value)) return known.get(value);
    const shown = mayAskToJSON && !this.#rules.exact ? this.#shownOf(value, spot) : value;
    const copy = shown === value ? this.#cleanCopyOf(value, spot) : undefined;
    if (copy !== undefined) this.#rules.onOmitted?.(pathOf(spot.place));
    const result =
      copy ?? (yield* shown === value ? this.#objectSketch(value, spot) : this.#resultFor(shown, spot, false));
    known.set(value, result);
    return result;
  }

  // A redacted copy of bytes or a boxed String, if one is needed. Registered instances are not copied, nor is memory
  // that the carrier shares or moves, since the receiver must get that very memory.
  #cleanCopyOf(value: object, spot: Spot): unknown {
    const store = ArrayBuffer.isView(value) ? factsOf(value).store : value;
    if (
      this.#rules.types.registeredOf(value) !== undefined ||
      this.#walk.context.carrier?.carries(store, kindOfAny(store))
    )
      return undefined;
    return this.#redactorAt(spot)?.cleanCopyOf(value);
  }

  #sketchOf(plan: Plan, spot: Spot, contents: Contents, isAnError: boolean = false): Sketch {
    const sketch = new Sketch(plan, spot, contents, isAnError);
    if (contents !== NO_CONTENTS) this.#sketches.add(sketch);
    return sketch;
  }

  #shownOf(value: object, { place }: Spot): unknown {
    const { types } = this.#rules;
    const isMasked =
      types.registeredOf(value) === undefined && types.encodedTypeOf(value) !== undefined && overridesToJSON(value);
    const shown = isMasked ? (value as URL).toJSON() : shownAs(value, jsonKeyOf(place), types.toJSONOf);
    if (shown !== value && isObject(shown)) this.#madeUpCount++;
    return shown;
  }

  /** Under `exact`, refuses an object for `reason`. Otherwise its copy is allowed to differ. */
  #tolerate(sketch: Sketch, reason: string | undefined): void {
    if (reason === undefined) return;
    if (this.#rules.exact) throw refusal(reason);
    sketch.alter();
  }

  #errorSketch(error: object, spot: Spot): Sketch {
    const known = this.#errors.get(error);
    if (known !== undefined) return known;
    const rules = this.#rules;
    const registered = rules.types.registeredOf(error);
    const encodedType = rules.types.encodedTypeOf(error, registered);
    const kind = kindOfAny(error);
    if (rules.exact) checkExactError(error, kind, registered, encodedType, rules);
    const sketch =
      encodedType === undefined
        ? this.#plainErrorSketch(error, kind, registered, spot)
        : this.#encodedSketch(error, encodedType, spot, true);
    this.#errors.set(error, sketch);
    return sketch;
  }

  #plainErrorSketch(
    error: object,
    kind: Kind,
    registered: Registered | undefined,
    { place, secrecy, screen }: Spot,
  ): Sketch {
    const rules = this.#rules;
    const privateState = registered && privateStateIn(registered);
    if (privateState !== undefined) throw refusal(privateState);
    const plan = new Plan(error, kind === Kind.DOMException ? kind : Kind.Error);
    plan.type = registered;
    // An Error under a secret name is about that field, unless the caller has listed the name.
    const role = secrecy === Secrecy.None ? Role.None : Role.Complaint;
    const inner = { place, isData: false, role, secrecy: secrecy === Secrecy.Whole ? secrecy : Secrecy.None, screen };
    const parts = partsOf(error, plan.kind, registered, rules);
    return this.#sketchOf(plan, inner, errorContents(plan, parts, role, this.#redactor), true);
  }

  #encodedSketch(value: object, encodedType: EncodedType, spot: Spot, isAnError: boolean): Sketch {
    const plan = encodedPlan(value, encodedType);
    const { encoding } = plan;
    const { data } = encoding;
    const { standard } = encodedType;
    // A look-alike of a standard type may give data from which no reader can make the real one.
    if (standard !== undefined) standardTypeNamed(standard, undefined)?.custom?.decode(data, {});
    // A reader could not decode the value either if its data were left out as uncloneable.
    else if (isUncloneable(data, this.#rules, this.#walk) && !(isObject(data) && this.#rules.types.encodedTypeOf(data)))
      refuse(data);
    const losesStack = isAnError && !this.#rules.stacks && isObject(data) && Object.hasOwn(data, "stack");
    if (losesStack) encoding.data = { ...data, stack: undefined };
    const inner = { ...spot, isData: spot.isData || (standard === undefined && !encodedType.isCollection) };
    const sketch = this.#sketchOf(plan, inner, encodedContents(encoding, standard, this.#redactorAt(inner)), isAnError);
    if (losesStack) sketch.alter();
    return sketch;
  }

  *#objectSketch(value: object, spot: Spot): Steps<Sketch | typeof OMIT> {
    const rules = this.#rules;
    const { carrier } = this.#walk.context;
    const kind = kindOfAny(value);
    const registered = rules.types.registeredOf(value);
    const encodedType = rules.types.encodedTypeOf(value, registered);
    if (encodedType === undefined && carrier?.carries(value, kind))
      return carrier.reachesIntoErrors || rules.exact
        ? this.#sketchOf(carriedPlan(value, kind, registered), spot, NO_CONTENTS)
        : OMIT;
    if (encodedType === undefined && isUncloneable(value, rules, this.#walk))
      (kind === Kind.Uncloneable ? refuse : refuseUnfetched)(value);
    const isUnregistered = losesClass(value, kind, registered, encodedType);
    if (encodedType === undefined && registered === undefined && !rules.exact) {
      if (isLive(value) || (isUnregistered && (yield* this.#machinery.isMachinery(value, spot.place)))) return OMIT;
    }
    const sketch =
      encodedType === undefined ? this.#plainSketch(value, spot) : this.#encodedSketch(value, encodedType, spot, false);
    if (isUnregistered && rules.exact) throw classRefusal(value, rules);
    if (isUnregistered) sketch.alter();
    this.#tolerate(
      sketch,
      encodedType === undefined ? objectionTo(value, kind, rules) : objectionToEncoded(value, encodedType),
    );
    if (Array.isArray(value) && hasHiddenElement(value)) this.#tolerate(sketch, "an element is not enumerable");
    return sketch;
  }

  #plainSketch(value: object, spot: Spot): Sketch {
    const outline = this.#outlineOf(value);
    const { plan, registered } = outline;
    checkReadable(value, plan.kind);
    const hiddenState = registered && hiddenStateIn(value, registered);
    if (hiddenState !== undefined) throw refusal(hiddenState);
    const contents = objectContents(plan, this.#snapshotOf(outline), spot.role, this.#redactorAt(spot));
    return this.#sketchOf(plan, spot, contents);
  }
}

/** Refuses an Error whose copy would not be deeply equal to it. */
function checkExactError(
  error: object,
  kind: Kind,
  registered: Registered | undefined,
  encodedType: EncodedType | undefined,
  rules: Rules,
): void {
  if (losesClass(error, kind, registered, encodedType)) throw classRefusal(error, rules);
  if (encodedType !== undefined) return;
  if (kind !== Kind.Error && kind !== Kind.DOMException)
    throw refusal(
      "this object only inherits from Error, and would come back as a real one: give its class encode and decode in types",
    );
  if (registered === undefined && typeof ownData(Object.getPrototypeOf(error), "constructor") !== "function")
    throw refusal("the runtime has given this Error a prototype of its own, which no copy can have");
  // Deep equality compares these two with `===`.
  const isComparable = (part: unknown): boolean => Object(part) !== part && !Number.isNaN(part);
  if (!(isComparable(ownData(error, "name")) && isComparable(ownData(error, "message"))))
    throw refusal("the name or message of an Error is an object or NaN, which no copy equals");
  const objection = objectionTo(error, kind, rules);
  if (objection !== undefined) throw refusal(objection);
}
