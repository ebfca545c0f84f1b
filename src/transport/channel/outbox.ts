import { Buffer } from "node:buffer";
import { writeSync } from "node:fs";
import type { Writable } from "node:stream";
import { Queue } from "../../core/queue.ts";

/** Frames that go out in one write, and the promise that their senders share. */
interface Batch {
  frames: Uint8Array[];
  byteLength: number;
  written: Promise<void>;
  resolve(): void;
  reject(error: unknown): void;
}

const BATCH_MAX_BYTES = 0x1_0000;

/** Whether a read or write failed because the peer has closed its end. */
export function isHangUp(error: NodeJS.ErrnoException | null | undefined): boolean {
  return error?.code === "EPIPE" || error?.code === "ECONNRESET";
}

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

export interface OutboxListener {
  /** The stream's descriptor, if each frame is to be written before `write` returns whenever there is room. */
  readonly descriptor?: number;
  /** A write has started, or the last one is over. */
  onWriting(isWriting: boolean): void;
  onError(error: Error): void;
}

/** Writes frames in order, one write at a time. Those sent meanwhile are joined, which saves a system call for each. */
export class Outbox {
  readonly #stream: Writable;
  readonly #listener: OutboxListener;
  readonly #batches = new Queue<Batch>();
  #writing: Batch | undefined = undefined;
  #queuedBytes = 0;

  constructor(stream: Writable, listener: OutboxListener) {
    this.#stream = stream;
    this.#listener = listener;
  }

  /** Resolves once the stream has taken the frame. */
  write(frame: Uint8Array): Promise<void> {
    const { descriptor } = this.#listener;
    if (descriptor === undefined || this.#writing !== undefined || !this.#stream.writable) return this.#enqueue(frame);
    const rest = frame.subarray(tryWrite(descriptor, frame));
    return rest.length === 0 ? Promise.resolve() : this.#enqueue(rest);
  }

  #enqueue(frame: Uint8Array): Promise<void> {
    let batch = this.#batches.last;
    if (batch === undefined || batch.byteLength + frame.length > BATCH_MAX_BYTES) {
      batch = newBatch();
      this.#batches.push(batch);
    }
    batch.frames.push(frame);
    batch.byteLength += frame.length;
    this.#queuedBytes += frame.length;
    if (this.#writing === undefined) this.#writeNext();
    return batch.written;
  }

  /** How many bytes the stream has yet to take. */
  get backlog(): number {
    return this.#queuedBytes;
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
  }

  #writeNext(): void {
    const batch = this.#batches.shift();
    this.#writing = batch;
    this.#listener.onWriting(batch !== undefined);
    if (batch === undefined) return;
    const { frames, byteLength } = batch;
    this.#stream.write(frames.length === 1 ? frames[0] : Buffer.concat(frames, byteLength), (error) => {
      if (error) return this.#listener.onError(error);
      this.#queuedBytes -= byteLength;
      batch.resolve();
      this.#writeNext();
    });
  }
}
