// Puts the children of one object inside an Error into its plan, less their secrets. If the Error turns out to have any, that
// is done a second time, to remove them from the texts that came before they were known.

import type { Place, Step } from "../../core/places.ts";
import { isContainer, kindOfAny } from "../../values/kinds.ts";
import { located, pathOf, placeBelow } from "../../values/paths.ts";
import { attempt, isObject, OMIT } from "../../values/properties.ts";
import { Plan } from "../../walk/policy.ts";
import { refusal, symbolRefusal } from "../objects.ts";
import type { Rules, Screen } from "../rules.ts";
import { isError } from "../types/type-finder.ts";
import type { Children } from "./contents.ts";
import type { Redactor } from "./redactor.ts";
import { looksRandom, REDACTED } from "./secret-text.ts";
import { hides, isSought, Role, Secrecy, type Secrets } from "./secrets.ts";
import type { Sketch } from "./sketch.ts";

/** Where a part of an Error is. */
export interface Spot {
  readonly place: Place;
  /** Whether a type's `encode` has returned it. It is then written as it was asked for, without regard to any `toJSON`. */
  readonly isData: boolean;
  readonly role: Role;
  readonly secrecy: Secrecy;
  /** The screen that it has to pass. There is none inside what a screen has answered. */
  readonly screen: Screen | undefined;
}

/** Gives what to write for a child of `holder` that is no plain primitive, or is a cause that the screen holds back. */
export type Adopt = (holder: Sketch, value: unknown, step: Step, spot: Spot, isHeldBack: boolean) => unknown;

/** Whether `value` is a leaf that its place makes secret. Redaction looks into Errors and containers, rather than replace them. */
export function isHiddenLeaf(value: unknown, secrecy: Secrecy, name: string | undefined, { types }: Rules): boolean {
  if (secrecy === Secrecy.None) return false;
  const hasStructure =
    isObject(value) &&
    attempt(() => isError(value) || (isContainer(kindOfAny(value)) && types.boxingOf(value) === undefined)) === true;
  return !hasStructure && hides(secrecy, value, name);
}

export class Filling implements Children {
  readonly sketch: Sketch;
  readonly spot: Spot;
  readonly secrets: Secrets | undefined;
  /** Asks `children` about each child and key, always in the same order, and stores the answers in the plan. */
  readonly fill: (children: Children) => void;
  readonly #rules: Rules;
  readonly #redactor: Redactor | undefined;
  readonly #adopt: Adopt;
  /** What became of each child and key the first time, by its place in that order. */
  readonly #taken = new Map<number, unknown>();

  constructor(
    sketch: Sketch,
    spot: Spot,
    fill: Filling["fill"],
    rules: Rules,
    redactor: Redactor | undefined,
    adopt: Adopt,
  ) {
    this.sketch = sketch;
    this.spot = spot;
    this.fill = fill;
    this.secrets = redactor?.secrets;
    this.#rules = rules;
    this.#redactor = redactor;
    this.#adopt = adopt;
  }

  take(value: unknown, step: Step, name?: string, role: Role = Role.None): unknown {
    const { spot } = this;
    const { place, isData, screen } = spot;
    const secrecy = this.secrets?.secrecyOf(name, role, spot.secrecy, spot.role) ?? Secrecy.None;
    if (isHiddenLeaf(value, secrecy, name, this.#rules)) {
      if (["string", "number", "bigint"].includes(typeof value))
        this.#redactor?.learn(`${value}`, isSought(secrecy, `${value}`, name));
      return this.#keep(REDACTED, value, step);
    }
    // A cause is something that was thrown, and so is screened even if it is no Error.
    const isHeldBack = step === "cause" && value !== undefined && screen?.admits(value) === false;
    if (!isHeldBack && Object(value) !== value && typeof value !== "symbol")
      return this.#keep(typeof value === "string" ? (this.#redactor?.clean(value) ?? value) : value, value, step);
    const below = { place: placeBelow(place, step), isData, role, secrecy, screen };
    return this.#record(this.#adopt(this.sketch, value, step, below, isHeldBack));
  }

  takeKey(key: string, step: Step): string {
    const { secrecy } = this.spot;
    const mayBeSecret = secrecy === Secrecy.Whole || (secrecy >= Secrecy.Inside && key.length > 11);
    if (mayBeSecret && (looksRandom(key) || /^[\d -]{6,}$/.test(key))) return this.#keep(REDACTED, key, step);
    return this.#keep(/[^\w$-]/.test(key) ? (this.#redactor?.clean(key) ?? key) : key, key, step);
  }

  lose(step: Step): void {
    if (this.#rules.exact)
      throw located(
        typeof step === "symbol" ? symbolRefusal(step) : refusal("a stack cannot be read"),
        this.spot.place,
      );
    this.#noteChange(step);
  }

  hasSecretStatement(text: string): boolean {
    return this.#redactor?.findingIn(text).hasSecretStatement === true;
  }

  /** Fills the plan again from what was taken, so no code of the user's runs again. `cleanCopyOf` serves bytes and boxed Strings. */
  sweep(redactor: Redactor, cleanCopyOf: (object: object, spot: Spot) => unknown): void {
    let index = 0;
    const take = (value: unknown, step: Step): unknown => {
      const first = this.#taken.get(index++);
      let result = first;
      if (isObject(first)) result = cleanCopyOf(first instanceof Plan ? first.source : first, this.spot) ?? first;
      else if (typeof first === "string" && first !== REDACTED) {
        const isAsFound = typeof value === "string" && (step !== "cause" || this.spot.screen === undefined);
        result = redactor.clean(isAsFound ? value : first);
      }
      // A password may be the same word as the scheme or host, without which a URL could not be read.
      if (step === "href" && this.sketch.plan.encoding !== undefined && attempt(() => new URL(`${result}`)) === OMIT)
        return first;
      if (!Object.is(result, first) && (first === value || first instanceof Plan)) this.#noteChange(step);
      return result;
    };
    this.fill({
      secrets: this.secrets,
      take,
      // A password that is an ordinary word must not rename the fields.
      takeKey: (key, step) => (/^[a-z][A-Za-z]*$/.test(key) ? this.#taken.get(index++) : take(key, step)) as string,
      lose(): void {},
      hasSecretStatement: (text) => this.hasSecretStatement(text),
    });
  }

  #record<T>(result: T): T {
    this.#taken.set(this.#taken.size, result);
    return result;
  }

  #keep<T>(result: T, value: unknown, step: Step): T {
    if (!Object.is(result, value)) this.#noteChange(step);
    return this.#record(result);
  }

  #noteChange(step: Step): void {
    this.sketch.alter();
    this.#rules.onOmitted?.(pathOf(placeBelow(this.spot.place, step)));
  }
}
