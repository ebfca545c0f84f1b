import { LogError } from "../log/errors.ts";
import type { RecordPosition } from "../log/records.ts";
import { checkedRecord, JournalError } from "./entries.ts";

/** A record that may be written once: a turn's opening, or a call's outcome. */
class Claim {
  /** Where the record is, once it is durable. */
  offset: number | undefined = undefined;
  /** Set if an attempt may or may not have reached the file. Only reopening finds out. */
  doubt: LogError | undefined = undefined;
  /** Fulfils, however it went, when the attempt under way is over. */
  attempt: Promise<void> | undefined = undefined;

  /** Throws if the record may already be in the file, since a second would duplicate it. */
  checkCertain(name: string): void {
    if (this.doubt === undefined) return;
    const message = `${name} may or may not be on file: close and reopen the journal to find out`;
    throw new JournalError("NEEDS_REOPEN", message, { cause: this.doubt });
  }

  /** Follows an append of the record. `onDurable` runs before anyone who waits on the attempt does. */
  async follow(append: Promise<RecordPosition>, onDurable: (offset: number) => void): Promise<void> {
    let finish = (): void => {};
    this.attempt = new Promise((resolve) => {
      finish = resolve;
    });
    try {
      this.offset = (await append).offset;
      onDurable(this.offset);
    } catch (error) {
      if (error instanceof LogError && error.code === "INDETERMINATE") this.doubt = error;
      throw error;
    } finally {
      this.attempt = undefined;
      finish();
    }
  }
}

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

  /** Whether it has all its outcomes, and they and its own record lie before the offset `end`. */
  isSettledBefore(end: number): boolean {
    return [this.offset, ...this.calls.values()].every((offset) => typeof offset === "number" && offset < end);
  }

  get hasPendingCall(): boolean {
    return [...this.calls.values()].some((call) => call instanceof Call);
  }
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
