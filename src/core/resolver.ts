// Every option of the package, with where it belongs and which values it allows. All options pass through here.
import { badOption, NO_OPTIONS } from "./options.ts";

/** Returns `undefined` for a valid value, and otherwise what was expected, in words for the error message. */
type Check = (value: unknown) => string | undefined;

/** A group of options. A function accepts either all of them or none. */
export interface Family {
  /** Names the functions that accept these options, for the error that a misplaced option causes. */
  readonly home: string;
  readonly checks: ReadonlyMap<string, Check>;
}

const must =
  (expected: string, test: (value: never) => boolean): Check =>
  (value) =>
    test(value as never) ? undefined : expected;
const oneOf = (...choices: unknown[]): Check =>
  must(`one of ${choices.join(", ")}`, (value) => choices.includes(value));
const FLAG: Check = oneOf(false, true);
const CALLBACK: Check = must("a function", (value) => typeof value === "function");
const OBJECT: Check = must("an object", (value) => Object(value) === value);
const LIMIT: Check = must("a positive integer", (value: number) => value > 0 && Math.floor(value) === value);
const DURATION: Check = /* @__PURE__ */ must(
  "a number of milliseconds",
  (value) => typeof value === "number" && value >= 0,
);

const isRedactItem = (item: unknown): boolean =>
  typeof item === "string" || item === true || Object.prototype.toString.call(item) === "[object RegExp]";

function family(home: string, checks: Record<string, Check>): Family {
  return { home, checks: new Map(Object.entries(checks)) };
}

export const LIMITS: Family = family("the functions that write or read a payload", {
  maxBytes: LIMIT,
  maxDepth: LIMIT,
});
export const WRITING: Family = family("the functions that write a payload", {
  tree: FLAG,
  backingStores: oneOf("shown", "trim-buffers", "trim", "whole"),
});
export const READING: Family = family("the functions that read a payload", { binary: oneOf("copy", "view") });
export const BUN_WRITING: Family = family("writing Bun's format, with the core's serialize or the core as a codec", {
  maxVersion: oneOf(15, 16, 14, 13),
  envelope: FLAG,
  maxBigIntWords: LIMIT,
  onOmittedCause: CALLBACK,
});
export const V8_WRITING: Family = family("serialize from clonewire/v8", { views: oneOf("host", "native") });
export const TYPES: Family = family("clonewire/rich, fingerprints, live values, logs and journals", { types: OBJECT });
export const SHAPES: Family = family("clonewire/rich, live values, files, logs and journals", {
  shapes: must("an array of arrays of keys", Array.isArray),
});
export const UNREGISTERED: Family = family("writing with clonewire/rich, and fingerprints", {
  unregistered: oneOf("refuse", "plain", "toJSON"),
});
export const RICH_WRITING: Family = family("writing with clonewire/rich, also as a codec", {
  exact: FLAG,
  stacks: FLAG,
  redact: must(
    "a boolean, or an array of strings, RegExps and true",
    (value: unknown) => typeof value === "boolean" || (Array.isArray(value) && value.every(isRedactItem)),
  ),
  unredacted: must(
    "an array of strings and RegExps",
    (value: unknown) => Array.isArray(value) && value.every((item) => item !== true && isRedactItem(item)),
  ),
  onUncloneable: CALLBACK,
  onOmitted: CALLBACK,
});
export const RICH_READING: Family = family("reading with clonewire/rich, also as a codec", {
  unknownTypes: oneOf("refuse", "plain"),
  temporal: must("the Temporal object of a polyfill", (value) => "Instant" in Object(value)),
});
export const CODEC: Family = family(
  "clone, streams, ports, channels, logs and journals; elsewhere, pass the codec's own options, such as types",
  { codec: OBJECT },
);
export const TRANSFER: Family = family("clone", { transfer: OBJECT });
export const SIGNAL: Family = family(
  "live values, one payload as a stream, save, load, the readers of logs, and spawnChannel",
  { signal: OBJECT },
);

/**
 * The families that are searched to tell a user where a misplaced option belongs. Those defined below are not listed,
 * so that a bundler can drop the ones that a program does not use.
 */
const FAMILIES: readonly Family[] = [
  LIMITS,
  WRITING,
  READING,
  BUN_WRITING,
  V8_WRITING,
  TYPES,
  SHAPES,
  UNREGISTERED,
  RICH_WRITING,
  RICH_READING,
  CODEC,
  TRANSFER,
  SIGNAL,
];

export const CHANNEL: Family = /* @__PURE__ */ family("the channels of clonewire/ipc", {
  protocol: /* @__PURE__ */ oneOf("bun", "node"),
  beforeHello: /* @__PURE__ */ oneOf("wait", "send"),
  helloTimeout: DURATION,
  lingerTimeout: DURATION,
  maxUnreadBytes: LIMIT,
});
const SPAWN_OPTIONS =
  "cwd env argv0 stdio detached uid gid shell timeout killSignal windowsHide windowsVerbatimArguments";
