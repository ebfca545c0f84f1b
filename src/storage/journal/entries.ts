import { ownData } from "../../values/properties.ts";

/** How a call ended. */
export type Outcome<Result = unknown> =
  | { kind: "result"; value: Result }
  | { kind: "error"; error: unknown }
  | { kind: "cancel"; reason?: unknown }
  | { kind: "timeout"; reason?: unknown };

/** A call. The same `id` in another turn is another call. */
export interface CallEntry<Input = unknown> {
  type: "call";
  turn: string;
  id: string;
  input: Input;
}

/** A call's real result, of any of the four kinds. */
export interface OutcomeEntry<Result = unknown> {
  type: "outcome";
  turn: string;
  id: string;
  outcome: Outcome<Result>;
}

/** Says that a call's outcome is not known. It settles nothing, and a journal never stores one. */
export interface PlaceholderEntry {
  type: "placeholder";
  turn: string;
  id: string;
}

/** Anything else in the history, such as a message. */
export interface NoteEntry {
  type: "note";
  value: unknown;
}

/** One step of a history or transcript. */
export type Entry<Input = unknown, Result = unknown> =
  CallEntry<Input> | OutcomeEntry<Result> | PlaceholderEntry | NoteEntry;

/** Opens all of a turn's calls in one record, so that they exist together or not at all. */
export interface TurnRecord {
  type: "turn";
  turn: string;
  calls: { id: string; input: unknown }[];
}

/** What a journal's log holds. */
export type JournalRecord = TurnRecord | OutcomeEntry | NoteEntry;

/** Why a journal refused something. Failures of its file are `LogError`s. */
export type JournalErrorCode =
  | "ALREADY_SETTLED"
  | "UNKNOWN_CALL"
  | "UNKNOWN_TURN"
  | "DUPLICATE_TURN"
  | "DUPLICATE_CALL"
  | "NEEDS_REOPEN"
  | "NOT_A_JOURNAL"
  | "CLOSED";

/** A refusal by a journal. Nothing was written for it. */
export class JournalError extends Error {
  override readonly name = "JournalError";
  /** Stable across releases, unlike the message. */
  readonly code: JournalErrorCode;
  /** For `ALREADY_SETTLED`: the kind of the outcome that won. */
  readonly settledAs: Outcome["kind"] | undefined;

  constructor(code: JournalErrorCode, message: string, details: ErrorOptions & { settledAs?: Outcome["kind"] } = {}) {
    super(message, details);
    this.code = code;
    this.settledAs = details.settledAs;
  }
}

export function isOutcome(value: unknown): value is Outcome {
  return ["result", "error", "cancel", "timeout"].includes((value as Outcome | undefined)?.kind as string);
}

/** Copies an outcome into a plain object. Fields that a class provides through getters would otherwise not be written. */
export function plainOutcome(outcome: Outcome): Outcome {
  const { kind } = outcome;
  const field = kind === "result" ? "value" : kind === "error" ? "error" : "reason";
  return { ...outcome, kind, ...(field in outcome && { [field]: Reflect.get(outcome, field) }) } as Outcome;
}

export function isJournalRecord(value: unknown): value is JournalRecord {
  const record = value as JournalRecord | undefined;
  if (record?.type === "note") return true;
  if (typeof record?.turn !== "string") return false;
  if (record.type === "outcome") return typeof record.id === "string" && isOutcome(record.outcome);
  return (
    record.type === "turn" &&
    Array.isArray(record.calls) &&
    record.calls.findIndex((call) => typeof call?.id !== "string") < 0
  );
}

/** Returns `value` if a journal can have written it at `offset`, after the turns in `turns`. */
export function checkedRecord(value: unknown, offset: number, turns: { has(id: string): boolean }): JournalRecord {
  if (isJournalRecord(value) && !(value.type === "turn" && turns.has(value.turn))) return value;
  throw new JournalError(
    "NOT_A_JOURNAL",
    `the record at byte ${offset} was not written by a journal: read this file with readLog`,
  );
}

/** Refuses a call that would not be stored whole. */
export function turnRecordOf(turn: string, calls: readonly { id: string; input?: unknown }[]): TurnRecord {
  const record: TurnRecord = { type: "turn", turn, calls: calls.map(({ id, input }) => ({ id, input })) };
  if (!isJournalRecord(record)) throw new TypeError("the ids of a turn and its calls must be strings");
  const seen = new Set<string>();
  for (const [i, { id }] of record.calls.entries()) {
    const other = dataKeysOf(calls[i]).find((key) => key !== "id" && key !== "input");
    if (other !== undefined)
      throw new TypeError(
        `${describeCall(turn, id)} has the field ${String(other)}, which would be lost: put it in input`,
      );
    if (seen.size === seen.add(id).size)
      throw new JournalError("DUPLICATE_CALL", `${describeCall(turn, id)} is listed twice: give each call its own id`);
  }
  return record;
}

/** An object's own keys, and those that it inherits other than methods, such as the getters of its class. */
function dataKeysOf(object: object): PropertyKey[] {
  const keys: PropertyKey[] = Reflect.ownKeys({ ...object });
  for (
    let link = Object.getPrototypeOf(object);
    link && Object.getPrototypeOf(link);
    link = Object.getPrototypeOf(link)
  )
    keys.push(...Object.getOwnPropertyNames(link).filter((key) => typeof ownData(link, key) !== "function"));
  return keys;
}

export function entriesOf(record: JournalRecord): Entry[] {
  if (record.type !== "turn") return [record];
  return record.calls.map(({ id, input }) => ({ type: "call", turn: record.turn, id, input }));
}

export function describeCall(turn: string, id: string): string {
  return `call ${JSON.stringify(id)} of turn ${JSON.stringify(turn)}`;
}
