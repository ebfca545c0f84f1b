import { Buffer } from "node:buffer";
import { writeSync } from "node:fs";
import type { Writable } from "node:stream";
import { Queue } from "../../core/queue.ts";
import type { Protocol } from "./protocol.ts";

/** Frames that go out in one write, and the promise that their senders share. */
interface Batch {
  frames: Uint8Array[];
  byteLength: number;
  written: Promise<void>;
  resolve(): void;
  reject(error: unknown): void;
}

/** A message that was encoded before the peer's hello, and whose frame can only be made after it. */
interface HeldMessage {
  frame(): Uint8Array;
  resolve(written: Promise<void>): void;
  reject(error: unknown): void;
}

const ONE_WRITE_MAX_BYTES = 0x1_0000;

function newBatch(): Batch {
  const batch = { frames: [], byteLength: 0 } as unknown as Batch;
  batch.written = new Promise((resolve, reject) => {
    batch.resolve = resolve;
    batch.reject = reject;
  });
  return batch;
}

/** How much of a frame a descriptor took without waiting. The stream meets any error again, and reports it. */
function tryWrite(descriptor: number, frame: Uint8Array): number {
  try {
    return writeSync(descriptor, frame);
  } catch {
    return 0;
  }
}

interface SenderListener {
  /** The stream's descriptor, if each frame is to be written before `send` returns whenever there is room. */
  readonly descriptor?: number;
  /** Called with `true` when a write starts, and with `false` when none is left. */
  onWriting(isWriting: boolean): void;
  onError(error: Error): void;
}

/**
 * The sending half of a channel. It captures each value at once, and writes it when the peer is known, in order and one
 * write at a time. Frames that are sent meanwhile are joined, which saves a system call for each.
 */
export class Sender {
  /** How many bytes the stream has yet to take. */
  unwrittenBytes = 0;
  readonly #protocol: Protocol;
  readonly #held: HeldMessage[] = [];
  readonly #stream: Writable;
  readonly #listener: SenderListener;
  readonly #batches = new Queue<Batch>();
  #writing: Batch | undefined = undefined;

  constructor(stream: Writable, protocol: Protocol, listener: SenderListener) {
    this.#stream = stream;
    this.#protocol = protocol;
    this.#listener = listener;
  }

  get isHolding(): boolean {
    return this.#held.length > 0;
  }

  send(value: unknown): Promise<void> {
    const frame = this.#protocol.frame(value);
    if (typeof frame !== "function") return this.#write(frame);
    return new Promise((resolve, reject) => this.#held.push({ frame, resolve, reject }));
  }

  /** Writes a frame of the protocol's own. Nobody waits for it, and a failure reaches the channel by `onError`. */
  sendControl(frame: Uint8Array): void {
    this.#write(frame).catch(() => {});
  }

  /** Writes what was held for the peer's hello. */
  release(): void {
    for (const { frame, resolve, reject } of this.#held.splice(0)) {
      try {
        resolve(this.#write(frame()));
      } catch (error) {
        reject(error);
      }
    }
  }

  /** Resolves once the stream has taken the frame. */
  #write(frame: Uint8Array): Promise<void> {
    const { descriptor } = this.#listener;
    if (descriptor === undefined || this.#writing !== undefined || !this.#stream.writable) return this.#enqueue(frame);
    const rest = frame.subarray(tryWrite(descriptor, frame));
    return rest.length === 0 ? Promise.resolve() : this.#enqueue(rest);
  }

  #enqueue(frame: Uint8Array): Promise<void> {
    let batch = this.#batches.last;
    if (batch === undefined || batch.byteLength + frame.length > ONE_WRITE_MAX_BYTES) {
      batch = newBatch();
      this.#batches.push(batch);
    }
    batch.frames.push(frame);
    batch.byteLength += frame.length;
    this.unwrittenBytes += frame.length;
    if (this.#writing === undefined) this.#writeNext();
    return batch.written;
  }

  /** Settles as the last frame now waiting does. */
  flushed(): Promise<void> | undefined {
    return (this.#batches.last ?? this.#writing)?.written;
  }

  /** Rejects every frame that is not yet written. */
  fail(error: unknown): void {
    this.#writing?.reject(error);
    while (this.#batches.length > 0) this.#batches.shift()?.reject(error);
    this.#listener.onWriting(false);
    for (const { reject } of this.#held.splice(0)) reject(error);
  }

  #writeNext(): void {
    const batch = this.#batches.shift();
    this.#writing = batch;
    this.#listener.onWriting(batch !== undefined);
    if (batch === undefined) return;
    const { frames, byteLength } = batch;
    this.#stream.write(frames.length === 1 ? frames[0] : Buffer.concat(frames, byteLength), (error) => {
      if (error) return this.#listener.onError(error);
      this.unwrittenBytes -= byteLength;
      batch.resolve();
      this.#writeNext();
    });
  }
}
