import type { Step, Walk } from "../core/hooks.ts";
import { choiceOption } from "../core/options.ts";
import { pathOf, placeBelow } from "../values/paths.ts";
import { type IsSecret, secretsOf } from "./redaction.ts";

/** Returns what to write in place of a value that cannot be cloned, or `undefined` to leave it out. */
export type OnUncloneable = (value: unknown, path: string) => unknown;

/** What to do with values that rich mode cannot carry as they are, or should not. */
export interface Policy {
  /** Returns what to write in place of a value that cannot be cloned, or `undefined` to leave it out. */
  onUncloneable?: OnUncloneable;
  /** Hears of each part of an Error that was left out, and of each instance that was left out whole. */
  onOmitted?: (path: string) => void;
  /**
   * What becomes of an instance of a class that is not registered: a plain object of its enumerable properties (the
   * default), the result of its `toJSON` if it has one, or a `DataCloneError`.
   */
  unregistered?: "plain" | "toJSON" | "refuse";
  /**
   * With `true`, the copy is `util.isDeepStrictEqual` to the original, or writing throws. It overrules `unregistered` and
   * `onUncloneable`. Default `false`.
   */
  exact?: boolean;
  /** With `false`, no Error's stack, file name or line is written. Default `true`. */
  stacks?: boolean;
  /** Inside an Error, properties and headers with these names are left out. Strings ignore case, and `true`, alone or in the list, stands for the usual secrets. */
  redact?: boolean | readonly (string | RegExp | true)[];
}

export const POLICY_KEYS: readonly (keyof Policy)[] = [
  "onUncloneable",
  "onOmitted",
  "unregistered",
  "exact",
  "stacks",
  "redact",
];

/** A policy that is checked, and has its defaults filled in. */
export interface Rules
  extends Pick<Policy, "onUncloneable" | "onOmitted">,
    Required<Pick<Policy, "unregistered" | "exact" | "stacks">> {
  /** `undefined` if nothing is redacted. */
  isSecret: IsSecret | undefined;
  /** Whether null prototypes, and the keys and values that `Symbol.for` makes, are carried. */
  carriesTraits: boolean;
}

/** What is given with a `call` overrides the codec's `own` policy. */
export function rulesOf(own: Policy, call: Policy): Rules {
  const exact = choiceOption("exact", call.exact ?? own.exact, [false, true]);
  const unregistered = choiceOption("unregistered", call.unregistered ?? own.unregistered, [
    "plain",
    "toJSON",
    "refuse",
  ] as const);
  return {
    onUncloneable: exact ? undefined : (call.onUncloneable ?? own.onUncloneable),
    onOmitted: call.onOmitted ?? own.onOmitted,
    unregistered: exact ? "plain" : unregistered,
    exact,
    stacks: choiceOption("stacks", call.stacks ?? own.stacks, [true, false]),
    isSecret: secretsOf(call.redact ?? own.redact),
    carriesTraits: exact,
  };
}

/** Tells `onOmitted` that the value in hand is left out, or with `step` that part of it. */
export function reportOmitted({ onOmitted }: Rules, walk: Walk, step?: Step): void {
  onOmitted?.(pathOf(step === undefined ? walk.place() : placeBelow(walk.place(), step)));
}
