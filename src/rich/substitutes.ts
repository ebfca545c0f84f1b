import { Refusal } from "../core/errors.ts";
import { OMIT, type Walk } from "../core/hooks.ts";
import { NodeBuffer } from "../core/platform.ts";
import { Fact, Version } from "../formats/bun/tags.ts";
import { forEachChild } from "../values/children.ts";
import { Kind, kindOfAny } from "../values/kinds.ts";
import { ROOT } from "../values/paths.ts";
import { enumerableSymbolsOf, isObject } from "../values/properties.ts";
import { SYMBOL_TYPE } from "./annex.ts";
import { Boxes } from "./boxes.ts";
import { DroppedFunctions } from "./dropped-functions.ts";
import { Zone } from "./error-scope.ts";
import { checkExact, checkExactBox } from "./exact.ts";
import { isLive } from "./machinery.ts";
import { classNameOf, hasOwnClass } from "./own-class.ts";
import { reportOmitted } from "./policy.ts";
import type { Registered } from "./registry.ts";
import { Search, Verdict } from "./search.ts";
import { attempt, isContainer, isUnreadable, type Snapshot, snapshotOf } from "./snapshot.ts";
import { overridesToJSON } from "./standard-types.ts";
import { shownAs } from "./to-json.ts";
import { type Boxing, isError } from "./type-finder.ts";
import { recordFor } from "./whole-errors.ts";
import type { Writing } from "./writing.ts";

const SYMBOL_BOXING: Boxing = { name: SYMBOL_TYPE, version: 1, encode: Symbol.keyFor as never, allowsCycles: false };

