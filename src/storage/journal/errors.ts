/** The ways in which a call can end. */
export type OutcomeKind = "result" | "error" | "cancel" | "timeout";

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
  readonly settledAs: OutcomeKind | undefined;

  constructor(code: JournalErrorCode, message: string, details: ErrorOptions & { settledAs?: OutcomeKind } = {}) {
    super(message, details);
    this.code = code;
    this.settledAs = details.settledAs;
  }
}
