import type { SerializeOptions } from "../core/options.ts";
import type { Shapes } from "../formats/compact.ts";
import { Secrets } from "./errors/secrets.ts";
import type { TypeTable } from "./types/registry.ts";
import { finderOf, type TypeFinder } from "./types/type-finder.ts";

/** Returns what to write in place of a value that cannot be cloned, or `undefined` to leave it out. */
export type OnUncloneable = (value: unknown, path: string) => unknown;

/** Options for writing in rich mode. One given with a call overrides the codec's own. */
export interface RichSerializeOptions<Types = Record<string, unknown>>
  extends Pick<SerializeOptions, "maxBytes" | "maxDepth" | "tree" | "backingStores"> {
  /** By the name that is stored: a class to restore by its prototype, or an object with the class and more about it. */
  types?: TypeTable<Types>;
  /** Lists of keys that the reader knows too, such as `[["id", "name"]]`. A payload then names them and does not spell them. */
  shapes?: Shapes;
  /**
   * What becomes of an instance of a class that is not registered, other than an Error: a `DataCloneError` (the default),
   * an object of the nearest class that is built in or registered, or the result of its `toJSON` if it has one.
   */
  unregistered?: "refuse" | "plain" | "toJSON";
  /** Returns what to write in place of a value that cannot be cloned, or `undefined` to leave it out. */
  onUncloneable?: OnUncloneable;
  /** Hears of each part of an Error that was left out or redacted, and of each instance that was left out whole. */
  onOmitted?: (path: string) => void;
  /**
   * With `true`, an Error too comes back equal or is refused, and only what `redact` names is redacted. It overrules
   * `unregistered` and `onUncloneable`. Default `false`.
   */
  exact?: boolean;
  /** With `false`, no Error's stack, file name or line is written. Default `true`. */
  stacks?: boolean;
  /**
   * Inside an Error, credentials become `"[redacted]"` unless this is `false`. A list adds names of your own, as strings that
   * ignore case or as RegExps. `true`, alone or in the list, names the usual credentials, which are then redacted under
   * `exact` and in the data of a type's `encode` too.
   */
  redact?: boolean | readonly (string | RegExp | true)[];
  /** Names, as in `redact`, whose values are not redacted for their name. */
  unredacted?: readonly (string | RegExp)[];
}

/** Decides what strangers get to see of each Error, and of each cause of one. */
export interface Screen {
  /** Whether `error` may be written itself. The Errors and causes inside it are still screened. */
  admits(error: unknown): boolean;
  /** What to write in place of an `error` that is not admitted. Nothing inside the answer is screened. */
  answerFor(error: unknown): unknown;
}

/** The options for writing, with their defaults filled in. */
export interface Rules {
  readonly types: TypeFinder;
  readonly unregistered: "refuse" | "plain" | "toJSON";
  readonly onUncloneable: OnUncloneable | undefined;
  readonly onOmitted: ((path: string) => void) | undefined;
  readonly exact: boolean;
  readonly stacks: boolean;
  /** `secrets` is all that is redacted, and `namedSecrets` only what `redact` names. Each is `undefined` if empty. */
  readonly secrets: Secrets | undefined;
  readonly namedSecrets: Secrets | undefined;
  readonly screen: Screen | undefined;
}

/** `options` are resolved. */
export function rulesOf(options: RichSerializeOptions, screen?: Screen): Rules {
  const { exact = false, redact = [], unredacted = [] } = options;
  const listed = typeof redact === "boolean" ? [] : redact;
  const names = listed.filter((item) => item !== true);
  const namesUsual = redact === true || listed.includes(true);
  const hasUsual = namesUsual || (redact !== false && !exact);
  return {
    types: finderOf(options.types),
    unregistered: exact ? "refuse" : (options.unregistered ?? "refuse"),
    onUncloneable: exact ? undefined : options.onUncloneable,
    onOmitted: options.onOmitted,
    exact,
    screen,
    stacks: options.stacks ?? true,
    secrets: hasUsual || names.length > 0 ? new Secrets(hasUsual, names, unredacted) : undefined,
    namedSecrets: namesUsual || names.length > 0 ? new Secrets(namesUsual, names, unredacted) : undefined,
  };
}
