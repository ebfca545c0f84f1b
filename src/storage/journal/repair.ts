import { JournalError } from "../errors.ts";
import {
  type CallEntry,
  type Entry,
  type NoteEntry,
  nameOf,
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

interface Slot {
  call: CallEntry;
  result: OutcomeEntry | PlaceholderEntry | undefined;
}

/** Up to this many calls, searching a turn costs less than giving it a Map. */
const SEARCHED_MAX_CALLS = 8;

/** A turn's calls, in opening order. */
class Turn {
  readonly slots: Slot[];
  #byId: Map<string, Slot> | undefined = undefined;

  constructor(first: Slot) {
    this.slots = [first];
  }

  find(id: string): Slot | undefined {
    return this.#byId === undefined ? this.slots.find(({ call }) => call.id === id) : this.#byId.get(id);
  }

  add(slot: Slot): void {
    this.#byId?.set(slot.call.id, slot);
    if (this.slots.push(slot) > SEARCHED_MAX_CALLS)
      this.#byId ??= new Map(this.slots.map((each) => [each.call.id, each]));
  }
}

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
    const slot: Slot = { call, result: undefined };
    const turn = turns.get(call.turn);
    if (turn === undefined) turns.set(call.turn, blocks[blocks.push(new Turn(slot)) - 1] as Turn);
    else if (turn.find(call.id) === undefined) turn.add(slot);
    else throw new JournalError("DUPLICATE_CALL", `${nameOf(call.turn, call.id)} is opened twice: remove one`);
  }
  for (const entry of history) {
    if (entry?.type === "note") blocks.push(entry);
    else if (entry?.type === "call") open(entry);
    else if (entry?.type === "outcome" || entry?.type === "placeholder") {
      const turn = turns.get(entry.turn);
      fill(turn?.find(entry.id), entry, turn !== blocks.at(-1), counts);
    } else throw new TypeError('the type of an entry must be "call", "outcome", "placeholder" or "note"');
  }
  const entries: Entry[] = [];
  for (const block of blocks) {
    if (!(block instanceof Turn)) entries.push(block);
    else {
      for (const { call, result } of block.slots) {
        if (result === undefined) counts.added++;
        entries.push(call, result ?? { type: "placeholder", turn: call.turn, id: call.id });
      }
    }
  }
  return { entries: entries as Entry<Input, Result>[], counts };
}
