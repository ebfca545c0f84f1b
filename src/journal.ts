export type { CompactOptions, Journal, Keep, NewCall } from "./storage/journal/api.ts";
export type {
  CallEntry,
  Entry,
  NoteEntry,
  Outcome,
  OutcomeEntry,
  PlaceholderEntry,
} from "./storage/journal/entries.ts";
export { type EntryWithCursor, type ReadEntriesOptions, readEntries } from "./storage/journal/entry-reader.ts";
export { JournalError, type JournalErrorCode } from "./storage/journal/errors.ts";
export { openJournal } from "./storage/journal/journal.ts";
export { type ReadJournalOptions, readJournal } from "./storage/journal/reader.ts";
export { type RepairCounts, repairTranscript, type Transcript } from "./storage/journal/repair.ts";
export { LogError, type LogErrorCode } from "./storage/log/errors.ts";
export type { TornTail } from "./storage/log/scanner.ts";
export type { OpenLogOptions } from "./storage/log/writer.ts";
