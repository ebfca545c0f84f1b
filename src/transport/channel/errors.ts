/** Why a channel could not do something. */
export type ChannelErrorCode =
  | "CLOSED"
  | "PEER_CLOSED"
  | "PEER_DIED"
  | "TRUNCATED"
  | "RESERVED_MESSAGE"
  | "NO_CHANNEL"
  | "SPAWN_FAILED"
  | "NO_HELLO"
  | "UNREAD_LIMIT";

/** How a child process ended. As in `node:child_process`, one of the two is `null`. */
interface Exit {
  exitCode?: number | null;
  signal?: string | null;
}

/** A failure of the channel itself, rather than of one value's encoding. */
export class ChannelError extends Error {
  override readonly name = "ChannelError";
  /** Stable across releases, unlike the message. */
  readonly code: ChannelErrorCode;
  /** If a child of `spawnChannel` died: its exit code, or `null` if a signal ended it. */
  readonly exitCode: number | null | undefined;
  /** If a child of `spawnChannel` died: the signal that ended it, or `null` if it exited. */
  readonly signal: string | null | undefined;

  constructor(code: ChannelErrorCode, message: string, cause?: unknown, exit?: Exit) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.exitCode = exit?.exitCode;
    this.signal = exit?.signal;
  }
}
