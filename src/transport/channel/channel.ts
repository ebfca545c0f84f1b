import { Buffer } from "node:buffer";
import { readSync } from "node:fs";
import type { Duplex } from "node:stream";
import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import { attempt, OMIT } from "../../values/properties.ts";
import { Inbox, type InboxResult } from "../inbox.ts";
import { type Channel, ChannelError, type ChannelOptions, type Negotiated } from "./api.ts";
import { Backpressure } from "./backpressure.ts";
import type { ProtocolListener } from "./protocol.ts";
import { Sender } from "./sender.ts";
import { type ChannelSettings, channelOptionsOf, settingsOf } from "./settings.ts";

/** What a channel knows of the other end, beyond its stream. */
export interface Peer {
  /** Whether it is our parent or child process. Such a socket delivers all that was written, even if it is then reset. */
  readonly isRelative: boolean;
  /** If set, sends are written straight to this descriptor, so that they survive a `process.exit` right after them. */
  readonly descriptor?: number;
  /** Resolves to an error if it has died, and to `undefined` if it left in good order or is still there. */
  findDeath(): Promise<ChannelError | undefined>;
}

export const UNKNOWN_PEER: Peer = { isRelative: false, findDeath: async () => undefined };

/** The state of the sending direction, which can end while receiving goes on. */
type SendState =
  | { readonly name: "open" }
  /** `close` was called. What was sent before it is being written, or has been. */
  | { readonly name: "closed"; readonly done: Promise<void> }
  /** Nothing more can be written. Finding out why may take a moment. */
  | { readonly name: "failed"; readonly error: Promise<unknown> };

/** The memory that an unread message is assumed to take beyond its payload, so that tiny messages count for backpressure too. */
const MESSAGE_OVERHEAD_BYTES = 128;

const peerClosed = (): ChannelError => new ChannelError("PEER_CLOSED", "the peer closed the channel");

/** Whether a read or write failed because the peer has closed its end. */
function isHangUp(error: NodeJS.ErrnoException | null | undefined): boolean {
  return error?.code === "EPIPE" || error?.code === "ECONNRESET";
}

/**
 * All that has arrived at a stream and has not been read: first from its own buffer, then from the kernel's.
 * Node destroys a stream straight after a failed write, and with it these bytes, so call this from that write's callback.
 */
function* leftoversOf(stream: Duplex): Generator<Uint8Array, void> {
  for (let chunk = stream.read(); chunk !== null; chunk = stream.read()) yield chunk;
  const { encrypted, _handle: handle } = stream as { encrypted?: boolean; _handle?: { fd?: number } | null };
  const descriptor = handle?.fd ?? -1;
  // A TLS socket has a descriptor too, but what waits there is still encrypted.
  if (encrypted || descriptor < 0) return;
  for (;;) {
    const chunk = Buffer.allocUnsafe(0x1_0000);
    // The read throws if it would have to wait.
    const count = attempt(() => readSync(descriptor, chunk));
    if (count === OMIT || count === 0) return;
    yield chunk.subarray(0, count);
  }
}

export class StreamChannel implements Channel {
  negotiated: Negotiated | undefined;
  readonly ready: Promise<Negotiated>;
  readonly #stream: Duplex & { ref?(): void; unref?(): void };
  readonly #settings: ChannelSettings;
  readonly #peer: Peer;
  readonly #sender: Sender;
  readonly #backpressure: Backpressure;
  readonly #inbox = new Inbox(() => this.#review());
  #resolveReady!: (peer: Negotiated) => void;
  #rejectReady!: (error: unknown) => void;
  #sending: SendState = { name: "open" };
  #isReceiving = true;
  #isWriting = false;
  #holdsProcess = true;
  /** Set only by `setListening`. */
  #isListening: boolean | undefined;
  #helloTimer: NodeJS.Timeout | undefined;
  #lingerTimer: NodeJS.Timeout | undefined;

  readonly #onData = (chunk: Uint8Array): void => this.receive(chunk);

