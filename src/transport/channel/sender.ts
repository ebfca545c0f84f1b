import type { Writable } from "node:stream";
import { Version } from "../../bun/tags.ts";
import type { CodecOptions } from "../../core/message-options.ts";
import { FrameParser } from "../frame-parser.ts";
import { decodeFrame, encodeFrame, FrameType, HEADER_BYTES, type WireFrame, writeHeader } from "../frames.ts";
import { Hello, type Negotiated, optionsFor } from "./negotiation.ts";
import { Outbox } from "./outbox.ts";

/** A message captured before the peer's hello, in the form that our own peers read. */
interface Held {
  frame: Uint8Array;
  resolve(written: Promise<void>): void;
  reject(error: unknown): void;
}

const allocate = (byteLength: number): Uint8Array => Buffer.allocUnsafe(byteLength);

/** A held frame for a peer that reads less. The codec plays no part: such a peer would skip an annex. */
function rewrite(frame: Uint8Array, options: CodecOptions): Uint8Array {
  const parser = new FrameParser(Infinity);
  parser.push(frame);
  const value = decodeFrame(parser.next() as WireFrame, { maxDepth: Infinity });
  return encodeFrame(value, { ...options, codec: undefined }, allocate);
}

/** The sending half of a channel: captures each value at once, and writes it in a form the peer can read. */
export class Sender {
  readonly #outbox: Outbox;
  readonly #options: CodecOptions;
  /** `undefined` until it is known what the peer reads. */
  #peerOptions: CodecOptions | undefined = undefined;
  readonly #held: Held[] = [];

  constructor(stream: Writable, options: CodecOptions, onError: (error: Error) => void) {
    this.#outbox = new Outbox(stream, onError);
    this.#options = {
      ...options,
      maxVersion: options.maxVersion === Version.CauseTag ? undefined : options.maxVersion,
    };
    this.#control(writeHeader(allocate(HEADER_BYTES), FrameType.Hello, Hello.Ours));
  }

  /** Nobody waits for these, and a failure reaches the channel by `onError`. */
  #control(frame: Uint8Array): void {
    this.#outbox.write(frame).catch(() => {});
  }

  /** Tells Bun that a handle was not received. In version 13, which every Bun reads. */
  refuseHandle(): void {
    this.#control(encodeFrame({ cmd: "NODE_HANDLE_NACK" }, { maxVersion: Version.Legacy }, allocate));
  }

  send(value: unknown): Promise<void> {
    const frame = encodeFrame(value, this.#peerOptions ?? this.#options, allocate);
    if (this.#peerOptions !== undefined) return this.#outbox.write(frame);
    return new Promise((resolve, reject) => this.#held.push({ frame, resolve, reject }));
  }

  /** Sets what the peer reads, and writes what was held. */
  meet(peer: Negotiated): void {
    const options = optionsFor(peer, this.#options);
    this.#peerOptions = options;
    for (const { frame, resolve, reject } of this.#held.splice(0)) {
      try {
        resolve(this.#outbox.write(peer.hello === Hello.Ours ? frame : rewrite(frame, options)));
      } catch (error) {
        reject(error);
      }
    }
  }

  get isHolding(): boolean {
    return this.#held.length > 0;
  }

  flushed(): Promise<void> | undefined {
    return this.#outbox.flushed();
  }

  fail(error: unknown): void {
    this.#outbox.fail(error);
    for (const { reject } of this.#held.splice(0)) reject(error);
  }
}
