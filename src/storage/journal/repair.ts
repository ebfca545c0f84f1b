import { type CallEntry, type Entry, nameOf, type OutcomeEntry, type PlaceholderEntry } from "./entries.ts";
import { JournalError } from "./errors.ts";
import { NameIndex, NONE } from "./name-index.ts";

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

/** Up to this many calls, searching a turn costs less than hashing an id. */
const SEARCHED_MAX_CALLS = 8;

/**
 * The calls of a history and their results, by position in the history. The links are numbers in typed arrays, because
 * an object for each call and turn would outlive the young generation, and copying those grew faster than the history.
 */
class Calls {
  readonly #calls: readonly CallEntry[];
  /** The first call of each turn. */
  readonly #turns: NameIndex;
  /** For a first call: the last call of its turn. */
  readonly #last: Int32Array;
  /** For a call: the next of its turn, or 0. */
  readonly next: Int32Array;
  /** For a call: the entry that is its result, or 0. */
  readonly results: Int32Array;
  /** The calls that searching does not reach, by their id and the first call of their turn. */
  readonly #others: NameIndex;
  /** The first call of the turn that was found last. */
  #recent = NONE;

  constructor(history: readonly Entry[]) {
    const calls = history as readonly CallEntry[];
    let count = 0;
    for (let at = 0; at < history.length; at++) if (history[at]?.type === "call") count++;
    this.#calls = calls;
    this.#turns = new NameIndex(count, (call, turn) => calls[call].turn === turn);
    this.#others = new NameIndex(
      count,
      (call, id, first) => calls[call].id === id && calls[call].turn === calls[first].turn,
    );
    [this.#last, this.next, this.results] = [0, 1, 2].map(() => new Int32Array(history.length));
  }

  /** Returns the first call of a turn. If there is none, `newCall` becomes it. */
  firstOf(turn: string, newCall: number = NONE): number {
    // Most entries belong to the same turn as the one before.
    if (this.#recent === NONE || this.#calls[this.#recent].turn !== turn)
      this.#recent = this.#turns.find(turn, 0, newCall);
    return this.#recent;
  }

  /** Returns the call with this id in the turn that begins at `first`. If there is none, `newCall` may be noted as it. */
  find(first: number, id: string, newCall: number = NONE): number {
    for (let count = 0, call = first; count < SEARCHED_MAX_CALLS; count++, call = this.next[call] || NONE)
      if (call === NONE || this.#calls[call].id === id) return call;
    return this.#others.find(id, first, newCall);
  }

  /** Returns whether the call is the first of its turn. */
  open(call: number, { turn, id }: CallEntry): boolean {
    const first = this.firstOf(turn, call);
    if (first === NONE) {
      this.#last[call] = call;
      return true;
    }
    if (this.find(first, id, call) !== NONE)
      throw new JournalError("DUPLICATE_CALL", `${nameOf(turn, id)} is opened twice: remove one`);
    this.next[this.#last[first]] = call;
    this.#last[first] = call;
    return false;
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
  const list: readonly Entry[] = Array.isArray(history) ? history : [...history];
  const calls = new Calls(list);
  /** Marks the notes and the first calls of turns. */
  const starts = new Uint8Array(list.length);
  let lastStart = NONE;
  let length = 0;
  function fill(at: number, result: OutcomeEntry | PlaceholderEntry): void {
    const first = calls.firstOf(result.turn);
    const call = calls.find(first, result.id);
    const earlier = call !== NONE && calls.results[call] > 0 ? list[calls.results[call]] : undefined;
    if (call === NONE) counts.orphans++;
    else if (earlier !== undefined && (earlier.type === "outcome" || result.type === "placeholder"))
      counts.duplicates++;
    else {
      if (earlier !== undefined) counts.replaced++;
      if (first !== lastStart && result.type === "outcome") counts.moved++;
      calls.results[call] = at;
    }
  }
  for (let at = 0; at < list.length; at++) {
    const entry = list[at];
    if (entry?.type === "outcome" || entry?.type === "placeholder") fill(at, entry);
    else if (entry?.type === "note" || entry?.type === "call") {
      length += entry.type === "note" ? 1 : 2;
      if (entry.type === "note" || calls.open(at, entry)) lastStart = at;
      starts[lastStart] = 1;
    } else throw new TypeError('the type of an entry must be "call", "outcome", "placeholder" or "note"');
  }
  const entries: Entry[] = new Array(length);
  for (let start = 0, to = 0; to < length; start++) {
    for (let at = starts[start] === 1 ? start : NONE; at !== NONE; at = calls.next[at] || NONE) {
      const entry = list[at];
      entries[to++] = entry;
      if (entry.type !== "call") continue;
      if (calls.results[at] === 0) counts.added++;
      entries[to++] =
        calls.results[at] > 0 ? list[calls.results[at]] : { type: "placeholder", turn: entry.turn, id: entry.id };
    }
  }
  return { entries: entries as Entry<Input, Result>[], counts };
}
