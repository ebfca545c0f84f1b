import type { Buffer } from "node:buffer";
import { decodeOwn } from "../../formats/table.ts";
import { WITHOUT_CLASSES } from "../../rich/reading.ts";
import { attempt } from "../../values/properties.ts";
import { readSettingsOf } from "../../walk/settings.ts";
import { isUnreadable, LogError } from "../log/errors.ts";
import { type RecordCodec, type RecordPosition, recordPayload } from "../log/records.ts";
import { checkedRecord, isJournalRecord, JournalError, type JournalRecord } from "./entries.ts";

/** Decodes a record for its ids. If the codec cannot, as when the record holds a class that is gone, it is read without classes. */
export function readIds(codec: RecordCodec, record: Buffer, offset: number): JournalRecord {
  try {
    return codec.read(record, offset) as JournalRecord;
  } catch (error) {
    const settings = { ...readSettingsOf(), knownShapes: codec.knownShapes };
    const plain = isUnreadable(error) && attempt(() => decodeOwn(recordPayload(record), settings, WITHOUT_CLASSES));
    if (isJournalRecord(plain)) return plain;
    throw error;
  }
}

/** The state of a record that may be written only once: a turn's opening, or a call's outcome. */
export class Claim {
  /** Where the record is, once it is durable. */
  offset: number | undefined = undefined;
  /** Whether an append of the record is under way. A second request must wait to see how that ends. */
  isWriting = false;
  /** Set if an append may or may not have reached the file. Only reopening finds out. */
  #doubt: LogError | undefined = undefined;
  readonly #waiters: (() => void)[] = [];

  /** Throws if the record may already be in the file, since a second would duplicate it. */
  checkCertain(name: string): void {
    if (this.#doubt === undefined) return;
    const message = `${name} may or may not be on file: close and reopen the journal to find out`;
    throw new JournalError("NEEDS_REOPEN", message, { cause: this.#doubt });
  }

  /** Keeps track of an append of the record. `onDurable` runs before anyone who waits is woken. */
  async track(append: Promise<RecordPosition>, onDurable: (offset: number) => void): Promise<void> {
    this.isWriting = true;
    try {
      this.offset = (await append).offset;
      onDurable(this.offset);
    } catch (error) {
      if (error instanceof LogError && error.code === "INDETERMINATE") this.#doubt = error;
      throw error;
    } finally {
      this.isWriting = false;
      this.wake();
    }
  }

  /** Resolves when an append ends, however it went, or the journal closes. The caller then checks the state again. */
  changed(): Promise<void> {
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  wake(): void {
    for (const waiter of this.#waiters.splice(0)) waiter();
  }
}

/** Copies an id. A decoded string may be a slice that keeps all the text of its record in memory, and a copy is not. */
export const detached = (id: string): string => JSON.parse(JSON.stringify(id));

export class Turn extends Claim {
  /** By id, each pending call, or the offset of a settled one's outcome. It is empty until the turn is durable. */
  readonly calls = new Map<string, Claim | number>();

  addCalls(calls: readonly { id: string }[]): void {
    for (const { id } of calls) this.calls.set(detached(id), new Claim());
  }

  /** Whether it has all its outcomes, and they and its own record lie before the offset `end`. */
  isSettledBefore(end: number): boolean {
    return [this.offset, ...this.calls.values()].every((offset) => typeof offset === "number" && offset < end);
  }

  get hasPendingCall(): boolean {
    return [...this.calls.values()].some((call) => call instanceof Claim);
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
      if (calls?.get(record.id) instanceof Claim) calls.set(record.id, offset);
    }
  }

  /** Updates the offsets after a compaction. `moves` has the new offset of each record that was kept, by its old one. */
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
