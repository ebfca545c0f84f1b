import { LOG_READING } from "../../core/resolver.ts";
import { resolveWithCodec } from "../../formats/codec.ts";
import { RICH } from "../../rich/codec.ts";
import { type ReadLogOptions, readRecords } from "../log/reader.ts";
import { type Entry, entriesOf } from "./entries.ts";
import { repairTranscript, type Transcript } from "./repair.ts";
import { checkedRecord } from "./turns.ts";

/** Options for `readJournal`. */
export type ReadJournalOptions = Omit<ReadLogOptions, "from" | "follow" | "signal">;

/** Reads what `replay` would return. It takes no lock and changes nothing, so it works beside the journal's writer. */
export async function readJournal<Input = unknown, Result = unknown>(
  path: string | URL,
  options: ReadJournalOptions = {},
): Promise<Transcript<Input, Result>> {
  const whole = resolveWithCodec(options, "readJournal", RICH, [LOG_READING]);
  const turns = new Set<string>();
  const entries: Entry[][] = [];
  for await (const { value, offset } of readRecords(path, whole)) {
    const record = checkedRecord(value, offset, turns);
    if (record.type === "turn") turns.add(record.turn);
    entries.push(entriesOf(record));
  }
  return repairTranscript(entries.flat()) as Transcript<Input, Result>;
}
