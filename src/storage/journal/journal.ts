import type { Buffer } from "node:buffer";
import type { Codec } from "../../core/options.ts";
import { merged } from "../../core/options.ts";
import { COMPACTING, resolveOptions } from "../../core/resolver.ts";
import { knownShapesOf } from "../../formats/compact.ts";
import { decodeOwn } from "../../formats/table.ts";
import { WITHOUT_CLASSES } from "../../rich/reading.ts";
import { attempt, isObject } from "../../values/properties.ts";
import { readSettingsOf } from "../../walk/settings.ts";
import { isUnreadable } from "../log/errors.ts";
import { HEADER_BYTES, Head, headAt, payloadOf, RecordCodec } from "../log/records.ts";
import type { TornTail } from "../log/scanner.ts";
import { LogWriter, type OpenHooks, type OpenLogOptions, openingOptionsOf } from "../log/writer.ts";
import type { CompactOptions, Journal, Keep, NewCall } from "./api.ts";
import { Compactor } from "./compaction.ts";
import { cursorIn } from "./cursor.ts";
import type { NoteEntry } from "./entries.ts";
import {
  type CallEntry,
  type Entry,
  entriesOf,
  isJournalRecord,
  isOutcome,
  type JournalRecord,
  nameOf,
  type Outcome,
  type OutcomeEntry,
  plainOutcome,
  type TurnRecord,
  turnRecordOf,
} from "./entries.ts";
import { JournalError } from "./errors.ts";
import { Gate } from "./gate.ts";
import { ClosedFile, readRecordSync, withFileAt } from "./record-file.ts";
import { repairTranscript, type Transcript } from "./repair.ts";
import { Call, Turn, Turns } from "./turns.ts";

export class FileJournal implements Journal {
  #log!: LogWriter;
  readonly #options: OpenLogOptions & { codec: Codec };
  readonly #codec: RecordCodec;
  readonly #turns = new Turns();
  readonly #gate = new Gate();
  #compactor!: Compactor;
  #isClosing = false;
  /** Set from when the file's descriptor is given up. */
  #closedFile: ClosedFile | undefined;
  /** Set once no pending call can be settled any more. */
  #areWaitsOver = false;

  private constructor(options: OpenLogOptions) {
    this.#options = merged(openingOptionsOf(options, "openJournal"), { binary: "copy" as const });
    this.#codec = new RecordCodec(this.#options);
  }

