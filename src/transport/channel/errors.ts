/** Why a channel could not do something. */
export type ChannelErrorCode =
  "CLOSED" | "PEER_CLOSED" | "PEER_DIED" | "TRUNCATED" | "RESERVED_MESSAGE" | "NO_CHANNEL" | "SPAWN_FAILED";

/** A failure of the channel itself, rather than of one value's encoding. */
export class ChannelError extends Error {
  override readonly name = "ChannelError";
  /** Stable across releases, unlike the message. */
  readonly code: ChannelErrorCode;

  constructor(code: ChannelErrorCode, message: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
  }
}
