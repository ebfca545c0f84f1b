export type { CallEntry, Entry, NoteEntry, Outcome, OutcomeEntry, PlaceholderEntry } from "./storage/entries.ts";
export { JournalError, type JournalErrorCode, LogError } from "./storage/errors.ts";
export { openJournal } from "./storage/journal.ts";
export type { Journal } from "./storage/journal-api.ts";
export { type RepairCounts, repairTranscript, type Transcript } from "./storage/repair.ts";
