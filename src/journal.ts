export type { Keep } from "./storage/journal/compaction.ts";
export {
  type CallEntry,
  type Entry,
  JournalError,
  type JournalErrorCode,
  type NoteEntry,
  type Outcome,
  type OutcomeEntry,
  type PlaceholderEntry,
} from "./storage/journal/entries.ts";
export { type CompactOptions, type Journal, type NewCall, openJournal } from "./storage/journal/journal.ts";
export {
  type EntryWithCursor,
  type ReadEntriesOptions,
  type ReadJournalOptions,
  readEntries,
  readJournal,
} from "./storage/journal/reader.ts";
export { type RepairCounts, repairTranscript, type Transcript } from "./storage/journal/repair.ts";
export { LogError, type LogErrorCode } from "./storage/log/errors.ts";
export type { TornTail } from "./storage/log/scanner.ts";
export type { OpenLogOptions } from "./storage/log/writer.ts";
