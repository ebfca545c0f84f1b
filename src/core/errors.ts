/** Why a value could not be written. */
export type DataCloneErrorCode = "UNCLONEABLE" | "LIMIT" | "NEEDS_ASYNC" | "UNSAFE_FOR_VERSION";

/** Why bytes could not be read. */
export type DecodeErrorCode =
  | "TRUNCATED"
  | "MALFORMED"
  | "UNSUPPORTED_VERSION"
  | "FOREIGN_FORMAT"
  | "LIMIT"
  | "UNSUPPORTED_TYPE"
  | "UNKNOWN_TYPE"
  | "UNKNOWN_SHAPE"
  | "NEEDS_ASYNC";

/** A value that cannot be written. */
export class DataCloneError extends Error {
  override readonly name = "DataCloneError";
  /** Stable across releases, unlike the message. */
  readonly code: DataCloneErrorCode;
  /** Where the value sits, such as `value.jobs[2].onDone`. */
  readonly path: string;

  constructor(code: DataCloneErrorCode, reason: string, path: string, options?: ErrorOptions) {
    super(`${reason} at ${path}`, options);
    this.code = code;
    this.path = path;
  }
}

/** Bytes that cannot be read. */
export class DecodeError extends Error {
  override readonly name = "DecodeError";
  /** Stable across releases, unlike the message. */
  readonly code: DecodeErrorCode;
  /** The position of the fault, in bytes from the start of the input. */
  readonly offset: number;
  /** The message without the position. */
  readonly reason: string;

  constructor(code: DecodeErrorCode, reason: string, offset: number, options?: ErrorOptions) {
    super(`${reason} at byte ${offset}`, options);
    this.code = code;
    this.offset = offset;
    this.reason = reason;
  }
}

/**
 * Thrown by code that does not know where in the graph it is; the walker makes a `DataCloneError` of it.
 * Being a separate class, it cannot be confused with an error that a user's getter threw.
 */
export class Refusal {
  declare readonly code: DataCloneErrorCode;
  declare readonly reason: string;

  constructor(code: DataCloneErrorCode, reason: string) {
    this.code = code;
    this.reason = reason;
  }
}

/** The same fault, for a payload that starts `base` bytes into a stream or file. Other errors pass unchanged. */
export function shifted(error: unknown, base: number): unknown {
  return error instanceof DecodeError
    ? new DecodeError(error.code, error.reason, base + error.offset, "cause" in error ? { cause: error.cause } : {})
    : error;
}
