import { Fact, Version } from "../bun/tags.ts";
import { Refusal } from "../core/errors.ts";
import { OMIT, type Walk } from "../core/hooks.ts";
import { NodeBuffer } from "../core/platform.ts";
import { forEachChild } from "../values/children.ts";
import { Kind, kindOfAny } from "../values/kinds.ts";
import { ROOT } from "../values/paths.ts";
import { enumerableSymbolsOf } from "../values/properties.ts";
import { type Box, SYMBOL_TYPE } from "./annex.ts";
import { BoxData } from "./box-data.ts";
import { DroppedFunctions } from "./dropped-functions.ts";
import { Zone } from "./error-scope.ts";
import { checkExact, checkExactBox } from "./exact.ts";
import { isLive } from "./machinery.ts";
import { classNameOf, hasOwnClass } from "./own-class.ts";
import { reportOmitted } from "./policy.ts";
import { withoutSecrets } from "./redaction.ts";
import type { Registered } from "./registry.ts";
import { Search, Verdict } from "./search.ts";
import { attempt, isContainer, isUnreadable, type Snapshot, snapshotOf } from "./snapshot.ts";
import { overridesToJSON, standardTypeNamed } from "./standard-types.ts";
import { shownAs } from "./to-json.ts";
import { type Boxing, isError } from "./type-finder.ts";
import { recordFor } from "./whole-errors.ts";
import type { Writing } from "./writing.ts";

/** Kinds that the synchronous walker refuses, unless other hooks claim them. */
const REFUSED_KINDS: readonly Kind[] = [Kind.Uncloneable, Kind.Blob, Kind.CryptoKey];

