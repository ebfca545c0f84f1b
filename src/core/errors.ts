import { define } from "./intrinsics.ts";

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
  | "NEEDS_ASYNC";

/**
 * Gives an error its own `name` and other fields. Assigning them would throw once `Error.prototype` is frozen, and
 * would run any setter that `Object.prototype` has gained.
 */
export function withFields<T extends Error>(error: T, fields: object): T {
  for (const [key, value] of Object.entries(fields)) define(error, key, value, true);
  return error;
}

/** A value that cannot be written. */
export class DataCloneError extends Error {
  declare readonly name: "DataCloneError";
  /** Stable across releases, unlike the message. */
  declare readonly code: DataCloneErrorCode;
  /** Where the value sits, such as `value.jobs[2].onDone`. */
  declare readonly path: string;

  constructor(code: DataCloneErrorCode, reason: string, path: string, options?: ErrorOptions) {
    super(`${reason} at ${path}`, options);
    withFields(this, { name: "DataCloneError", code, path });
  }
}

/** Bytes that cannot be read. */
export class DecodeError extends Error {
  declare readonly name: "DecodeError";
  /** Stable across releases, unlike the message. */
  declare readonly code: DecodeErrorCode;
  /** The position of the fault, in bytes from the start of the input. */
  declare readonly offset: number;
  /** The message without the position. */
  declare readonly reason: string;

  constructor(code: DecodeErrorCode, reason: string, offset: number, options?: ErrorOptions) {
    super(`${reason} at byte ${offset}`, options);
    withFields(this, { name: "DecodeError", code, offset, reason });
  }
}

/**
 * Thrown by code that does not know where in the graph it is; the walker makes a `DataCloneError` of it.
 * Being a separate class, it cannot be confused with an error that a user's getter threw.
 */
export class Refusal {
  readonly code: DataCloneErrorCode;
  readonly reason: string;

  constructor(code: DataCloneErrorCode, reason: string) {
    this.code = code;
    this.reason = reason;
  }
}

/** The same fault, for a payload that starts `base` bytes into a stream or file. Other errors pass unchanged. */
export function shifted(error: unknown, base: number): unknown {
  return error instanceof DecodeError
    ? new DecodeError(error.code, error.reason, base + error.offset, { cause: error })
    : error;
}