  readonly #listener: ProtocolListener = {
    onHello: (peer) => {
      clearTimeout(this.#helloTimer);
      this.negotiated = peer;
      this.#sender.release();
      this.#resolveReady(peer);
    },
    onMessage: (value, byteLength) => this.#queue({ done: false, value }, byteLength),
    onLargeMessage: (reading, byteLength) => {
      const result = reading.then(({ value }): InboxResult => ({ done: false, value }));
      result.catch((error: unknown) => this.#fail(error));
      this.#queue(result, byteLength);
    },
    onReply: (frame) => void (this.#stream.writableEnded || this.#sender.sendControl(frame)),
  };

  constructor(stream: Duplex, settings: ChannelSettings, peer: Peer) {
    this.#stream = stream;
    this.#settings = settings;
    this.#peer = peer;
    this.ready = new Promise((resolve, reject) => {
      this.#resolveReady = resolve;
      this.#rejectReady = reject;
    });
    this.ready.catch(() => {});
    this.#backpressure = new Backpressure(stream, settings.maxUnreadBytes, () => this.#onDeadlock());
    stream.allowHalfOpen = true;
    stream.on("error", (error) => this.#onBroken(error));
    stream.on("end", () => this.#isReceiving && this.#endReceiving(undefined));
    stream.on("close", () => this.#onBroken(new Error("the stream was destroyed")));
    this.#sender = new Sender(stream, settings.protocol, {
      descriptor: peer.descriptor,
      onWriting: (isWriting) => this.#onWriting(isWriting),
      onError: (error) => this.#onWriteError(error),
    });
    if (settings.protocol.greeting !== undefined) this.#sender.sendControl(settings.protocol.greeting);
    if (settings.protocol.ungreetedPeer !== undefined) this.#listener.onHello(settings.protocol.ungreetedPeer);
    else if (settings.helloTimeout < Infinity) {
      // A hello that came while the event loop was blocked gets one more turn to be read.
      this.#helloTimer = setTimeout(() => setImmediate(() => this.#onHelloTimeout()), settings.helloTimeout);
    }
    stream.on("data", this.#onData).resume();
  }

  send(value: unknown): Promise<void> {
    try {
      return this.sendOrThrow(value);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Like `send`, but a value that cannot be sent throws at once. */
  sendOrThrow(value: unknown): Promise<void> {
    const sending = this.#sending;
    if (sending.name === "closed") return Promise.reject(new ChannelError("CLOSED", "the channel is closed"));
    if (sending.name === "failed") return sending.error.then((error) => Promise.reject(error));
    return this.#sender.send(value);
  }

  /** How many bytes are sent but not yet written. */
  get unwrittenBytes(): number {
    return this.#sender.unwrittenBytes;
  }

  get descriptor(): number | undefined {
    return this.#peer.descriptor;
  }

  close(): Promise<void> {
    if (this.#sending.name === "closed") return this.#sending.done;
    const done = this.#sending.name === "open" ? this.#flushAndEnd() : Promise.resolve();
    this.#sending = { name: "closed", done };
    return done;
  }

  async #flushAndEnd(): Promise<void> {
    if (this.#sender.isHolding) await this.ready;
    await this.#sender.flushed();
    // The stream is not destroyed, since that would end the other direction and could reset the connection.
    if (!this.#stream.destroyed) this.#stream.end();
    setImmediate(() => this.#review());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  [Symbol.asyncIterator](): AsyncIterator<unknown, undefined> {
    return this.#inbox;
  }

  /** Takes the next bytes from the peer, which must not change afterwards. */
  receive(chunk: Uint8Array): void {
    if (!this.#isReceiving) return;
    try {
      this.#settings.protocol.parser.push(chunk);
      this.#settings.protocol.read(this.#listener);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Takes a message that the runtime had read before the stream was ours. */
  adopt(message: unknown): void {
    this.#listener.onMessage(message, 0);
  }

  /** Says whether waiting for messages is to keep the process alive. `clonewire/register` decides that by its listeners. */
  setListening(isListening: boolean): void {
    this.#isListening = isListening;
    this.#review();
  }

  #queue(message: InboxResult | Promise<InboxResult>, byteLength: number): void {
    const weight = byteLength + MESSAGE_OVERHEAD_BYTES;
    this.#backpressure.onArrival(weight);
    this.#inbox.push(() => {
      this.#backpressure.onRead(weight);
      return message;
    });
  }

  #onWriting(isWriting: boolean): void {
    this.#isWriting = isWriting;
    this.#backpressure.onWriting(isWriting);
    this.#review();
  }

  /**
   * Decides whether the stream keeps the process alive, and restarts the timer for `lingerTimeout`. Once a direction has ended or
   * `setListening` was called, the process stays alive only during a write or while someone waits for the peer.
   */
  #review(): void {
    if (this.#sending.name === "open" && this.#isReceiving && this.#isListening === undefined) return;
    const isExpected =
      this.#isReceiving && ((this.#isListening ?? this.#inbox.hasWaitingReader) || this.#sender.isHolding);
    const holdsProcess = this.#isWriting || isExpected;
    if (holdsProcess !== this.#holdsProcess) this.#stream[holdsProcess ? "ref" : "unref"]?.();
    this.#holdsProcess = holdsProcess;
    clearTimeout(this.#lingerTimer);
    const { lingerTimeout } = this.#settings;
    if (this.#sending.name !== "open" || !this.#inbox.isFinished || this.#isWriting || lingerTimeout === Infinity)
      return;
    // The peer's loop ends only when we close, which a program that only answers requests has no reason to do. So we do it.
    this.#lingerTimer = setTimeout(() => {
      const message = `the peer closed the channel, and this side followed after ${lingerTimeout} ms without a send (lingerTimeout)`;
      this.#failSending(Promise.resolve(new ChannelError("PEER_CLOSED", message)));
      this.#stream.end();
    }, lingerTimeout).unref();
  }

  /** What the peer sent before it hung up is still delivered. The stream is about to be destroyed, so that is read now. */
  #onWriteError(error: Error): void {
    if (isHangUp(error)) {
      this.#stream.removeListener("data", this.#onData);
      for (const chunk of leftoversOf(this.#stream)) this.receive(chunk);
    }
    this.#onBroken(error);
  }

  #onBroken(cause: Error): void {
    // If the peer had already closed its direction, no message is lost, and the break matters only to unwritten sends.
    const hasLeft = !this.#isReceiving;
    const isSending = this.#sending.name === "open" || this.#isWriting;
    if (!hasLeft) this.#failSending(this.#endReceiving(cause));
    else if (isSending) this.#failSending(this.#explain(undefined));
    this.#stream.destroy();
  }

  #onHelloTimeout(): void {
    if (this.negotiated !== undefined || !this.#isReceiving) return;
    const cause =
      'a Node peer must call parentChannel or openChannel, or else needs protocol: "node" here, and a stock Bun child must use process.send or listen for messages';
    this.#fail(
      new ChannelError("NO_HELLO", `the peer said no hello within ${this.#settings.helloTimeout} ms: ${cause}`),
    );
  }

  #onDeadlock(): void {
    const reason = `${this.#settings.maxUnreadBytes} bytes are unread (maxUnreadBytes) and the peer takes no more`;
    this.#fail(new ChannelError("UNREAD_LIMIT", `${reason}: read the channel while sending`));
  }

  /** Why the peer is gone, or `undefined` if it left in good order. */
  async #explain(cause: Error | undefined): Promise<ChannelError | undefined> {
    const death = await this.#peer.findDeath();
    // A parent or child resets the connection if it exits with messages unread, which is no failure.
    if (death !== undefined || cause === undefined || (isHangUp(cause) && this.#peer.isRelative)) return death;
    return new ChannelError("PEER_DIED", `the connection was lost: ${cause.message}`, cause);
  }

  /** Rejects the sends that wait, and all later ones. Without an error, the peer has closed. */
  #failSending(fault: Promise<unknown>): void {
    const error = fault.then((known) => known ?? peerClosed());
    if (this.#sending.name === "open") this.#sending = { name: "failed", error };
    error.then((reason) => {
      this.#sender.fail(reason);
      this.#rejectReady(reason);
    });
  }

  /** The peer's bytes have ended, or failed with `cause`. Returns what the reader is told. */
  #endReceiving(cause: Error | undefined): Promise<ChannelError | undefined> {
    const unfinished = this.#settings.protocol.parser.unfinished();
    const fault = this.#explain(cause).then((death) => {
      if (unfinished === undefined) return death;
      const message = `${death?.message ?? "the peer closed the channel"}: ${unfinished.message}`;
      return new ChannelError("TRUNCATED", message, death ?? unfinished, death);
    });
    this.#isReceiving = false;
    clearTimeout(this.#helloTimer);
    // Sends fail too if they wait for a hello, which can no longer come, or if the peer broke off inside a frame.
    if (!this.#settings.protocol.knowsPeer || unfinished !== undefined) this.#failSending(fault);
    fault.then((error) => {
      if (this.negotiated === undefined) this.#rejectReady(error ?? peerClosed());
      if (error !== undefined || this.#sending.name === "failed") this.#fail(error);
      else this.#inbox.end();
      this.#review();
    });
    return fault;
  }

  /** Ends both directions. The reader still gets the messages that have arrived. */
  #fail(error: unknown): void {
    this.#isReceiving = false;
    clearTimeout(this.#helloTimer);
    this.#failSending(Promise.resolve(error));
    this.#inbox.end(error);
    if (!this.#stream.destroyed) this.#stream.end().destroy();
  }
}

/** Opens a channel on any duplex byte stream, and takes the stream over. The peer may be clonewire or stock Bun. */
export function openChannel<In = unknown, Out = unknown>(
  stream: Duplex,
  options: ChannelOptions = {},
): Channel<In, Out> {
  const settings = settingsOf(channelOptionsOf(options, "openChannel"));
  return new StreamChannel(stream, settings, UNKNOWN_PEER) as Channel<In, Out>;
}
