import type { CodecOptions } from "../../core/options.ts";
import type { Negotiated } from "./negotiation.ts";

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
