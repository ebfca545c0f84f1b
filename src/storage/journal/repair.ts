import {
  type CallEntry,
  describeCall,
  type Entry,
  JournalError,
  type NoteEntry,
  type OutcomeEntry,
  type PlaceholderEntry,
} from "./entries.ts";

/** What a repair did. Each dropped entry is counted once. */
export interface RepairCounts {
  /** Real results that stood behind a later turn or note. */
  moved: number;
  /** New placeholders. */
  added: number;
  /** Placeholders beaten by a later real result. */
  replaced: number;
  /** Dropped because the call already had a result. */
  duplicates: number;
  /** Dropped because no earlier call matches. */
  orphans: number;
}

/** A history in which each call is directly followed by exactly one outcome or placeholder. */
export interface Transcript<Input = unknown, Result = unknown> {
  entries: Entry<Input, Result>[];
  counts: RepairCounts;
}

/** A call, and its result so far. */
interface CallWithResult {
  readonly call: CallEntry;
  result: OutcomeEntry | PlaceholderEntry | undefined;
}

/** The calls of one turn, by their id. */
type TurnCalls = Map<string, CallWithResult>;

/**
 * Puts each call's first real result beside it, and a placeholder where there is none. Pure, linear and idempotent.
 * A turn stands where its first call does. The result shares the entries that it keeps with `history`.
 *
 * @throws {JournalError} `DUPLICATE_CALL` if a call is opened twice.
 */
export function repairTranscript<Input = unknown, Result = unknown>(
  history: Iterable<Entry<Input, Result>>,
): Transcript<Input, Result> {
  const counts: RepairCounts = { moved: 0, added: 0, replaced: 0, duplicates: 0, orphans: 0 };
  const turns = new Map<string, TurnCalls>();
  /** The turns and notes, in order. */
  const parts: (TurnCalls | NoteEntry)[] = [];

  function open(call: CallEntry): void {
    const turn = turns.get(call.turn) ?? new Map();
    if (turn.has(call.id))
      throw new JournalError("DUPLICATE_CALL", `${describeCall(call.turn, call.id)} is opened twice: remove one`);
    if (turn.size === 0) parts.push(turn);
    turns.set(call.turn, turn.set(call.id, { call, result: undefined }));
  }

  function fill(result: OutcomeEntry | PlaceholderEntry): void {
    const turn = turns.get(result.turn);
    const slot = turn?.get(result.id);
    const earlier = slot?.result;
    if (slot === undefined) counts.orphans++;
    else if (earlier !== undefined && (earlier.type === "outcome" || result.type === "placeholder"))
      counts.duplicates++;
    else {
      if (earlier !== undefined) counts.replaced++;
      if (turn !== parts.at(-1) && result.type === "outcome") counts.moved++;
      slot.result = result;
    }
  }

  function withResult({ call, result }: CallWithResult): Entry[] {
    if (result === undefined) counts.added++;
    return [call, result ?? { type: "placeholder", turn: call.turn, id: call.id }];
  }

  for (const entry of history) {
    if (entry?.type === "outcome" || entry?.type === "placeholder") fill(entry);
    else if (entry?.type === "call") open(entry);
    else if (entry?.type === "note") parts.push(entry);
    else throw new TypeError('the type of an entry must be "call", "outcome", "placeholder" or "note"');
  }
  const entries = parts.flatMap((part) => (part instanceof Map ? [...part.values()].flatMap(withResult) : part));
  return { entries: entries as Entry<Input, Result>[], counts };
}
