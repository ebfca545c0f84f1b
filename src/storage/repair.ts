import {
  type CallEntry,
  type Entry,
  type NoteEntry,
  nameOf,
  type OutcomeEntry,
  type PlaceholderEntry,
} from "./entries.ts";
import { JournalError } from "./errors.ts";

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

interface Slot {
  call: CallEntry;
  result: OutcomeEntry | PlaceholderEntry | undefined;
}

/** A turn's calls by id, in opening order. */
type Turn = Map<string, Slot>;

function fill(
  slot: Slot | undefined,
  result: OutcomeEntry | PlaceholderEntry,
  isLate: boolean,
  counts: RepairCounts,
): void {
  if (slot === undefined) counts.orphans++;
  else if (slot.result !== undefined && (slot.result.type === "outcome" || result.type === "placeholder"))
    counts.duplicates++;
  else {
    if (slot.result !== undefined) counts.replaced++;
    if (isLate && result.type === "outcome") counts.moved++;
    slot.result = result;
  }
}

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
  const turns = new Map<string, Turn>();
  const blocks: (Turn | NoteEntry)[] = [];
  function open(call: CallEntry): void {
    const turn: Turn = turns.get(call.turn) ?? new Map();
    if (turn.has(call.id))
      throw new JournalError("DUPLICATE_CALL", `${nameOf(call.turn, call.id)} is opened twice: remove one`);
    if (turn.size === 0) blocks.push(turn);
    turns.set(call.turn, turn.set(call.id, { call, result: undefined }));
  }
  for (const entry of history) {
    if (entry?.type === "note") blocks.push(entry);
    else if (entry?.type === "call") open(entry);
    else if (entry?.type === "outcome" || entry?.type === "placeholder") {
      const turn = turns.get(entry.turn);
      fill(turn?.get(entry.id), entry, turn !== blocks.at(-1), counts);
    } else throw new TypeError('the type of an entry must be "call", "outcome", "placeholder" or "note"');
  }
  const entries: Entry[] = [];
  for (const block of blocks) {
    if (!(block instanceof Map)) entries.push(block);
    else {
      for (const { call, result } of block.values()) {
        if (result === undefined) counts.added++;
        entries.push(call, result ?? { type: "placeholder", turn: call.turn, id: call.id });
      }
    }
  }
  return { entries: entries as Entry<Input, Result>[], counts };
}
