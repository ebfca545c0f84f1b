// Asks the callback of `compact` which records may go.
import { AsyncLocalStorage } from "node:async_hooks";
import type { Buffer } from "node:buffer";
import type { Keep } from "./api.ts";
import type { JournalRecord } from "./entries.ts";
import { detached } from "./turns.ts";

const STALL_MS = 100;

/** For each journal whose callback is being asked, what tells that callback's own work from the rest of the program. */
const askings = new WeakMap<object, AsyncLocalStorage<boolean>>();

/** These two wait for the compaction, which waits for its callback. */
export function refuseInsideKeep(journal: object, method: "compact" | "close"): void {
  if (askings.get(journal)?.getStore())
    throw new TypeError(`the callback of compact cannot call ${method}: do that once compact has finished`);
}

/**
 * The places of the records that are not kept. A turn in `pendingTurns` stays, whatever `keep` says. `onStall`
 * is called while an answer is long in coming, since the callback may be waiting for a request that waits for the compaction.
 */
export async function droppedRecords(
  journal: object,
  records: AsyncIterable<[Buffer, number]>,
  outline: (record: Buffer, offset: number) => JournalRecord,
  keep: Keep,
  pendingTurns: ReadonlySet<string>,
  onStall: () => void,
): Promise<Set<number>> {
  const asking = new AsyncLocalStorage<boolean>();
  const droppedTurns = new Set<string>();
  const dropped = new Set<number>();
  async function asks(item: Parameters<Keep>[0]): Promise<boolean> {
    const given = asking.run(true, keep, item);
    const timer = typeof given === "object" ? setInterval(onStall, STALL_MS) : undefined;
    const answer: unknown = await Promise.resolve(given).finally(() => clearInterval(timer));
    if (typeof answer === "boolean") return answer;
    throw new TypeError(`the callback of compact must return true or false, not ${typeof answer}: nothing was changed`);
  }
  askings.set(journal, asking);
  try {
    for await (const [bytes, offset] of records) {
      const record = outline(bytes, offset);
      if (
        record.type === "turn" &&
        !(await asks({ type: "turn", turn: record.turn })) &&
        !pendingTurns.has(record.turn)
      )
        droppedTurns.add(detached(record.turn));
      if (record.type === "note" ? !(await asks(record)) : droppedTurns.has(record.turn)) dropped.add(offset);
    }
    return dropped;
  } finally {
    askings.delete(journal);
    // While it is enabled, every promise in the process is a little slower.
    asking.disable();
  }
}
