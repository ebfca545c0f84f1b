import type { TornTail } from "../log/scanner.ts";
import type { CallEntry, NoteEntry, Outcome } from "./entries.ts";
import type { Transcript } from "./repair.ts";

/** Says whether `compact` is to keep a turn or a note. It may use the journal, other than to compact or close it. */
export type Keep = (item: { type: "turn"; turn: string } | NoteEntry) => boolean | Promise<boolean>;

/** Options for `compact`. */
export interface CompactOptions {
  /** A cursor from `readEntries`. All that was recorded after it stays, so a reader that has got that far misses nothing. */
  keepAfter?: string;
}

/** A call to open. All that is to be stored of it belongs in `input`. */
export interface NewCall<Input = unknown> {
  id: string;
  input?: Input;
}

/** Fails to compile for a call with any other field, be it a literal or not. */
type OnlyCall<Call> = Call & { [Key in Exclude<keyof Call, keyof NewCall>]: "put this field in input" };

/** A durable history of calls, each of which settles once. Every value it returns is a fresh copy. */
export interface Journal<Input = unknown, Result = unknown> extends AsyncDisposable {
  /** What opening cut off the end of the file. */
  readonly tornTail: TornTail | undefined;
  /** Records a turn with all its calls. Refuses a turn id that was used before, a call id given twice, or a call with another field. */
  openTurn<Call extends NewCall<Input>>(turn: string, calls: readonly OnlyCall<Call>[]): Promise<void>;
  /**
   * Records a call's outcome, and resolves once that is durable.
   *
   * @throws {JournalError} `ALREADY_SETTLED`, `UNKNOWN_CALL` or `NEEDS_REOPEN`, with nothing written.
   * @throws {LogError} `NOT_WRITTEN`, after which the call is still pending, or `INDETERMINATE`.
   */
  settle(turn: string, id: string, outcome: Outcome<Result>): Promise<void>;
  /** Resolves with a call's outcome once that is durable. Rejects if the journal closes first. */
  wait(turn: string, id: string): Promise<Outcome<Result>>;
  /** Cancels each unsettled call of a turn. Outcomes that got there first stand. May be repeated. */
  abortTurn(turn: string, reason?: unknown): Promise<void>;
  /** Records anything else, such as a message, between turns. */
  note(value: unknown): Promise<void>;
  /**
   * Rewrites the file with only the turns and notes for which `keep` is true, and the turns that have a pending call.
   * A crash leaves the old file or the new one. What is recorded meanwhile is kept.
   */
  compact(keep: Keep, options?: CompactOptions): Promise<void>;
  /** The calls without a durable outcome, in opening order. Their work may already have run. */
  pending(): CallEntry<Input>[];
  /** The durable history, repaired. Writes nothing. */
  replay(): Transcript<Input, Result>;
  /** Finishes queued records and releases the lock. Pending calls stay pending. */
  close(): Promise<void>;
}