const SYMBOL_BOXING: Boxing = { name: SYMBOL_TYPE, version: 1, encode: Symbol.keyFor as never, allowsCycles: false };

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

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
  #boxData: BoxData | undefined;
  /** The boxes that lack something, and so stand for their values only inside Errors. */
  readonly #partialBoxes = new Map<unknown, { box: Box; depth: number }>();
  /** By zone and object, what is written for it in that zone alone. Such a substitute lacks something, which another zone may keep. */
  readonly #byZone = [new Map<object, unknown>(), new Map<object, unknown>(), new Map<object, unknown>()];
  /** The caller's object, by the copy or record that is written for it. */
  readonly #originals = new Map<object, object>();
  readonly #dropped: DroppedFunctions | undefined;

  constructor(writing: Writing) {
    const { onUncloneable } = writing.rules;
    this.#writing = writing;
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
    if (!(zone === Zone.Lenient ? attempt(() => this.#isRefused(value)) : this.#isRefused(value))) return value;
    const replacement = this.#dropped.replacementFor(value, walk.place());
    if (replacement !== undefined) return replacement;
    const { types } = this.#writing;
    const isCarried = (object: object): boolean =>
      types.boxingOf(object) !== undefined || (zone === Zone.Lenient && types.toJSONOf(object) !== undefined);
    return isObject(value) && attempt(() => isCarried(value)) === true ? value : OMIT;
  }

  #isRefused(value: unknown): boolean {
    if (!isObject(value)) return typeof value === "function" || typeof value === "symbol";
    if (this.#writing.types.registry.of(value)?.custom) return false;
    const kind = kindOfAny(value);
    return REFUSED_KINDS.includes(kind) && !this.#writing.outer.claims(value, kind);
  }

  /** `mayAskToJSON` is `false` for what a `toJSON` has returned. */
  #substitute(value: unknown, walk: Walk, zone: Zone, mayAskToJSON: boolean): unknown {
    const { types, rules } = this.#writing;
    if (!isObject(value)) {
      const isCarried = typeof value === "symbol" && rules.carriesTraits && Symbol.keyFor(value) !== undefined;
      if (isCarried) return this.#box(value, SYMBOL_BOXING, walk, zone);
      return zone === Zone.Lenient && this.#isRefused(value) ? OMIT : value;
    }
    const registered = types.registry.of(value);
    const boxing = types.boxingOf(value, registered);
    if (boxing !== undefined) {
      const isMasked = zone === Zone.Lenient && mayAskToJSON && registered === undefined && overridesToJSON(value);
      if (isMasked) return this.#substitute((value as URL).toJSON(), walk, zone, false);
      if (rules.exact && zone !== Zone.Lenient) checkExactBox(value, registered, boxing);
      return this.#box(value, boxing, walk, zone);
    }
    if (this.#everywhere.has(value)) return this.#everywhere.get(value);
    // An object that is in an Error and outside it stays one object, unless the Error shows some part of it otherwise.
    const copy = this.#copies.get(value);
    if (copy !== undefined && (zone !== Zone.Outside || !this.#alterations.holds(value, ROOT))) return copy;
    // In a tree, plain data has no index, and so does not count as written.
    if (walk.isWritten(value)) return value;
    const known = this.#byZone[zone];
    if (known.has(value)) return known.get(value);
    const shown = mayAskToJSON && !this.#boxData?.has(value) ? this.#shown(value, registered, walk, zone) : value;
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
      if (this.#isRefused(value) || isLive(value) || isUnreadable(value, kind)) return true;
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

  #box(value: object | symbol, boxing: Boxing, walk: Walk, zone: Zone): Box | typeof OMIT {
    const { facts, rules } = this.#writing;
    const known = facts.boxes.get(value) ?? (zone === Zone.Outside ? undefined : this.#partialBoxes.get(value));
    if (known !== undefined && walk.isWritten(known.box)) {
      if (boxing.allowsCycles || walk.containerAt(known.depth) !== known.box) return known.box;
      throw new Refusal(
        "UNCLONEABLE",
        `the data of a "${boxing.name}" leads back to it, so its type needs a create function`,
      );
    }
    const box: Box = known?.box ?? { $type: boxing.name, value: boxing.encode(value as object) };
    // A reader could not make the value without its data.
    if (
      zone === Zone.Lenient &&
      this.#isRefused(box.value) &&
      !(isObject(box.value) && this.#writing.types.boxingOf(box.value))
    )
      return OMIT;
    let isRedacted = false;
    if (zone !== Zone.Outside && boxing.standard !== undefined && rules.isSecret !== undefined) {
      box.value = withoutSecrets(boxing.standard, box.value, rules.isSecret, (name) => {
        isRedacted = true;
        reportOmitted(rules, walk, name);
      });
    }
    if (boxing.standard === undefined && typeof value === "object") this.#guardData(value, box, walk, zone);
    // A look-alike of a standard type may give data from which no reader can make the real one.
    else if (zone === Zone.Lenient) standardTypeNamed(boxing.name, undefined)?.custom?.decode(box.value, {});
    if (isRedacted || box.partial) this.#altered.add(value as object);
    if (box.partial && zone !== Zone.Outside) this.#partialBoxes.set(value, { box, depth: walk.depth });
    else if (!isRedacted) facts.boxes.set(value, { box, depth: walk.depth });
    facts.addType(box, Fact.Encoded, boxing);
    return box;
  }

  /** Puts the data of a user's type under the rules for Errors, if it is inside one or is that of an Error with secrets to keep. */
  #guardData(value: object, box: Box, walk: Walk, zone: Zone): void {
    const { rules, scope } = this.#writing;
    const isDiscreet = isError(value) && (rules.isSecret !== undefined || !rules.stacks);
    if (zone === Zone.Outside && !isDiscreet) return;
    if (zone === Zone.Outside) scope.enter(box, walk);
    const losesStack = isDiscreet && !rules.stacks && isObject(box.value) && Object.hasOwn(box.value, "stack");
    if (losesStack) box.value = { ...(box.value as object), stack: undefined };
    this.#boxData ??= new BoxData(this.#writing);
    if (this.#boxData.add(box.value) || losesStack) box.partial = true;
  }
}
