import { Buffer } from "node:buffer";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { COMPACTING, resolveOptions } from "../../core/resolver.ts";
import { attempt, isObject, OMIT } from "../../values/properties.ts";
import { LogError } from "../log/errors.ts";
import { identityOf } from "../log/file.ts";
import {
  CHECKSUM_BYTES,
  Head,
  headAt,
  isIntact,
  LOG_HEADER_BYTES,
  RECORD_HEAD_BYTES,
  recordSize,
} from "../log/records.ts";
import type { TornTail } from "../log/scanner.ts";
import { LogWriter, type OpenHooks, type OpenLogOptions } from "../log/writer.ts";
import { Compactor, Gate, type Keep } from "./compaction.ts";
import { cursorIn } from "./cursor.ts";
import {
  type CallEntry,
  describeCall,
  type Entry,
  entriesOf,
  isJournalRecord,
  isOutcome,
  JournalError,
  type JournalRecord,
  type NoteEntry,
  type Outcome,
  type OutcomeEntry,
  plainOutcome,
  type TurnRecord,
  turnRecordOf,
} from "./entries.ts";
import { repairTranscript, type Transcript } from "./repair.ts";
import { Claim, readIds, Turn, Turns } from "./turns.ts";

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

/** Makes a call with any other field a compile error. TypeScript's own check for that covers only object literals. */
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

/** Reads the record at `offset`. It is synchronous because `pending` and `replay` are. */
function readRecordSync(descriptor: number, offset: number): Buffer {
  const head = Buffer.alloc(RECORD_HEAD_BYTES);
  readSync(descriptor, head, 0, head.length, offset);
  if (headAt(head, 0) !== Head.Invalid) {
    const record = Buffer.allocUnsafe(recordSize(head, 0));
    if (readSync(descriptor, record, 0, record.length, offset) === record.length && isIntact(record)) return record;
  }
  throw new LogError("CORRUPT", `the record at byte ${offset} has been changed since the journal was opened`, {
    offset,
  });
}

/** Identifies a file whose records end at `end`. A later file may get the same inode, so the last checksum counts too. */
function stampOf(descriptor: number, end: number): string {
  const checksum = new Uint8Array(CHECKSUM_BYTES);
  readSync(descriptor, checksum, 0, CHECKSUM_BYTES, end - CHECKSUM_BYTES);
  return `${identityOf(fstatSync(descriptor, { bigint: true }))} ${checksum}`;
}

export class FileJournal implements Journal {
  readonly tornTail: TornTail | undefined;
  readonly #log: LogWriter;
  readonly #turns: Turns;
  readonly #gate = new Gate();
  readonly #compactor: Compactor;
  #isClosing = false;
  /** Set once the journal has closed its file. That can still be read for as long as the file at its path has this stamp. */
  #closedStamp: string | undefined;
  /** Set once no pending call can be settled any more. */
  #areWaitsOver = false;

  private constructor(log: LogWriter, turns: Turns) {
    this.tornTail = log.tornTail;
    this.#log = log;
    this.#turns = turns;
    this.#compactor = new Compactor(log, this.#gate, turns);
  }

  static async open(path: string | URL, options: OpenLogOptions, hooks?: OpenHooks): Promise<FileJournal> {
    const turns = new Turns();
    const onRecord: OpenHooks["onRecord"] = (codec, record, offset) =>
      turns.restore(readIds(codec, record, offset), offset);
    return new FileJournal(await LogWriter.open(path, options, { ...hooks, onRecord, isJournal: true }), turns);
  }

  /** Gives `use` a descriptor of the file. After `close`, or while a compaction replaces it, the file is opened just for this. */
  #withFile<T>(use: (descriptor: number) => T): T {
    const [log, stamp] = [this.#log, this.#closedStamp];
    if (stamp === undefined && !log.isBeingReplaced) return use(log.file.descriptor);
    const descriptor = stamp === undefined ? openSync(log.realPath, "r") : attempt(() => openSync(log.realPath, "r"));
    try {
      if (descriptor !== OMIT && (stamp === undefined || stampOf(descriptor, log.appender.end) === stamp))
        return use(descriptor);
    } finally {
      if (descriptor !== OMIT) closeSync(descriptor);
    }
    throw new JournalError("CLOSED", "the journal is closed, and its file has since been compacted, moved or deleted");
  }

