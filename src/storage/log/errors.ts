/** Why a log could not do something. */
export type LogErrorCode =
  | "NOT_WRITTEN"
  | "INDETERMINATE"
  | "LOCKED"
  | "NOT_A_LOG"
  | "UNSUPPORTED_VERSION"
  | "CORRUPT"
  | "LIMIT"
  | "UNREADABLE"
  | "BAD_OFFSET"
  | "UNDONE"
  | "REPLACED";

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

/** Whether a record is intact, but the codec in use cannot decode it. */
export function isUnreadable(error: unknown): boolean {
  return error instanceof LogError && error.code === "UNREADABLE";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function damaged(offset: number): LogError {
  const advice = "restore the file, or copy its intact records with `clonewire salvage <log> <new log>`";
  return new LogError("CORRUPT", `the record at byte ${offset} is damaged: ${advice}`, { offset });
}
