import type { CodecOptions } from "../../core/options.ts";

/** Options for a channel. `maxBytes` defaults to 256 MiB a message. */
export interface ChannelOptions extends CodecOptions {
  /** `"bun"` (the default) is for clonewire and stock Bun. `"node"` is Node's advanced IPC, for an unmodified Node or Deno. */
  protocol?: "bun" | "node";
  /**
   * What `send` does until the peer's hello arrives. `"wait"` (the default) holds messages, in order.
   * `"send"` writes version 14 at once, without causes, which is fatal to a peer on Bun 1.3.
   */
  beforeHello?: "wait" | "send";
  /** Milliseconds to wait for the peer's hello before the channel fails with `NO_HELLO`. Default: no limit. */
  helloTimeout?: number;
  /**
   * Once the peer has closed and all its messages are dealt with, this side closes too after so many milliseconds
   * without a send. Default 1,000, but no limit for `parentChannel`, whose side closes when the process exits.
   */
  lingerTimeout?: number;
  /** The most unread data that is taken in while a send is held up, in bytes. Default 128 MiB. */
  maxUnreadBytes?: number;
}

/** What the peer's hello allows this side to send. */
export interface Negotiated {
  /** The peer's version word. */
  readonly hello: number;
  /** The newest format version that is written to it. */
  readonly version: 13 | 14 | 15 | 16;
  /** Whether causes are kept. */
  readonly causes: boolean;
  /** Whether Buffers stay Buffers. */
  readonly buffers: boolean;
}

/**
 * A two-way message channel that receives `In` and sends `Out`. Each direction ends on its own.
 * Read it with `for await`; leaving the loop does not close it.
 */
export interface Channel<In = unknown, Out = unknown> extends AsyncIterable<In>, AsyncDisposable {
  /** What the peer's latest hello allows, or `undefined` before the first. */
  readonly negotiated: Negotiated | undefined;
  /** Resolves at the peer's first hello, and rejects if the channel ends before it. */
  readonly ready: Promise<Negotiated>;
  /** Captures `value` now and resolves once it is written. A value that cannot be sent fails this call only. */
  send(value: Out): Promise<void>;
  /**
   * Writes all that was sent, then ends this direction. Messages go on arriving until the peer closes its own.
   * Rejects if the peer goes away before all is written.
   */
  close(): Promise<void>;
}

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