  #recordAt(offset: number): Buffer {
    return this.#withFile((descriptor) => readRecordSync(descriptor, offset));
  }

  #read(offset: number): JournalRecord {
    return this.#log.codec.read(this.#recordAt(offset), offset) as JournalRecord;
  }

  /** Encodes a record, and refuses it unless the codec gives it back as a journal's record, which reopening requires. */
  #prepare(value: unknown): Buffer {
    return this.#log.prepare(value, isJournalRecord);
  }

  #checkOpen(): void {
    if (this.#isClosing) throw new JournalError("CLOSED", "the journal is closed: reopen it");
  }

  // Each request encodes its value at the call, so that later changes do not reach the file, and only then waits at the gate.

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
    const record = this.#prepareOutcome(turn, id, outcome);
    await this.#gate.pass(() => this.#settle(turn, id, record));
  }

  async abortTurn(turn: string, given?: unknown): Promise<void> {
    this.#checkOpen();
    // The outcomes are encoded later, so the reason is copied now.
    const reason = isObject(given)
      ? (this.#log.codec.decode(this.#prepare({ type: "note", value: given })) as NoteEntry).value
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
    while (turn.isWriting) await turn.changed();
    turn.checkCertain(`turn ${JSON.stringify(id)}`);
    if (turn.offset !== undefined)
      throw new JournalError("DUPLICATE_TURN", `turn ${JSON.stringify(id)} is already open: use a new id`);
    await turn.track(this.#log.commit(record), () => {
      turn.addCalls(calls);
      // Turns are listed in the order of the file, but an earlier append that failed may have given this one an earlier place.
      this.#turns.delete(id);
      this.#turns.set(id, turn);
    });
  }

  /** A pending call, or the offset of a settled one's outcome. */
  #callOf(turnId: string, id: string): Claim | number {
    const turn = this.#turns.get(turnId);
    turn?.checkCertain(`turn ${JSON.stringify(turnId)}`);
    const call = turn?.calls.get(id);
    if (call === undefined)
      throw new JournalError(
        "UNKNOWN_CALL",
        `${describeCall(turnId, id)} was never opened, or was compacted away: check both ids`,
      );
    if (call instanceof Claim) call.checkCertain(`the outcome of ${describeCall(turnId, id)}`);
    return call;
  }

  #pendingCallOf(turnId: string, id: string): Claim {
    const call = this.#callOf(turnId, id);
    if (call instanceof Claim) return call;
    const settledAs = (readIds(this.#log.codec, this.#recordAt(call), call) as OutcomeEntry).outcome.kind;
    throw new JournalError(
      "ALREADY_SETTLED",
      `${describeCall(turnId, id)} is already settled (${settledAs}): use wait to get that outcome`,
      { settledAs },
    );
  }

  /** An outcome that cannot be stored gives its error, which `#settle` throws only if the call is in fact pending. */
  #prepareOutcome(turn: string, id: string, outcome: Outcome): Buffer | LogError {
    const value = { type: "outcome", turn, id, outcome: plainOutcome(outcome) };
    try {
      return this.#prepare(value);
    } catch (error) {
      return error as LogError;
    }
  }

  async #settle(turnId: string, id: string, record: Buffer | LogError): Promise<void> {
    const turn = this.#turns.get(turnId);
    while (turn?.isWriting) await turn.changed();
    const call = this.#pendingCallOf(turnId, id);
    // An earlier outcome that becomes durable wins, and the check then throws.
    while (this.#pendingCallOf(turnId, id).isWriting) await call.changed();
    if (record instanceof LogError) throw record;
    await call.track(this.#log.commit(record), (offset) => turn?.calls.set(id, offset));
  }

  async wait(turnId: string, id: string): Promise<Outcome> {
    // The request that opens the turn may still be waiting at the gate.
    if (!this.#turns.get(turnId)?.calls.has(id)) await this.#gate.pass(async () => {});
    const turn = this.#turns.get(turnId);
    while (turn?.isWriting) await turn.changed();
    for (;;) {
      const call = this.#callOf(turnId, id);
      if (typeof call === "number") return (this.#read(call) as OutcomeEntry).outcome;
      if (this.#areWaitsOver)
        throw new JournalError("CLOSED", `the journal closed while ${describeCall(turnId, id)} was pending: reopen it`);
      await call.changed();
    }
  }

  async #abortTurn(turnId: string, reason: unknown): Promise<void> {
    const turn = this.#turns.get(turnId);
    while (turn?.isWriting) await turn.changed();
    turn?.checkCertain(`turn ${JSON.stringify(turnId)}`);
    if (turn?.offset === undefined)
      throw new JournalError("UNKNOWN_TURN", `turn ${JSON.stringify(turnId)} was never opened: check its id`);
    const cancel: Outcome = reason === undefined ? { kind: "cancel" } : { kind: "cancel", reason };
    const pendingIds = [...turn.calls].flatMap(([id, call]) => (call instanceof Claim ? id : []));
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
      return (entriesOf(this.#read(offset)) as CallEntry[]).filter(({ id }) => calls.get(id) instanceof Claim);
    });
  }

  replay(): Transcript {
    const entries: Entry[][] = [];
    this.#withFile((descriptor) => {
      for (let offset = LOG_HEADER_BYTES; offset < this.#log.appender.end; ) {
        const record = readRecordSync(descriptor, offset);
        if (headAt(record, 0) !== Head.Mark)
          entries.push(entriesOf(this.#log.codec.read(record, offset) as JournalRecord));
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
    // A compaction's callback may be inside `wait`. So waits must end before that compaction is awaited, or neither would finish.
    if (this.#compactor.isBusy) this.#endWaits(await this.#gate.hold());
    await this.#compactor.last;
    const release = await this.#gate.hold();
    try {
      this.#closedStamp ??= this.#withFile((descriptor) => stampOf(descriptor, this.#log.appender.end));
      await this.#log.close();
    } finally {
      this.#endWaits(release);
    }
  }

  #endWaits(releaseGate: () => void): void {
    this.#areWaitsOver = true;
    releaseGate();
    for (const turn of this.#turns.values())
      for (const call of turn.calls.values()) if (call instanceof Claim) call.wake();
  }
}

/** Opens a journal, creating it if need be, and rebuilds the state of every call from the file. */
export function openJournal<Input = unknown, Result = unknown>(
  path: string | URL,
  options: OpenLogOptions = {},
): Promise<Journal<Input, Result>> {
  return FileJournal.open(path, options) as Promise<Journal> as Promise<Journal<Input, Result>>;
}