const unchecked = (names: string): Record<string, Check> =>
  Object.fromEntries(names.split(" ").map((name) => [name, () => undefined]));
/** `child_process.spawn` checks these itself. */
export const SPAWNING: Family = /* @__PURE__ */ family("spawnChannel", /* @__PURE__ */ unchecked(SPAWN_OPTIONS));
export const LOCKING: Family = /* @__PURE__ */ family("openLog and openJournal", { takeOver: FLAG });
export const NEW_FILE: Family = /* @__PURE__ */ family("openLog, openJournal and save", {
  mode: /* @__PURE__ */ must(
    "permissions such as 0o600",
    (value: number) => Number.isInteger(value) && value >= 0 && value <= 0o777,
  ),
});
export const LOG_READING: Family = /* @__PURE__ */ family("readLog, readRecords and readJournal", {
  onTornTail: CALLBACK,
});
export const FOLLOWING: Family = /* @__PURE__ */ family("readLog and readRecords", {
  from: /* @__PURE__ */ must("the offset of a record", (value: number) => Number.isSafeInteger(value) && value >= 0),
  follow: FLAG,
});
const CURSOR: Check = /* @__PURE__ */ must("a cursor that readEntries gave", (value) => typeof value === "string");
export const ENTRY_READING: Family = /* @__PURE__ */ family("readEntries", { from: CURSOR, follow: FLAG });
export const COMPACTING: Family = /* @__PURE__ */ family("a journal's compact", { keepAfter: CURSOR });
export const SLICING: Family = /* @__PURE__ */ family("save and serializeToStream", { immutable: FLAG });
export const PROGRESS: Family = /* @__PURE__ */ family("save and load", { onProgress: CALLBACK });
export const SAVING: Family = /* @__PURE__ */ family("save", { compress: FLAG });
export const LIVE_WRITING: Family = /* @__PURE__ */ family("serializeLive, liveResponse and sendLive", {
  onError: CALLBACK,
  keepAlive: DURATION,
});
export const LIVE_RESPONSE: Family = /* @__PURE__ */ family("liveResponse and sendLive", {
  status: LIMIT,
  headers: OBJECT,
});
export const LIVE_READING: Family = /* @__PURE__ */ family("deserializeLive", { maxBufferedBytes: LIMIT });

/** The options of every function that reads a payload. */
export const READ_FAMILIES: readonly Family[] = [LIMITS, READING];

const namesIn = (families: readonly Family[]): string[] => [
  ...new Set(families.flatMap(({ checks }) => [...checks.keys()])),
];

function checkFor(name: string, taker: string, families: readonly Family[]): Check {
  for (let i = 0; i < families.length; i++) {
    const check = families[i].checks.get(name);
    if (check !== undefined) return check;
  }
  const home = FAMILIES.find(({ checks }) => checks.has(name))?.home;
  const advice = home === undefined ? `it takes ${namesIn(families).join(", ")}` : `that belongs to ${home}`;
  throw new TypeError(`${taker} has no option ${JSON.stringify(name)}: ${advice}`);
}

/** The names of the given options, own or inherited from a class. Names on `Object.prototype` do not count. */
function givenNames(options: object, families: readonly Family[]): string[] {
  const prototype = Object.getPrototypeOf(options);
  const own = Object.keys(options);
  if (prototype === Object.prototype || prototype === NO_OPTIONS || prototype === null) return own;
  return [
    ...own,
    ...namesIn([...FAMILIES, ...families]).filter((name) => name in options && !(name in Object.prototype)),
  ];
}

/**
 * Checks the options that `taker` was given, and returns a copy without those that are `undefined` or `null`.
 *
 * @throws {TypeError} for an option that is in none of `families`, or a RangeError for a value that it does not allow.
 */
export function resolveOptions<T extends object>(
  options: T | null | undefined,
  taker: string,
  families: readonly Family[],
): T {
  // `values.map(serialize)` passes an index.
  if (options === undefined || options === null || typeof options === "number") return NO_OPTIONS as T;
  if (typeof options !== "object") throw new TypeError(`the options of ${taker} must be an object`);
  const resolved = Object.create(NO_OPTIONS);
  for (const name of givenNames(options, families)) {
    const value = (options as Record<string, unknown>)[name];
    if (value === undefined || value === null) continue;
    const expected = checkFor(name, taker, families)(value);
    resolved[name] = expected === undefined ? value : badOption(name, value, expected);
  }
  return resolved;
}

/** Picks the options that belong to `families` out of resolved options, as a plain object. */
export function optionsIn<T extends object>(options: T, families: readonly Family[]): T {
  return Object.fromEntries(
    Object.entries(options).filter(([name]) => families.some(({ checks }) => checks.has(name))),
  ) as T;
}
