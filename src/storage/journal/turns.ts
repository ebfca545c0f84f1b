// What a journal keeps in memory: the ids of its turns and calls, and where in the file their records are.
import { Claim } from "./claim.ts";
import { isJournalRecord, type JournalRecord } from "./entries.ts";
import { JournalError } from "./errors.ts";

/** A call without a durable outcome. */
export class Call extends Claim {
  /** Wakes those who wait for the outcome, to look at the state again. */
  readonly waiters: (() => void)[] = [];

  wake(): void {
    for (const waiter of this.waiters.splice(0)) waiter();
  }
}

/** A decoded string may keep the text around it in memory, and a copy does not. */
export const detached = (id: string): string => JSON.parse(JSON.stringify(id));

export class Turn extends Claim {
  /** Empty until the turn is durable. Of a settled call, only the offset of its outcome is left. */
  readonly calls = new Map<string, Call | number>();

  addCalls(calls: readonly { id: string }[]): void {
    for (const { id } of calls) this.calls.set(detached(id), new Call());
  }

  /** Whether it has all its outcomes, and they and its own record lie before this place in the file. */
  isSettledBefore(place: number): boolean {
    return [this.offset, ...this.calls.values()].every((offset) => typeof offset === "number" && offset < place);
  }

  get hasPendingCall(): boolean {
    return [...this.calls.values()].some((call) => call instanceof Call);
  }
}

/** Returns `value` if a journal can have written it at `offset`, after the turns in `turns`. */
export function checkedRecord(value: unknown, offset: number, turns: { has(id: string): boolean }): JournalRecord {
  if (isJournalRecord(value) && !(value.type === "turn" && turns.has(value.turn))) return value;
  throw new JournalError(
    "NOT_A_JOURNAL",
    `the record at byte ${offset} was not written by a journal: read this file with readLog`,
  );
}

/** The turns, in the order of the file. */
export class Turns extends Map<string, Turn> {
  /** Takes in a record that is found when the file is opened. */
  restore(value: unknown, offset: number): void {
    const record = checkedRecord(value, offset, this);
    if (record.type === "turn") {
      const turn = new Turn();
      turn.offset = offset;
      turn.addCalls(record.calls);
      this.set(detached(record.turn), turn);
    } else if (record.type === "outcome") {
      const calls = this.get(record.turn)?.calls;
      if (calls?.get(record.id) instanceof Call) calls.set(record.id, offset);
    }
  }

  /** After a compaction. `moves` has the new offset of each record that was kept, by its old one. */
  move(moves: ReadonlyMap<number, number>): void {
    for (const [id, turn] of this) {
      if (turn.offset === undefined) continue;
      if (!moves.has(turn.offset)) this.delete(id);
      else turn.offset = moves.get(turn.offset);
      for (const [callId, call] of turn.calls)
        if (typeof call === "number") turn.calls.set(callId, moves.get(call) as number);
    }
  }
}
