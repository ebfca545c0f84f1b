// A compaction loses no acknowledged record, whatever its callback does, for two reasons.
//
// First, it notes where the file ends when `compact` is called, which is called its line. It drops nothing after the line, and
// only turns that were settled before it. Those get no further records, so they cannot change while the callback runs.
//
// Second, it holds the gate, which makes the journal's requests wait, while it copies and replaces the file. So nothing is
// appended in that time, and none of the user's code runs that could be waiting for a request.

import { AsyncLocalStorage } from "node:async_hooks";
import { originOf } from "../log/scanner.ts";
import type { LogWriter } from "../log/writer.ts";
import { type Cursor, unreadAfter } from "./cursor.ts";
import type { NoteEntry } from "./entries.ts";
import { detached, readIds, type Turns } from "./turns.ts";

/** Lets a journal's requests run side by side, and a compaction alone. All start in the order in which they came. */
export class Gate {
  /** Fulfils when the latest `hold` is released. */
  #released: Promise<void> = Promise.resolve();
  readonly #unfinished = new Set<Promise<unknown>>();

  /** Runs a request once every earlier `hold` is released. The request must not wait for a later one. */
  pass<T>(request: () => Promise<T>): Promise<T> {
    const result: Promise<T> = this.#released.then(request).finally(() => this.#unfinished.delete(result));
    this.#unfinished.add(result);
    return result;
  }

  /** Resolves once all earlier requests are over. Later ones wait until the function that it gives is first called. */
  hold(): Promise<() => void> {
    const earlier = Promise.allSettled([this.#released, ...this.#unfinished]);
    return new Promise((resolve) => {
      this.#released = new Promise((release) => earlier.then(() => resolve(release)));
    });
  }
}

/** Says whether `compact` is to keep a turn or a note. It may use the journal, other than to compact or close it. */
export type Keep = (item: { type: "turn"; turn: string } | NoteEntry) => boolean | Promise<boolean>;

/** Runs the compactions of one journal, one after the other. */
export class Compactor {
  readonly #log: LogWriter;
  readonly #gate: Gate;
  readonly #turns: Turns;
  /** Tells whether the running code was called, directly or not, by the callback of `compact`. */
  #asking: AsyncLocalStorage<boolean> | undefined;
  #unfinishedCount = 0;
  /** Fulfils when the last call of `compact` is over. */
  last: Promise<void> = Promise.resolve();

  constructor(log: LogWriter, gate: Gate, turns: Turns) {
    this.#log = log;
    this.#gate = gate;
    this.#turns = turns;
  }

  get isBusy(): boolean {
    return this.#unfinishedCount > 0;
  }

  /** Either method would wait for the compaction, which waits for its callback, and so never end. */
  refuseInsideKeep(method: "compact" | "close"): void {
    if (this.#asking?.getStore())
      throw new TypeError(`the callback of compact cannot call ${method}: do that once compact has finished`);
  }

  compact(keep: Keep, keepAfter: Cursor | undefined): Promise<void> {
    const compacting = this.#compact(keep, keepAfter, this.last);
    this.last = Promise.allSettled([this.last, compacting]).then(() => {});
    return compacting;
  }

  async #compact(keep: Keep, keepAfter: Cursor | undefined, earlier: Promise<void>): Promise<void> {
    const log = this.#log;
    this.#unfinishedCount++;
    let release = await this.#gate.hold();
    let isHeld = true;
    /** Releases the gate. That must come before any wait for the user's code, which may itself be waiting for a request. */
    const letRequestsPass = (): void => {
      isHeld = false;
      release();
    };
    try {
      // An earlier compaction may yet move the records, so the line is found by counting back from the file's end.
      const appendedBefore = log.appender.appendedBytes;
      if (this.#unfinishedCount > 1) letRequestsPass();
      await earlier;
      const [file, { maxBytes }] = [log.file, log.codec];
      const unread = keepAfter && (await unreadAfter(file, await originOf(file, maxBytes), maxBytes, keepAfter));
      const line = log.appender.end - (log.appender.appendedBytes - appendedBefore);
      const dropped = await this.#droppedBefore(Math.min(line, unread?.offset ?? line), line, keep, letRequestsPass);
      if (!isHeld) release = await this.#gate.hold();
      await log.rewrite(dropped, (moves) => this.#turns.move(moves));
    } finally {
      this.#unfinishedCount--;
      release();
    }
  }

  /**
   * Asks `keep` about each turn and note before `line`, and returns the offsets of the records to drop. None from `keptFrom` on
   * is dropped. `onWait` is called before an answer is awaited.
   */
  async #droppedBefore(keptFrom: number, line: number, keep: Keep, onWait: () => void): Promise<Set<number>> {
    const asking = new AsyncLocalStorage<boolean>();
    const droppedTurns = new Set<string>();
    const dropped = new Set<number>();
    async function keeps(item: Parameters<Keep>[0]): Promise<boolean> {
      const given = asking.run(true, keep, item);
      if (typeof given !== "boolean") onWait();
      const answer: unknown = await given;
      if (typeof answer === "boolean") return answer;
      throw new TypeError(
        `the callback of compact must return true or false, not ${typeof answer}: nothing was changed`,
      );
    }
    this.#asking = asking;
    try {
      for await (const [bytes, offset] of this.#log.records(line)) {
        const record = readIds(this.#log.codec, bytes, offset);
        if (record.type === "turn") {
          const isKept = await keeps({ type: "turn", turn: record.turn });
          if (!isKept && this.#turns.get(record.turn)?.isSettledBefore(keptFrom))
            droppedTurns.add(detached(record.turn));
        }
        const goes = record.type === "note" ? !(await keeps(record)) : droppedTurns.has(record.turn);
        if (goes && offset < keptFrom) dropped.add(offset);
      }
      return dropped;
    } finally {
      this.#asking = undefined;
      // While an AsyncLocalStorage is enabled, every promise in the process is a little slower.
      asking.disable();
    }
  }
}
