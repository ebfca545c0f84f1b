import type { Duplex } from "node:stream";
import type { CodecOptions } from "../../core/options.ts";
import { Inbox } from "../inbox.ts";
import { BunProtocol } from "./bun-protocol.ts";
import { ChannelError } from "./errors.ts";
import type { Negotiated } from "./negotiation.ts";
import { isHangUp } from "./outbox.ts";
import type { Protocol, ProtocolListener } from "./protocol.ts";
import { Sender } from "./sender.ts";

/** Options for a channel. `maxBytes` defaults to 256 MiB a message. */
export interface ChannelOptions extends CodecOptions {
  /**
   * What `send` does until the peer's hello arrives. `"wait"` (the default) holds messages, in order.
   * `"send"` writes version 14 at once, without causes, which is fatal to a peer on Bun 1.3.
   */
  beforeHello?: "wait" | "send";
}

/** A two-way message channel. Read it with `for await`; leaving the loop does not close it. */
export interface Channel extends AsyncIterable<unknown> {
  /** What the peer's latest hello allows, or `undefined` before the first. */
  readonly negotiated: Negotiated | undefined;
  /** Resolves at the peer's first hello, and rejects if the channel ends before it. */
  readonly ready: Promise<Negotiated>;
  /** Captures `value` now and resolves once it is written. A value that cannot be sent fails this call only. */
  send(value: unknown): Promise<void>;
  /** Writes all that was sent, then ends the stream. Rejects if the peer goes away meanwhile. */
  close(): Promise<void>;
}

/** Finds out why the peer went away: an error if it died, `undefined` if it left in good order. */
export type Inquest = () => Promise<ChannelError | undefined>;

/** Reading stops while this much is unread. */
const UNREAD_MAX_BYTES = 0x10_0000;
/** What a decoded message is taken to weigh, beyond its payload. */
const MESSAGE_OVERHEAD_BYTES = 128;
/** After `close`, a peer that is silent this long without closing its side is no longer listened to. */
const LINGER_MS = 1000;

export class StreamChannel implements Channel {
  negotiated: Negotiated | undefined = undefined;
  readonly ready: Promise<Negotiated>;
  readonly #stream: Duplex;
  readonly #inquest: Inquest | undefined;
  readonly #protocol: Protocol;
  readonly #sender: Sender;
  readonly #inbox = new Inbox();
  #greet!: (peer: Negotiated) => void;
  #neverGreet!: (error: unknown) => void;
  #unreadBytes = 0;
  /** The error for sends, once they can no longer succeed. Reading may go on for longer. */
  #sendError: Promise<unknown> | undefined = undefined;
  #writeFailure: Error | undefined = undefined;
  #isOver = false;
  #closing: Promise<void> | undefined = undefined;
  #linger: NodeJS.Timeout | undefined = undefined;