/** Decides what the standard view holds for each value of one payload: the value, a box, a copy, what its `toJSON` returns, or nothing. */
export class Substitutes {
  readonly #writing: Writing;
  /** By object, what is written for it wherever it occurs. */
  readonly #everywhere = new Map<object, unknown>();
  /** By object, the copy that is written for it inside Errors, if the copy itself lacks nothing. */
  readonly #copies = new Map<object, object>();
  /** The objects that an Error shows otherwise than they are, and the search for copies that hold one. */
  readonly #altered = new Set<object>();
  readonly #alterations = new Search({
    judge: (child) =>
      this.#altered.has(child) ? Verdict.Found : this.#copies.has(child) ? Verdict.Enter : Verdict.Skip,
    forEachChild: (object, visit) => {
      const copy = this.#copies.get(object) as object;
      forEachChild(copy, kindOfAny(copy), visit);
    },
  });
  readonly #boxes: Boxes;
  /** By zone and object, what is written for it in that zone alone. Such a substitute lacks something, which another zone may keep. */
  readonly #byZone = [new Map<object, unknown>(), new Map<object, unknown>(), new Map<object, unknown>()];
  /** The caller's object, by the copy or record that is written for it. */
  readonly #originals = new Map<object, object>();
  readonly #dropped: DroppedFunctions | undefined;

  constructor(writing: Writing) {
    const { onUncloneable } = writing.rules;
    this.#writing = writing;
    this.#boxes = new Boxes(writing, this.#altered);
    this.#dropped = onUncloneable && new DroppedFunctions(onUncloneable, writing.types);
  }

  /** Whether something else is written for `object`, even outside Errors. */
  has(object: object): boolean {
    return this.#everywhere.has(object) || this.#copies.has(object);
  }

  originalOf<T extends object>(written: T): T {
    return (this.#originals.get(written) as T | undefined) ?? written;
  }

  /** What to write for `original`, or `OMIT`. Inside an Error, an exception costs only this value. */
  choose(original: unknown, walk: Walk, zone: Zone): unknown {
    const value = this.#askIfRefused(original, walk, zone);
    if (zone !== Zone.Lenient) return value === OMIT ? OMIT : this.#substitute(value, walk, zone, true);
    const result = value === OMIT ? OMIT : attempt(() => this.#substitute(value, walk, zone, true));
    if (result === OMIT) reportOmitted(this.#writing.rules, walk);
    return result;
  }

  /** Lets `onUncloneable` decide about what the core would refuse. */
  #askIfRefused(value: unknown, walk: Walk, zone: Zone): unknown {
    if (this.#dropped === undefined) return value;
    if (!(zone === Zone.Lenient ? attempt(() => this.#writing.isRefused(value)) : this.#writing.isRefused(value)))
      return value;
    const replacement = this.#dropped.replacementFor(value, walk.place());
    if (replacement !== undefined) return replacement;
    const { types } = this.#writing;
    const isCarried = (object: object): boolean =>
      types.boxingOf(object) !== undefined || (zone === Zone.Lenient && types.toJSONOf(object) !== undefined);
    return isObject(value) && attempt(() => isCarried(value)) === true ? value : OMIT;
  }

  /** `mayAskToJSON` is `false` for what a `toJSON` has returned. */
  #substitute(value: unknown, walk: Walk, zone: Zone, mayAskToJSON: boolean): unknown {
    const { types, rules } = this.#writing;
    if (!isObject(value)) {
      const isCarried = typeof value === "symbol" && rules.carriesTraits && Symbol.keyFor(value) !== undefined;
      if (isCarried) return this.#boxes.boxFor(value, SYMBOL_BOXING, walk, zone);
      return zone === Zone.Lenient && this.#writing.isRefused(value) ? OMIT : value;
    }
    const registered = types.registry.of(value);
    const boxing = types.boxingOf(value, registered);
    if (boxing !== undefined) {
      const isMasked = zone === Zone.Lenient && mayAskToJSON && registered === undefined && overridesToJSON(value);
      if (isMasked) return this.#substitute((value as URL).toJSON(), walk, zone, false);
      if (rules.exact && zone !== Zone.Lenient) checkExactBox(value, registered, boxing);
      return this.#boxes.boxFor(value, boxing, walk, zone);
    }
    if (this.#everywhere.has(value)) return this.#everywhere.get(value);
    // An object that is in an Error and outside it stays one object, unless the Error shows some part of it otherwise.
    const copy = this.#copies.get(value);
    if (copy !== undefined && (zone !== Zone.Outside || !this.#alterations.holds(value, ROOT))) return copy;
    // In a tree, plain data has no index, and so does not count as written.
    if (walk.isWritten(value)) return value;
    const known = this.#byZone[zone];
    if (known.has(value)) return known.get(value);
    const shown = mayAskToJSON && !this.#boxes.isData(value) ? this.#shown(value, registered, walk, zone) : value;
    if (shown !== value && zone !== Zone.Outside) this.#altered.add(value);
    const result =
      shown === value
        ? this.#asItIs(value, registered, walk, zone)
        : shown === OMIT
          ? OMIT
          : this.#substitute(shown, walk, zone, false);
    if (result !== value) known.set(value, result);
    return result;
  }

  /** What is shown of `value`: itself, the result of its `toJSON`, or `OMIT`. */
  #shown(value: object, registered: Registered | undefined, walk: Walk, zone: Zone): unknown {
    const { types, rules } = this.#writing;
    const key = (): string => `${walk.place().steps.at(-1) ?? ""}`;
    const isUnregistered =
      registered === undefined && rules.unregistered !== "plain" && hasOwnClass(value) && !isError(value);
    if (isUnregistered && rules.unregistered === "refuse")
      throw new Refusal("UNCLONEABLE", `class ${classNameOf(value)} is not registered`);
    const toJSON =
      zone === Zone.Lenient || isUnregistered || this.#dropped !== undefined ? types.toJSONOf(value) : undefined;
    if (toJSON === undefined) return value;
    // An own `toJSON` is a function that cannot be written, and the object must not be written without it.
    const dropped = this.#dropped;
    const isGuarded =
      zone === Zone.Lenient ||
      (dropped !== undefined &&
        (Object.hasOwn(value, "toJSON") || dropped.areIn(value, walk) || dropped.areAround(walk)));
    if (isGuarded) return shownAs(value, key(), types.toJSONOf);
    // As in JSON, the result is then not asked for its own `toJSON`.
    return isUnregistered ? toJSON.call(value, key()) : value;
  }

  /** What is written for an object that is taken as it is: the object, a copy of it, or `OMIT`. */
  #asItIs(value: object, registered: Registered | undefined, walk: Walk, zone: Zone): unknown {
    const writing = this.#writing;
    const { rules, options, outer } = writing;
    const kind = kindOfAny(value);
    // What the caller's hooks claim travels beside the bytes, where shared memory stays shared.
    const isClaimed = outer.claims(value, kind);
    const isChecked = rules.exact && zone !== Zone.Lenient && !(isClaimed && kind === Kind.SharedArrayBuffer);
    if (isChecked) checkExact(value, registered, options.tree === true);
    if (isClaimed && registered === undefined) return value;
    let written = value;
    if (kind === Kind.Error || kind === Kind.DOMException || (kind === Kind.Object && value instanceof Error)) {
      written = recordFor(value as Error, writing, walk);
      if (written !== value) this.#everywhere.set(value, written);
    } else if (this.#isLeftOut(value, kind, registered, walk, zone)) return OMIT;
    else if (isContainer(kind) && (zone === Zone.Lenient || (zone === Zone.Strict && rules.isSecret !== undefined))) {
      written = this.#copy(
        value,
        zone === Zone.Lenient
          ? writing.machinery.snapshotOf(value, kind)
          : snapshotOf(value, kind, rules.isSecret, false),
        walk,
        zone,
      );
    }
    if (written !== value) this.#originals.set(written, value);
    if (registered !== undefined)
      writing.facts.addInstance(written, registered, walk, zone, zone === Zone.Outside ? undefined : rules.isSecret);
    if (rules.carriesTraits) this.#addTraits(written, value, kind, walk, zone);
    return written;
  }

  #isLeftOut(value: object, kind: Kind, registered: Registered | undefined, walk: Walk, zone: Zone): boolean {
    const isInstance = (): boolean => registered === undefined && hasOwnClass(value);
    if (zone === Zone.Lenient) {
      if (this.#writing.isRefused(value) || isLive(value) || isUnreadable(value, kind)) return true;
      return isInstance() && this.#writing.machinery.isMachinery(value, walk.place());
    }
    if (this.#dropped === undefined || !isInstance() || !this.#dropped.areIn(value, walk)) return false;
    reportOmitted(this.#writing.rules, walk);
    return true;
  }

  #copy(original: object, { copy, lost }: Snapshot, walk: Walk, zone: Zone): object {
    const { rules } = this.#writing;
    for (const step of lost) reportOmitted(rules, walk, step);
    if (lost.size > 0) this.#altered.add(original);
    else if (zone === Zone.Strict || !rules.exact) this.#copies.set(original, copy);
    return copy;
  }

  #addTraits(written: object, value: object, kind: Kind, walk: Walk, zone: Zone): void {
    const writing = this.#writing;
    const { envelope, maxVersion } = writing.options;
    const isUnlisted = envelope === false || maxVersion === Version.Legacy;
    if (isUnlisted && Object.getPrototypeOf(value) === NodeBuffer?.prototype)
      writing.facts.names.set(written, [Fact.Builtin, "Buffer"]);
    const hasTraits =
      Object.getPrototypeOf(value) === null ||
      enumerableSymbolsOf(value).some((symbol) => Symbol.keyFor(symbol) !== undefined);
    const zoneOfTraits = kind === Kind.Error || kind === Kind.DOMException ? writing.scope.zoneOfErrorParts : zone;
    if (hasTraits)
      writing.facts.addTraits(
        written,
        value,
        walk,
        zoneOfTraits,
        zoneOfTraits === Zone.Outside ? undefined : writing.rules.isSecret,
      );
  }
}
