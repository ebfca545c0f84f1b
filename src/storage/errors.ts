import type { Outcome } from "./journal/entries.ts";

/** Why a log could not do something. */
export type LogErrorCode =
  "NOT_WRITTEN" | "INDETERMINATE" | "LOCKED" | "NOT_A_LOG" | "UNSUPPORTED_VERSION" | "CORRUPT" | "LIMIT" | "UNREADABLE";

/** A failure of a log. Its `cause` holds the underlying error, where there is one. */
export class LogError extends Error {
  override readonly name = "LogError";
  /** Stable across releases, unlike the message. */
  readonly code: LogErrorCode;
  /** Where the record at fault starts in the file, if one is. */
  readonly offset: number | undefined;

  constructor(code: LogErrorCode, message: string, details: ErrorOptions & { offset?: number } = {}) {
    super(message, details);
    this.code = code;
    this.offset = details.offset;
  }
}

/** Why a journal refused something. Failures of its file are `LogError`s. */
export type JournalErrorCode =
  | "ALREADY_SETTLED"
  | "UNKNOWN_CALL"
  | "UNKNOWN_TURN"
  | "DUPLICATE_TURN"
  | "DUPLICATE_CALL"
  | "NEEDS_REOPEN"
  | "NOT_A_JOURNAL"
  | "CLOSED";

/** A refusal by a journal. Nothing was written for it. */
export class JournalError extends Error {
  override readonly name = "JournalError";
  /** Stable across releases, unlike the message. */
  readonly code: JournalErrorCode;
  /** For `ALREADY_SETTLED`: the kind of the outcome that won. */
  readonly settledAs: Outcome["kind"] | undefined;

  constructor(code: JournalErrorCode, message: string, details: ErrorOptions & { settledAs?: Outcome["kind"] } = {}) {
    super(message, details);
    this.code = code;
    this.settledAs = details.settledAs;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
