import { Buffer } from "node:buffer";
import { wholeErrors } from "../../rich/codec.ts";
import { RecordCodec } from "../log/records.ts";
import type { TornTail } from "../log/scanner.ts";
import { LogWriter, type OpenHooks, type OpenLogOptions } from "../log/writer.ts";
import type { Journal } from "./api.ts";
import { Claim } from "./claim.ts";
import {
  type CallEntry,
  entriesOf,
  isJournalRecord,
  isOutcome,
  type JournalRecord,
  nameOf,
  type Outcome,
  type OutcomeEntry,
  plainOutcome,
} from "./entries.ts";
import { JournalError } from "./errors.ts";
import { repairTranscript, type Transcript } from "./repair.ts";

class Call extends Claim {
  /** Wakes those who wait for the outcome, to look at the state again. */
  readonly waiters: (() => void)[] = [];

  wake(): void {
    for (const waiter of this.waiters.splice(0)) waiter();
  }
}

class Turn extends Claim {
  /** Empty until the turn is durable. */
  readonly calls = new Map<string, Call>();

  addCalls(calls: readonly { id: string }[]): void {
    for (const { id } of calls) this.calls.set(id, new Call());
  }
}

export class FileJournal implements Journal {
  #log!: LogWriter;
  readonly #options: OpenLogOptions;
  readonly #codec: RecordCodec;
  /** The durable records, kept encoded: that is compact, and no caller can change them. */
  readonly #records: Buffer[] = [];
  readonly #turns = new Map<string, Turn>();
  readonly #requests = new Set<Promise<void>>();
  #isClosing = false;
  #isClosed = false;

  private constructor(options: OpenLogOptions) {
    this.#options = { ...options, codec: options.codec ?? wholeErrors, binary: "copy" };
    this.#codec = new RecordCodec(this.#options);
  }

  static async open(path: string | URL, options: OpenLogOptions, hooks?: OpenHooks): Promise<FileJournal> {
    const journal = new FileJournal(options);
    const onRecord = (value: unknown, record: Buffer, offset: number): void =>
      journal.#restore(value, Buffer.from(record), offset);
    journal.#log = await LogWriter.open(path, journal.#options, { ...hooks, onRecord });
    return journal;
  }

  #restore(value: unknown, record: Buffer, offset: number): void {
    if (!isJournalRecord(value) || (value.type === "turn" && this.#turns.has(value.turn))) {
      throw new JournalError(
        "NOT_A_JOURNAL",
        `the record at byte ${offset} was not written by a journal: read this file with readLog`,
      );
    }
    this.#records.push(record);
    if (value.type === "turn") {
      const turn = new Turn();
      turn.record = record;
      turn.addCalls(value.calls);
      this.#turns.set(value.turn, turn);
    }
    const call = value.type === "outcome" ? this.#turns.get(value.turn)?.calls.get(value.id) : undefined;
    if (call !== undefined) call.record ??= record;
  }

  get tornTail(): TornTail | undefined {
    return this.#log.tornTail;
  }

