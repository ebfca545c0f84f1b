import type { Writable } from "node:stream";
import { Outbox, type OutboxListener } from "./outbox.ts";
import type { Protocol } from "./protocol.ts";

/** A message captured before the peer's hello. */
interface Held {
  frame(): Uint8Array;
  resolve(written: Promise<void>): void;
  reject(error: unknown): void;
}

/** The sending half of a channel: captures each value at once, and writes it when the peer is known. */
export class Sender {
  readonly #outbox: Outbox;
  readonly #protocol: Protocol;
  readonly #held: Held[] = [];

  constructor(stream: Writable, protocol: Protocol, listener: OutboxListener) {
    this.#outbox = new Outbox(stream, listener);
    this.#protocol = protocol;
  }

  greet(): void {
    if (this.#protocol.greeting !== undefined) this.control(this.#protocol.greeting);
  }

  /** Nobody waits for these, and a failure reaches the channel by `onError`. */
  control(frame: Uint8Array): void {
    this.#outbox.write(frame).catch(() => {});
  }

  send(value: unknown): Promise<void> {
    if (this.#protocol.knowsPeer) return this.#outbox.write(this.#protocol.frame(value));
    const frame = this.#protocol.hold(value);
    return new Promise((resolve, reject) => this.#held.push({ frame, resolve, reject }));
  }

  /** Writes what was held. */
  release(): void {
    for (const { frame, resolve, reject } of this.#held.splice(0)) {
      try {
        resolve(this.#outbox.write(frame()));
      } catch (error) {
        reject(error);
      }
    }
  }

  get backlog(): number {
    return this.#outbox.backlog;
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