  constructor(stream: Duplex, options: ChannelOptions, inquest?: Inquest) {
    this.#stream = stream;
    this.#inquest = inquest;
    this.#protocol = new BunProtocol(options);
    this.ready = new Promise((resolve, reject) => {
      this.#greet = resolve;
      this.#neverGreet = reject;
    });
    this.ready.catch(() => {});
    stream.on("error", (error) => this.#lose(error));
    stream.on("end", () => this.#lose());
    stream.on("close", () => this.#lose(new Error("the stream was destroyed")));
    this.#sender = new Sender(stream, this.#protocol, (error) => this.#stopSending(error));
    stream.on("data", (chunk) => this.receive(chunk)).resume();
  }

  send(value: unknown): Promise<void> {
    try {
      if (this.#closing !== undefined) throw new ChannelError("CLOSED", "the channel is closed");
      if (this.#sendError !== undefined) return this.#sendError.then((error) => Promise.reject(error));
      return this.#sender.send(value);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    if (this.#sendError !== undefined) return;
    if (this.#sender.isHolding) await this.ready;
    await this.#sender.flushed();
    if (this.#isOver) return;
    // Not destroyed, which could reset the connection before the peer has read everything.
    this.#stream.end();
    // A child's end closes when it exits, at the latest. Another peer's may never.
    if (this.#inquest === undefined) this.#linger = setTimeout(() => this.#stopListening(), LINGER_MS);
  }

  /** Ends the reader and lets the process exit. The stream is left for a slow peer to finish with. */
  #stopListening(): void {
    if (this.#stream.isPaused()) this.#linger?.refresh().unref();
    else {
      this.#inbox.end();
      (this.#stream as { unref?(): void }).unref?.();
    }
  }

  [Symbol.asyncIterator](): AsyncIterator<unknown, undefined> {
    return this.#inbox;
  }

  /** Takes the next bytes from the peer. */
  receive(chunk: Uint8Array): void {
    if (this.#isOver) return;
    this.#linger?.refresh();
    try {
      this.#protocol.read(chunk, this.#listener);
    } catch (error) {
      this.#end(Promise.resolve(error));
    }
    if (this.#unreadBytes > UNREAD_MAX_BYTES) this.#stream.pause();
  }

  readonly #listener: ProtocolListener = {
    onHello: (peer) => {
      this.negotiated = peer;
      this.#sender.release();
      this.#greet(peer);
    },
    onMessage: (message, byteLength) => this.#deliver(message, byteLength + MESSAGE_OVERHEAD_BYTES),
    onReply: (frame) => void (this.#stream.writableEnded || this.#sender.control(frame)),
  };

  #deliver(message: unknown, weight: number): void {
    if (this.#inbox.hasEnded) return;
    this.#unreadBytes += weight;
    this.#inbox.push(() => {
      this.#unreadBytes -= weight;
      if (this.#unreadBytes === 0 && this.#stream.isPaused()) this.#stream.resume();
      return message;
    });
  }

  /** What the peer sent before a write failed is still read, to its end. */
  #stopSending(cause: Error): void {
    this.#writeFailure = cause;
    if (isHangUp(cause)) this.#failSends(this.#explain(cause));
    else this.#lose(cause);
  }

  #failSends(fault: Promise<unknown>): void {
    this.#sendError ??= fault.then((known) => {
      const error = known ?? new ChannelError("PEER_CLOSED", "the peer closed the channel");
      this.#sender.fail(error);
      this.#neverGreet(error);
      return error;
    });
  }

  /** The stream has ended, or failed with `cause`. */
  #lose(cause: Error | undefined = this.#writeFailure): void {
    if (this.#isOver) return;
    const unfinished = this.#protocol.unfinished();
    const truncation = (death: ChannelError | undefined): ChannelError =>
      new ChannelError(
        "TRUNCATED",
        `${death?.message ?? "the peer closed the channel"}: ${unfinished?.message}`,
        death ?? unfinished,
      );
    this.#end(unfinished === undefined ? this.#explain(cause) : this.#explain(cause).then(truncation));
  }

  /** Why the peer is gone, or `undefined` if it left in good order. */
  async #explain(cause: Error | undefined): Promise<ChannelError | undefined> {
    const death = await this.#inquest?.();
    // After a child's clean exit or our own close, a hang-up only means that something was left unread.
    const isOrderly = cause === undefined || (isHangUp(cause) && (this.#inquest ?? this.#closing) !== undefined);
    return (
      death ??
      (isOrderly ? undefined : new ChannelError("PEER_DIED", `the connection was lost: ${cause.message}`, cause))
    );
  }

  /** Tells everyone who waits, and lets go of the stream. */
  #end(fault: Promise<unknown>): void {
    this.#isOver = true;
    clearTimeout(this.#linger);
    this.#failSends(fault);
    fault.then((error) => {
      this.#inbox.end(error);
      this.#stream.end();
      this.#stream.destroy();
    });
  }
}

/** Opens a channel on any duplex byte stream, and takes the stream over. The peer may be clonewire or stock Bun. */
export function openChannel(stream: Duplex, options: ChannelOptions = {}): Channel {
  return new StreamChannel(stream, options);
}