  #read(record: Buffer): JournalRecord {
    return this.#codec.decode(record) as JournalRecord;
  }

  #commit(record: Buffer): Promise<void> {
    return this.#log.commit(record).then(() => void this.#records.push(record));
  }

  /** Accepts nothing that reopening would refuse, whatever the codec makes of it. */
  #prepare(value: unknown): Buffer {
    return this.#log.prepare(value, isJournalRecord);
  }

  /** Runs a request that may write. `close` waits for it. */
  async #submit(request: () => Promise<void>): Promise<void> {
    if (this.#isClosing) throw new JournalError("CLOSED", "the journal is closed: reopen it");
    const running = request();
    this.#requests.add(running);
    await running.finally(() => this.#requests.delete(running));
  }

  openTurn(turn: string, calls: readonly { id: string; input?: unknown }[]): Promise<void> {
    return this.#submit(() => this.#openTurn(turn, calls));
  }

  settle(turn: string, id: string, outcome: Outcome): Promise<void> {
    return this.#submit(() => this.#settle(turn, id, outcome));
  }

  abortTurn(turn: string, reason?: unknown): Promise<void> {
    return this.#submit(() => this.#abortTurn(turn, reason));
  }

  note(value: unknown): Promise<void> {
    return this.#submit(() => this.#commit(this.#prepare({ type: "note", value })));
  }

  async #openTurn(id: string, calls: readonly { id: string; input?: unknown }[]): Promise<void> {
    const value = { type: "turn", turn: id, calls: calls.map((call) => ({ id: call.id, input: call.input })) };
    if (!isJournalRecord(value)) throw new TypeError("the ids of a turn and its calls must be strings");
    const seen = new Set<string>();
    const repeated = value.calls.find((call) => seen.size === seen.add(call.id).size);
    if (repeated)
      throw new JournalError("DUPLICATE_CALL", `${nameOf(id, repeated.id)} is listed twice: give each call its own id`);
    const record = this.#prepare(value);
    const turn = this.#turns.get(id) ?? new Turn();
    this.#turns.set(id, turn);
    while (turn.attempt !== undefined) await turn.attempt;
    turn.checkCertain(`turn ${JSON.stringify(id)}`);
    if (turn.record !== undefined)
      throw new JournalError("DUPLICATE_TURN", `turn ${JSON.stringify(id)} is already open: use a new id`);
    await turn.follow(this.#commit(record), record, () => {
      turn.addCalls(value.calls);
      // Moved to the end, in case an earlier attempt failed: turns are listed in the order of the file.
      this.#turns.delete(id);
      this.#turns.set(id, turn);
    });
  }

  #callOf(turn: Turn | undefined, turnId: string, id: string): Call {
    turn?.checkCertain(`turn ${JSON.stringify(turnId)}`);
    const call = turn?.calls.get(id);
    if (call === undefined)
      throw new JournalError("UNKNOWN_CALL", `${nameOf(turnId, id)} was never opened: check both ids`);
    return call;
  }

  #checkPending(call: Call, name: string): void {
    call.checkCertain(`the outcome of ${name}`);
    if (call.record === undefined) return;
    const settledAs = (this.#read(call.record) as OutcomeEntry).outcome.kind;
    throw new JournalError(
      "ALREADY_SETTLED",
      `${name} is already settled (${settledAs}): use wait to get that outcome`,
      { settledAs },
    );
  }

  async #settle(turnId: string, id: string, outcome: Outcome): Promise<void> {
    if (!isOutcome(outcome))
      throw new TypeError('an outcome must be an object whose kind is "result", "error", "cancel" or "timeout"');
    const name = nameOf(turnId, id);
    const turn = this.#turns.get(turnId);
    if (turn?.attempt === undefined) this.#checkPending(this.#callOf(turn, turnId, id), name);
    // Captured before any waiting, and the claim is taken without any if nothing is under way.
    const record = this.#prepare({ type: "outcome", turn: turnId, id, outcome: plainOutcome(outcome) });
    while (turn?.attempt !== undefined) await turn.attempt;
    const call = this.#callOf(turn, turnId, id);
    while (call.attempt !== undefined) await call.attempt;
    this.#checkPending(call, name);
    await call.follow(this.#commit(record), record).finally(() => call.wake());
  }

  async wait(turnId: string, id: string): Promise<Outcome> {
    const turn = this.#turns.get(turnId);
    while (turn?.attempt !== undefined) await turn.attempt;
    const call = this.#callOf(turn, turnId, id);
    while (call.record === undefined) {
      call.checkCertain(`the outcome of ${nameOf(turnId, id)}`);
      if (this.#isClosed)
        throw new JournalError("CLOSED", `the journal closed while ${nameOf(turnId, id)} was pending: reopen it`);
      await new Promise<void>((resolve) => call.waiters.push(resolve));
    }
    return (this.#read(call.record) as OutcomeEntry).outcome;
  }

  async #abortTurn(turnId: string, reason?: unknown): Promise<void> {
    const turn = this.#turns.get(turnId);
    while (turn?.attempt !== undefined) await turn.attempt;
    turn?.checkCertain(`turn ${JSON.stringify(turnId)}`);
    if (turn?.record === undefined)
      throw new JournalError("UNKNOWN_TURN", `turn ${JSON.stringify(turnId)} was never opened: check its id`);
    const cancel: Outcome = reason === undefined ? { kind: "cancel" } : { kind: "cancel", reason };
    const attempts = await Promise.allSettled(Array.from(turn.calls.keys(), (id) => this.#settle(turnId, id, cancel)));
    for (const attempt of attempts)
      if (attempt.status === "rejected" && attempt.reason.code !== "ALREADY_SETTLED") throw attempt.reason;
  }

  pending(): CallEntry[] {
    return [...this.#turns.values()].flatMap(({ record, calls }) => {
      if (record === undefined || [...calls.values()].every((call) => call.record !== undefined)) return [];
      return (entriesOf(this.#read(record)) as CallEntry[]).filter(({ id }) => calls.get(id)?.record === undefined);
    });
  }

  replay(): Transcript {
    return repairTranscript(this.#records.flatMap((record) => entriesOf(this.#read(record))));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    await Promise.allSettled(this.#requests);
    try {
      await this.#log.close();
    } finally {
      this.#isClosed = true;
      for (const turn of this.#turns.values()) for (const call of turn.calls.values()) call.wake();
    }
  }
}

/**
 * Opens a journal, creating it if need be, and rebuilds the state of every call from the file.
 * The codec defaults to `clonewire/rich`, so that errors are stored whole.
 */
export function openJournal<Input = unknown, Result = unknown>(
  path: string | URL,
  options: OpenLogOptions = {},
): Promise<Journal<Input, Result>> {
  return FileJournal.open(path, options) as Promise<Journal> as Promise<Journal<Input, Result>>;
}