  static async open(path: string | URL, options: OpenLogOptions, hooks?: OpenHooks): Promise<FileJournal> {
    const journal = new FileJournal(options);
    const onRecord = (record: Buffer, offset: number): void =>
      journal.#turns.restore(journal.#outline(record, offset), offset);
    journal.#log = await LogWriter.open(path, journal.#options, { ...hooks, onRecord, isJournal: true });
    journal.#compactor = new Compactor(journal.#log, journal.#gate, journal.#turns, (record, offset) =>
      journal.#outline(record, offset),
    );
    return journal;
  }

  get tornTail(): TornTail | undefined {
    return this.#log.tornTail;
  }

  /** A record that the codec cannot read, as when it holds a class that is gone, is given without its classes. That has its ids. */
  #outline(record: Buffer, offset: number): JournalRecord {
    try {
      return this.#codec.read(record, offset) as JournalRecord;
    } catch (error) {
      const settings = {
        ...readSettingsOf(),
        knownShapes: this.#codec.format.knownShapes ?? knownShapesOf(this.#options.shapes),
      };
      const standard = isUnreadable(error) && attempt(() => decodeOwn(payloadOf(record), settings, WITHOUT_CLASSES));
      if (isJournalRecord(standard)) return standard;
      throw error;
    }
  }

  #withFile<T>(use: (descriptor: number) => T): T {
    if (this.#closedFile !== undefined) return this.#closedFile.lend(use);
    return this.#log.isBeingReplaced ? withFileAt(this.#log.realPath, use) : use(this.#log.file.descriptor);
  }

  #recordAt(offset: number): Buffer {
    return this.#withFile((descriptor) => readRecordSync(descriptor, offset));
  }

  #read(offset: number): JournalRecord {
    return this.#codec.read(this.#recordAt(offset), offset) as JournalRecord;
  }

  /** Accepts nothing that reopening would refuse, whatever the codec makes of it. */
  #prepare(value: unknown): Buffer {
    return this.#log.prepare(value, isJournalRecord);
  }

  #checkOpen(): void {
    if (this.#isClosing) throw new JournalError("CLOSED", "the journal is closed: reopen it");
  }

  // Each request captures its value at the call, and then waits for its turn at the gate.

  async openTurn(turn: string, calls: readonly NewCall[]): Promise<void> {
    this.#checkOpen();
    const value = turnRecordOf(turn, calls);
    const record = this.#prepare(value);
    await this.#gate.pass(() => this.#openTurn(value, record));
  }

  async settle(turn: string, id: string, outcome: Outcome): Promise<void> {
    this.#checkOpen();
    if (!isOutcome(outcome))
      throw new TypeError('an outcome must be an object whose kind is "result", "error", "cancel" or "timeout"');
    // If nothing is under way, a call that cannot be settled is refused before its outcome is looked at.
    if (this.#gate.isOpen && this.#turns.get(turn)?.attempt === undefined) this.#pendingCallOf(turn, id);
    const record = this.#prepareOutcome(turn, id, outcome);
    await this.#gate.pass(() => this.#settle(turn, id, record));
  }

  async abortTurn(turn: string, given?: unknown): Promise<void> {
    this.#checkOpen();
    const reason = isObject(given)
      ? (this.#codec.decode(this.#prepare({ type: "note", value: given })) as NoteEntry).value
      : given;
    await this.#gate.pass(() => this.#abortTurn(turn, reason));
  }

  async note(value: unknown): Promise<void> {
    this.#checkOpen();
    const record = this.#prepare({ type: "note", value });
    await this.#gate.pass(() => this.#log.commit(record));
  }

  async #openTurn({ turn: id, calls }: TurnRecord, record: Buffer): Promise<void> {
    const turn = this.#turns.get(id) ?? new Turn();
    this.#turns.set(id, turn);
    while (turn.attempt !== undefined) await turn.attempt;
    turn.checkCertain(`turn ${JSON.stringify(id)}`);
    if (turn.offset !== undefined)
      throw new JournalError("DUPLICATE_TURN", `turn ${JSON.stringify(id)} is already open: use a new id`);
    await turn.follow(this.#log.commit(record), () => {
      turn.addCalls(calls);
      // Moved to the end, in case an earlier attempt failed: turns are listed in the order of the file.
      this.#turns.delete(id);
      this.#turns.set(id, turn);
    });
  }

  /** A pending call, or the offset of a settled one's outcome. */
  #callOf(turnId: string, id: string): Call | number {
    const turn = this.#turns.get(turnId);
    turn?.checkCertain(`turn ${JSON.stringify(turnId)}`);
    const call = turn?.calls.get(id);
    if (call === undefined)
      throw new JournalError(
        "UNKNOWN_CALL",
        `${nameOf(turnId, id)} was never opened, or was compacted away: check both ids`,
      );
    if (call instanceof Call) call.checkCertain(`the outcome of ${nameOf(turnId, id)}`);
    return call;
  }

  #pendingCallOf(turnId: string, id: string): Call {
    const call = this.#callOf(turnId, id);
    if (call instanceof Call) return call;
    const settledAs = (this.#outline(this.#recordAt(call), call) as OutcomeEntry).outcome.kind;
    throw new JournalError(
      "ALREADY_SETTLED",
      `${nameOf(turnId, id)} is already settled (${settledAs}): use wait to get that outcome`,
      { settledAs },
    );
  }

  #prepareOutcome(turn: string, id: string, outcome: Outcome): Buffer {
    return this.#prepare({ type: "outcome", turn, id, outcome: plainOutcome(outcome) });
  }

  async #settle(turnId: string, id: string, record: Buffer): Promise<void> {
    const turn = this.#turns.get(turnId);
    while (turn?.attempt !== undefined) await turn.attempt;
    let call = this.#pendingCallOf(turnId, id);
    for (; call.attempt !== undefined; call = this.#pendingCallOf(turnId, id)) await call.attempt;
    await call.follow(this.#log.commit(record), (offset) => turn?.calls.set(id, offset)).finally(() => call.wake());
  }

  async wait(turnId: string, id: string): Promise<Outcome> {
    // The turn's opening may be waiting for a compaction.
    if (!this.#gate.isOpen && !this.#turns.get(turnId)?.calls.has(id)) await this.#gate.pass(async () => {});
    const turn = this.#turns.get(turnId);
    while (turn?.attempt !== undefined) await turn.attempt;
    for (;;) {
      const call = this.#callOf(turnId, id);
      if (typeof call === "number") return (this.#read(call) as OutcomeEntry).outcome;
      if (this.#areWaitsOver)
        throw new JournalError("CLOSED", `the journal closed while ${nameOf(turnId, id)} was pending: reopen it`);
      await new Promise<void>((resolve) => call.waiters.push(resolve));
    }
  }

  async #abortTurn(turnId: string, reason: unknown): Promise<void> {
    const turn = this.#turns.get(turnId);
    while (turn?.attempt !== undefined) await turn.attempt;
    turn?.checkCertain(`turn ${JSON.stringify(turnId)}`);
    if (turn?.offset === undefined)
      throw new JournalError("UNKNOWN_TURN", `turn ${JSON.stringify(turnId)} was never opened: check its id`);
    const cancel: Outcome = reason === undefined ? { kind: "cancel" } : { kind: "cancel", reason };
    const pendingIds = [...turn.calls].flatMap(([id, call]) => (call instanceof Call ? id : []));
    const attempts = await Promise.allSettled(
      pendingIds.map(async (id) => this.#settle(turnId, id, this.#prepareOutcome(turnId, id, cancel))),
    );
    for (const attempt of attempts)
      if (attempt.status === "rejected" && attempt.reason.code !== "ALREADY_SETTLED") throw attempt.reason;
  }

  async compact(keep: Keep, options?: CompactOptions): Promise<void> {
    if (typeof keep !== "function") throw new TypeError("compact takes a function that says what to keep");
    const { keepAfter } = resolveOptions(options, "compact", [COMPACTING]);
    this.#compactor.refuseInsideKeep("compact");
    this.#checkOpen();
    await this.#compactor.compact(keep, keepAfter === undefined ? undefined : cursorIn(keepAfter));
  }

  pending(): CallEntry[] {
    return [...this.#turns.values()].flatMap(({ offset, calls, hasPendingCall }) => {
      if (offset === undefined || !hasPendingCall) return [];
      return (entriesOf(this.#read(offset)) as CallEntry[]).filter(({ id }) => calls.get(id) instanceof Call);
    });
  }

  replay(): Transcript {
    const entries: Entry[][] = [];
    this.#withFile((descriptor) => {
      for (let offset = HEADER_BYTES; offset < this.#log.end; ) {
        const record = readRecordSync(descriptor, offset);
        if (headAt(record, 0) !== Head.Mark) entries.push(entriesOf(this.#codec.read(record, offset) as JournalRecord));
        offset += record.length;
      }
    });
    return repairTranscript(entries.flat());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async close(): Promise<void> {
    this.#compactor.refuseInsideKeep("close");
    this.#isClosing = true;
    // A compaction's callback may be waiting for a call, so waits end as soon as the earlier requests have.
    if (this.#compactor.isBusy) this.#endWaits(await this.#gate.hold());
    await this.#compactor.last;
    const release = await this.#gate.hold();
    try {
      this.#closedFile ??= this.#withFile(
        (descriptor) => new ClosedFile(this.#log.realPath, descriptor, this.#log.end),
      );
      await this.#log.close();
    } finally {
      this.#endWaits(release);
    }
  }

  #endWaits(releaseGate: () => void): void {
    this.#areWaitsOver = true;
    releaseGate();
    for (const turn of this.#turns.values())
      for (const call of turn.calls.values()) if (call instanceof Call) call.wake();
  }
}

/**
 * Opens a journal, creating it if need be, and rebuilds the state of every call from the file.
 */
export function openJournal<Input = unknown, Result = unknown>(
  path: string | URL,
  options: OpenLogOptions = {},
): Promise<Journal<Input, Result>> {
  return FileJournal.open(path, options) as Promise<Journal> as Promise<Journal<Input, Result>>;
}
